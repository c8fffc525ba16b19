"""Requirements files, freezes, and the tables that `pip list` and `conda list` print."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from envpin.base.paths import shown
from envpin.base.secrets import filled
from envpin.base.urls import VARIABLE
from envpin.model.errors import InputError
from envpin.sources import limits
from envpin.sources.corrections import add_requirement
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.lines import is_binary, plain, quoted
from envpin.sources.origins import is_direct
from envpin.sources.readers.options import Option, apply_option, parse_options, words

PIP_INSTALL = re.compile(
    r"(?:[$!%>] ?)?(?:sudo (?:-H )?)?(?:\S{0,200}python\S{0,20} -m |uv )?pip[\d.]* +install +", re.I
)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_EDITABLE_NOTE = re.compile(r"# Editable .*\(([\w.-]+)==", re.IGNORECASE)
_PIP_HEADER = re.compile(r"Package +Version( +[A-Za-z ]+)?")
_PIP_CHATTER = re.compile(
    r"[- ]{3,}$|```\w*$|(WARNING|DEPRECATION|Note): |\[notice\] |You (are using|should consider) "
)
_CONDA_FILE = re.compile(
    r"^(# (platform: |packages in environment|Name +Version +Build)|@EXPLICIT)", re.MULTILINE
)
_CONDA_LINE = re.compile(
    r"([\w./-]+::)?[\w.-]+(==?[\w.+!*]+==?[\w.+*]+| +\d[\w.+!]* +(\w*[\d_]\w*|<pip>)( +\S+)?)"
)
_PART_OF_VERSION = re.compile(
    r"(\d{1,8}([.!]\d{1,8})*(\.?(a|b|rc|post|dev)\d{0,8})*(\.\*)?)?(\+?(cpu|cu\d+|rocm[\d.]+))?"
)


def read(draft: Draft, path: Path) -> None:
    RequirementsFile(draft, path).read()


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its continuations joined, and the number of its first."""
    pending: list[str] = []
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if pending and line.lstrip().startswith("#") and number < len(lines):
            line = ""
        continues = line.rstrip().endswith("\\") and not line.lstrip().startswith("#")
        pending.append(line.rstrip()[:-1] if continues else line)
        if not continues or number == len(lines):
            yield number - len(pending) + 1, "".join(pending)
            pending = []


