"""Jupyter notebooks: their install commands, their Python and their code. Never their outputs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from envpin.base.document import Document
from envpin.distributions.files import table
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.sources import limits
from envpin.sources.corrections import add_requirement
from envpin.sources.draft import Draft
from envpin.sources.lines import plain, quoted
from envpin.sources.readers.conda_specs import add_conda_spec
from envpin.sources.readers.options import parse_options, words
from envpin.sources.readers.requirements import PIP_INSTALL, RequirementsFile, logical_lines

_CONDA_INSTALL = re.compile(r"(?:conda|mamba|micromamba) +install +")
_PIP_UNINSTALL = re.compile(r"pip3? +uninstall +")
_TENSORFLOW = re.compile(r"tensorflow_version +([12])\b")
_SHELL_CELL = re.compile(r"\s*%%(bash|sh|shell|script)\b")
_REDIRECTION = re.compile(r"(?:^|\s)(?:#|[12&]?>>?(?:\s|[/&])|\| ).*")


class Notebook(Document):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(path, text, is_json=True)

    @property
    def python(self) -> str:
        return str(table(self.data, "metadata", "language_info").get("version", ""))

    def cells(self) -> Iterator[str]:
        cells = self.tables("cells")
        for sheet in self.tables("worksheets"):  # format 3
            cells += self.typed(sheet.get("cells"), list, "worksheets", "cells")
        for cell in map(table, cells):
            source = cell.get("source", cell.get("input", ""))
            if cell.get("cell_type") == "code" and isinstance(source, str | list):
                yield "".join(map(str, source))

    def commands(self) -> Iterator[tuple[str, str]]:
        """Each shell command and magic, and the text that finds its line."""
        for cell in self.cells():
            is_shell = _SHELL_CELL.match(cell)
            for number, line in logical_lines(cell):
                text = plain(line).strip()
                if is_shell or text.startswith(("!", "%", "pip install ")):
                    first = cell.split("\n")[number - 1].strip()
                    text = re.sub(r"\{sys\.executable\}", "python", text.lstrip("!% "))
                    for command in re.split(r"&&|\|\||; (?![\w ]*_)|;$", text[:10_000]):
                        yield _REDIRECTION.sub("", command).strip(), json.dumps(first)[1:-1]

    def code(self) -> Iterator[str]:
        """Each cell, less what only IPython understands."""
        for cell in self.cells():
            if not _SHELL_CELL.match(cell):
                yield re.sub(r"(?m)^([ \t]*)(?:[!%]|pip install )(?:.*\\\n)*.*", r"\1pass", cell)


def read(draft: Draft, path: Path) -> None:
    notebook = Notebook(path, draft.read(path, limits.NOTEBOOK_BYTES))
    draft.name_python(notebook.python, "the notebook's metadata", notebook.where("language_info"))
    for command, written in notebook.commands():
        if not re.search("install|tensorflow_version", command):
            continue
        where = notebook.where(written)
        earlier, draft.requirements = draft.requirements, []
        try:
            removed = _run(draft, command, where, path)
        except InputError as error:
            removed = set()
            draft.fault(error, where)
        # A later command wins, unless it names no version: pip would then leave things as they are.
        held = {need.name for need in earlier} - removed
        upgrades = re.search(r" -\w*U| --upgrade", command)
        later = [
            n for n in draft.requirements if n.text != n.name or n.name not in held or upgrades
        ]
        removed |= {need.name for need in later if need.name}
        draft.requirements = [need for need in earlier if need.name not in removed] + later


def _run(draft: Draft, command: str, where: str, path: Path) -> set[str]:
    """Add what a command installs, and return the names that it uninstalls."""
    if found := _TENSORFLOW.match(command):
        add_requirement(draft, f"tensorflow=={found[1]}.*", where)
    elif found := _PIP_UNINSTALL.match(command):
        return {normalise(word) for word in words(command[found.end() :])}
    elif found := _CONDA_INSTALL.match(command):
        rest = re.sub(r"(^|\s)(-[cnp]|--channel|--name|--prefix) +\S+", " ", command[found.end() :])
        for word in _usable(draft, words(rest), where):
            if not word.startswith("-"):
                add_conda_spec(draft, word, where)
    elif found := PIP_INSTALL.match(re.sub(r" -q+(?= +install)", "", command)):
        text = found.string[found.end() :]
        text = re.sub(r" *(==|>=|<=|~=) *| (@) ", r"\1\2", text)
        options = parse_options(words(text))
        usable = _usable(draft, [value for _, value in options], where)
        kept = [o for o in options if o[1] in usable and _is_here(draft, o, where, path)]
        RequirementsFile(draft, path).apply(kept, where, quietly=True)
    return set()


def _usable(draft: Draft, arguments: list[str], where: str) -> list[str]:
    computed = [word for word in arguments if re.search(r"[${`]", word)]
    for word in computed:
        message = f"{quoted(word)} is not locked: the notebook computes it"
        draft.tell("warning", "not-locked", message, where, hint="give its value with --with")
    return [word for word in arguments if word not in computed]


def _is_here(draft: Draft, option: tuple[str, str], where: str, path: Path) -> bool:
    """A notebook often installs from a file that an earlier command of its own fetched."""
    name, value = option
    if name not in ("requirement", "constraint") or os.path.isfile(path.parent / value):
        return True
    message = f"{quoted(value.rpartition('/')[2])} is not beside the notebook, and was not read"
    draft.tell("warning", "not-locked", message, where)
    draft.set(exhaustive=False)
    return False
