"""Reads a Jupyter notebook's install commands, its Python and its code."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from envpin.base.document import Document
from envpin.base.paths import shown
from envpin.distributions.files import table
from envpin.sources import limits
from envpin.sources.draft import Draft
from envpin.sources.lines import plain
from envpin.sources.readers.installing import InstallLog
from envpin.sources.readers.requirements import logical_lines
from envpin.sources.readers.shell import Install, installs

_TENSORFLOW = re.compile(r"tensorflow_version +([12])\b")
_SHELL_CELL = re.compile(r"\s*%%(bash|sh|shell|script|system|sx|cmd)\b")
# A shell line, a magic, their output assigned, or a command that IPython takes for a magic.
_MAGIC = r"(?:[\w, ]{1,80}= *(?=[!%]))?(?:[!%]+|(?=(?:pip3?|conda|mamba) +(?:un)?install ))"
_SYSTEM_CALL = re.compile(r"""[\w.() =]*\bsystem\( *f?(["'])(.*)\1 *\)""")
_CALL_OF_PIP = re.compile(r"""\b(subprocess|pip|os|get_ipython)\b.*\(.*\bpip3?\b.*\binstall\b""")
_WORTH_A_LOOK = re.compile(r"install|tensorflow_version| add |env (update|create)")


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
        """Yield each shell line, magic or call that may install something, and where it is."""
        for cell in self.cells():
            is_shell, lines = _SHELL_CELL.match(cell), cell.split("\n")
            for number, line in logical_lines(cell):
                text = plain(line).strip()[: limits.LINE_LENGTH]
                if text.startswith("#") or not _WORTH_A_LOOK.search(text):
                    continue
                if magic := re.match(_MAGIC, text):
                    text = text[magic.end() :]
                elif call := _SYSTEM_CALL.fullmatch(text[:2000]):
                    text = call[2]
                elif not (is_shell or _CALL_OF_PIP.search(text[:500])):
                    continue
                yield text.strip(), self._place_of(lines[number - 1])

    def _place_of(self, line: str) -> str:
        numbers = self._line_numbers.get(line.strip())
        return shown(self.path, numbers.popleft() if numbers else 0)

    @cached_property
    def _line_numbers(self) -> dict[str, deque[int]]:
        """Where the lines of the cells are in the file, in which Jupyter gives each its own."""
        found: dict[str, deque[int]] = {}
        for number, line in enumerate(self.text.split("\n"), 1):
            if len(line) < limits.LINE_LENGTH and (_WORTH_A_LOOK.search(line) or "pip" in line):
                with suppress(ValueError, RecursionError):
                    written = str(json.loads(line.strip().removesuffix(",")))
                    found.setdefault(written.strip(), deque()).append(number)
        return found

    def code(self) -> Iterator[str]:
        """Yield each cell, less what only IPython understands."""
        for cell in self.cells():
            if not _SHELL_CELL.match(cell):
                cell = re.sub(r"(?m)^%(matplotlib|pylab)\b.*", "import matplotlib", cell)
                yield re.sub(rf"(?m)^([ \t]*){_MAGIC}(?:.*\\\n)*.*", r"\1pass", cell)


def read(draft: Draft, path: Path) -> None:
    notebook = Notebook(path, draft.read(path, limits.NOTEBOOK_BYTES))
    draft.name_python(notebook.python, "the notebook's metadata", notebook.where("language_info"))
    installer = InstallLog(draft, path, "the notebook")
    for line, where in notebook.commands():
        for install in _installs(line):
            installer.replay(install, where)
    installer.finish()


def _installs(line: str) -> list[Install]:
    if found := _TENSORFLOW.match(line):
        return [Install("pip", f"tensorflow=={found[1]}.*", line)]
    if _CALL_OF_PIP.search(line[:500]) and re.match(r"[\w.]+ *[(=]", line):
        return [Install("other", "", line)]
    return list(installs(line))
