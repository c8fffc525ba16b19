"""Replays the install commands of a notebook or a Dockerfile, in their order."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path

from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.model.spec import Need
from envpin.sources.draft import Draft
from envpin.sources.kinds import kind_of, read_into
from envpin.sources.lines import quoted
from envpin.sources.readers.conda_specs import add_conda_spec, note_channel
from envpin.sources.readers.options import Option, parse_options, words
from envpin.sources.readers.requirements import RequirementsFile
from envpin.sources.readers.shell import Install

# From a file's name in a command to its path from the source's folder, or None if it is not there.
Locate = Callable[[str], str | None]

_CONDA_OPTION = re.compile(
    r"(?:^|\s)(-[cnpf]|--channel|--name|--prefix|--file|--solver|--root-prefix)(?: +|=)(\S+)"
)
_LOCAL = re.compile(r"([./][^\[\s]*)(\[.*\])?")
# Tools that install what a file of their own lists, and those files.
_OWN_FILES = {
    r"poetry .*install": ("poetry.lock", "pyproject.toml"),
    r"uv .*sync": ("uv.lock", "pyproject.toml"),
    r"pdm .*(install|sync)": ("pdm.lock", "pyproject.toml"),
    r"pipenv .*(install( +-\S+)*$|sync)": ("Pipfile.lock", "Pipfile"),
    r"pixi .*install": ("pixi.lock", "pixi.toml"),
    r"setup\.py": ("setup.py",),
    r"(conda|mamba) +env ": ("environment.yml",),
}


class InstallLog:
    """Holds what has been installed so far. `who` is the source, as in `the notebook`."""

    def __init__(self, draft: Draft, path: Path, who: str) -> None:
        self._draft, self._path, self._who = draft, path, who
        self._installed: dict[str, list[Need]] = {}

    def replay(self, install: Install, where: str, locate: Locate | None = None) -> None:
        """Apply one command. With `locate`, it runs among copies of the project's files.

        A later command wins, unless it names no version: pip would then leave things as they are.
        """
        draft, installed = self._draft, self._installed
        if install.tool == "uninstall":
            for word in words(install.arguments):
                installed.pop(normalise(word), None)
            return
        try:
            self._read(install, where, locate)
        except InputError as error:
            if not locate or error.where or install.tool != "pip":
                draft.fault(error, where)
            else:  # an image may have any pip or uv, with options that envpin does not know
                message = f"{quoted(install.command)} is not locked: {error.message}"
                draft.tell("warning", "not-locked", message, where, hint="name it with --with")
        upgrades = re.search(r" -\w*U| --upgrade", install.command)
        later: dict[str, list[Need]] = {}
        for need in draft.requirements:
            if need.text != need.name or need.origin or need.name not in installed or upgrades:
                later.setdefault(need.name or repr(need.origin), []).append(need)
        installed |= later
        draft.requirements = []

    def finish(self) -> None:
        for needs in self._installed.values():
            for need in needs:
                self._draft.add(need)

    def _read(self, install: Install, where: str, locate: Locate | None) -> None:
        options = _CONDA_OPTION.findall(f" {install.arguments}") if install.tool != "pip" else []
        files = [value for name, value in options if name in ("-f", "--file")]
        if install.tool == "other" or not install.arguments:
            own = (names for sign, names in _OWN_FILES.items() if re.search(sign, install.command))
            usual = next(own, ())
            found = map(locate, files or usual) if locate else ()
            if file := next(filter(None, found), None):
                self._include(file)
                return
            message = (
                f"{quoted(install.command)} installs something that envpin cannot read from it"
            )
            self._draft.tell("warning", "not-locked", message, where, hint="name it with --with")
        elif install.tool == "conda":
            for channel in (value for name, value in options if name in ("-c", "--channel")):
                note_channel(self._draft, channel, where)
            for file in filter(None, (self._file(name, where, locate) for name in files)):
                self._include(file)
            for word in words(_CONDA_OPTION.sub(" ", install.arguments)):
                if self._is_usable(word, where) and not word.startswith("-"):
                    add_conda_spec(self._draft, word, where)
        else:
            text = re.sub(r" ?(==|>=|<=|~=) ?| (@) ", r"\1\2", " ".join(install.arguments.split()))
            usable = (o for o in parse_options(words(text)) if self._is_usable(o[1], where))
            kept = list(filter(None, (self._located(option, where, locate) for option in usable)))
            RequirementsFile(self._draft, self._path).apply(kept, where, quietly=True)

    def _include(self, name: str) -> None:
        file = self._path.parent / name
        if (kind := kind_of(file)) in ("dockerfile", "notebook", "model", "profile"):
            raise InputError(f"{quoted(name)} is not a list of packages")
        read_into(self._draft, file, kind)

    def _is_usable(self, word: str, where: str) -> bool:
        if is_computed := bool(re.search(r"[${`]", word)):
            message = f"{quoted(word)} is not locked: {self._who} computes it"
            hint = "give its value with --with"
            self._draft.tell("warning", "not-locked", message, where, hint=hint)
        return not is_computed

    def _located(self, option: Option, where: str, locate: Locate | None) -> Option | None:
        name, value = option
        local = _LOCAL.fullmatch(value) if locate and name in ("", "editable") else None
        if name in ("requirement", "constraint") or local:
            found = self._file(local[1] if local else value, where, locate)
            return (name, found + ((local and local[2]) or "")) if found else None
        return (
            None if locate and name in ("find-links", "no-index") and "://" not in value else option
        )

    def _file(self, name: str, where: str, locate: Locate | None) -> str | None:
        """Find a file. It may well be one that an earlier command fetched or made."""
        if locate:
            found = locate(name)
        else:
            found = name if os.path.isfile(self._path.parent / name) else None
        if not found:
            message = (
                f"{quoted(name.rpartition('/')[2])} is not beside {self._who}, and was not read"
            )
            self._draft.tell("warning", "not-locked", message, where)
            self._draft.set(exhaustive=False)
        return found