class RequirementsFile:
    def __init__(
        self, draft: Draft, path: Path, constraint: bool = False, above: tuple[Path, ...] = ()
    ) -> None:
        self.draft = draft
        self.path = path
        self.folder = path.parent
        self.constraint = constraint
        self.chain = (*above, Path(os.path.realpath(path)))
        self._in_pip_table = self._is_conda = False
        self._editable_name = ""

    def read(self, where: str = "") -> None:
        text = plain(self.draft.read(self.path, where=where))
        if is_binary(text):
            raise InputError(
                "this is a binary file, not a list of packages", where=shown(self.path)
            )
        self._is_conda = bool(_CONDA_FILE.search(text))
        if self._is_conda:
            from envpin.sources.readers.conda_specs import read_platform

            read_platform(self.draft, text, shown(self.path))
        self.read_lines(logical_lines(text))

    def read_lines(self, lines: Iterable[tuple[int, str]]) -> None:
        file = shown(self.path)
        for number, line in lines:
            where = f"{file}:{number}"
            if len(line) > limits.LINE_LENGTH:
                raise InputError(f"a line is over {limits.LINE_LENGTH:,} characters", where=where)
            if note := _EDITABLE_NOTE.match(line):
                self._editable_name = note[1]
            if text := _COMMENT.sub("", line).strip():
                try:
                    self._line(text, where)
                except InputError as error:
                    self.draft.fault(error, where)
                self._editable_name = ""

    def _line(self, text: str, where: str) -> None:
        if _PIP_HEADER.fullmatch(text):
            self._in_pip_table = True
            self.draft.tell("note", "table", "the output of `pip list` was read as pins", where)
        elif _PIP_CHATTER.match(text) or text == "@EXPLICIT":
            pass
        elif bullet := re.match(r"[-*\u2022] +(?=\S)", text):
            self._warn("a list marker before a requirement was ignored", where)
            self._line(text[bullet.end() :].lstrip("-*\u2022 ") or text[0], where)
        elif command := PIP_INSTALL.match(text):
            self._warn("`pip install` before a requirement was ignored", where)
            self.apply(parse_options(words(text[command.end() :])), where, quietly=True)
        elif text.startswith("-"):
            self._options(text, where)
        elif self._in_pip_table and (row := re.fullmatch(r"([\w.-]+) +(\d\S*)(?: +(.+))?", text)):
            if row[3] and not row[3].isdigit():
                self._entry(row[3], where, called=row[1])
            else:
                add_requirement(self.draft, f"{row[1]}=={row[2]}", where)
        elif self._is_conda_line(text):
            from envpin.sources.readers.conda_specs import add_conda_spec

            add_conda_spec(self.draft, text, where)
        else:
            self._requirement(text, where)

    def _is_conda_line(self, text: str) -> bool:
        if self._is_conda:
            return not is_direct(text) or text.partition("#")[0].endswith((".conda", ".tar.bz2"))
        return bool(_CONDA_LINE.fullmatch(text))

    def _warn(self, message: str, where: str) -> None:
        self.draft.tell("warning", "repaired", message, where)

    def _options(self, text: str, where: str) -> None:
        # An unquoted path may hold spaces, and an editable may have a marker.
        whole = re.fullmatch(r"(-[rce]|--requirement|--constraint|--editable)[ =]*(.+)", text)
        if whole and not re.search(r"""^["']| --?[a-z]""", whole[2]):
            options = parse_options([whole[1], whole[2]])
        else:
            options = parse_options(words(text))
        self.apply(options, where)

    def _requirement(self, text: str, where: str) -> None:
        requirement, *rest = re.split(r"(?<! ) +(?=--[a-z]|-[fi] )", text, maxsplit=1)
        options = parse_options(words(rest[0])) if rest else []
        if not is_direct(requirement) and "#" in requirement:
            requirement = requirement.partition("#")[0].strip()
            self._warn(f"the comment after {quoted(requirement)} needs a space before it", where)
        before = len(self.draft.requirements)
        self._entry(requirement, where)
        hashes = [value[7:] for name, value in options if name == "hash" and value[:7] == "sha256:"]
        for position, need in enumerate(self.draft.requirements[before:], before):
            self.draft.expect(need.name, need.text.partition(";")[0].partition("==")[2], options)
            if need.origin and need.origin.kind == "url" and len(hashes) == 1:
                origin = replace(need.origin, sha256=need.origin.sha256 or hashes[0])
                self.draft.requirements[position] = replace(need, origin=origin)
        self.apply(options, where)

    def _entry(self, text: str, where: str, called: str = "") -> None:
        if "${" in text and not is_direct(text):
            text = self._with_versions(text)
        called = called or self._editable_name
        add_entry(self.draft, text, where, self.folder, constraint=self.constraint, called=called)

    def _with_versions(self, text: str) -> str:
        """Fill in a requirement's variables. They may give only a version, since a name is sent."""

        def version(match: re.Match[str]) -> str:
            self.draft.set(exhaustive=False)
            if match[1] not in os.environ:
                raise InputError(f"{quoted(text)} needs the variable {match[1]}, which is not set")
            is_placed = re.search(r"[=<>] *[\w.+!${}]*$", text[: match.start()])
            if not (is_placed and _PART_OF_VERSION.fullmatch(os.environ[match[1]])):
                raise InputError(f"{quoted(text)}: outside a URL, {match[1]} must hold a version")
            return os.environ[match[1]]

        return VARIABLE.sub(version, text)

    def apply(self, options: list[Option], where: str, quietly: bool = False) -> None:
        """Apply pip's options.

        `quietly` is for a command, where `--user` and its like are usual.
        """
        for name, value in options:
            if name in ("", "editable"):
                self._entry(value, where)
            elif name in ("requirement", "constraint"):
                self._include(value, name == "constraint", where)
            elif not apply_option(self.draft, name, value, where, self.folder) and not quietly:
                message = f"the option --{name} has no effect on a lock, and was ignored"
                self.draft.tell("warning", "ignored", message, where)

    def _include(self, name: str, constraint: bool, where: str) -> None:
        if re.match(r"https?://", name):
            raise InputError(
                f"{quoted(name)} is not on this machine, and could change after locking",
                hint="save it beside this file, and include the copy",
            )
        if "${" in name:
            self.draft.set(exhaustive=False)
        path = self.folder / filled(name).reveal().removeprefix("file:").replace("\\", "/")
        if not str(path).isprintable() and not os.path.exists(path):
            raise InputError(f"{quoted(name)} is not a file")
        if Path(os.path.realpath(path)) in self.chain:
            raise InputError(f"{quoted(name)} includes itself, directly or through other files")
        if len(self.chain) > limits.INCLUDE_DEPTH:
            message = f"files are included more than {limits.INCLUDE_DEPTH} deep"
            raise limits.Exceeded(message, where=where)
        if len(self.draft.files) > limits.INCLUDED_FILES:
            message = f"more than {limits.INCLUDED_FILES} files are included"
            raise limits.Exceeded(message, where=where)
        RequirementsFile(self.draft, path, constraint or self.constraint, self.chain).read(where)
