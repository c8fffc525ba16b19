"""Finds the files of a source that can be edited, and keeps their encoding and line ends."""

from __future__ import annotations

import codecs
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from json import detect_encoding
from pathlib import Path
from typing import NamedTuple

from envpin.base import trust
from envpin.base.paths import write_whole
from envpin.model.errors import InputError
from envpin.model.spec import Spec
from envpin.sources.draft import Selection
from envpin.sources.editing import pyproject, requirements
from envpin.sources.editing.lines import Line, Rewrite
from envpin.sources.kinds import kind_of
from envpin.sources.reading import read_file

_EDITORS = {"requirements": requirements.edit, "pyproject": pyproject.edit}
_LISTS = (".txt", ".in", ".pip")


class SourceFile(NamedTuple):
    path: Path
    kind: str
    raw: bytes
    is_read: bool  # the program's requirements come from it

    @property
    def lines(self) -> list[Line]:
        found: list[Line] = []

        def noted(line: Line) -> Line:
            found.append(line)
            return line

        self.edited(noted)
        return found

    def edited(self, rewrite: Rewrite, added: Sequence[Line] = ()) -> bytes:
        """Return the file's new bytes."""
        encoding = detect_encoding(self.raw).removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):  # its mark stays in the text, and keeps its order
            encoding += "-le" if self.raw.startswith(codecs.BOM_UTF16_LE) else "-be"
        text = self.raw.decode(encoding, "surrogateescape")
        ends = set(re.findall(r"\r\n?|\n", text))
        end = ends.pop() if len(ends) == 1 else "\n"
        text = _EDITORS[self.kind](text.replace(end, "\n"), rewrite, added)
        return text.replace("\n", end).encode(encoding, "surrogateescape")

    def write(self, raw: bytes) -> None:
        """Replace the file whole, with its permissions, and behind any link to it."""
        real = self.path.resolve()
        mode = stat.S_IMODE(real.stat().st_mode)
        write_whole(real, raw)
        real.chmod(mode)


def editable_files(spec: Spec, source: Path) -> list[SourceFile]:
    """Return the project's own requirements files and pyproject.toml, the main one first."""
    home = source if source.is_dir() else source.parent
    tree = trust.repository_of(home) or (Path.cwd() if trust.is_within(home, Path()) else home)
    read = {os.path.realpath(path) for path in spec.files}
    named = {need.where.rpartition(":")[0] for need in (*spec.requirements, *spec.constraints)}
    found: dict[str, SourceFile] = {}
    for path in (*spec.files, *_beside(spec)):
        real = os.path.realpath(path)
        if real in found or not path.is_file() or not Path(real).is_relative_to(tree.resolve()):
            continue
        kind = kind_of(path)
        is_list = path.suffix.lower() in _LISTS or any(path.samefile(n) for n in named if n)
        is_writable = path.stat().st_mode & stat.S_IWUSR and os.access(real, os.W_OK)
        if is_writable and (kind == "pyproject" or (kind == "requirements" and is_list)):
            file = SourceFile(path, kind, path.read_bytes(), real in read)
            with suppress(ValueError):  # its bytes would not survive
                found |= {real: file} if file.edited(lambda line: line) == file.raw else {}
    return list(found.values())


def _beside(spec: Spec) -> Iterator[Path]:
    """Yield a project's pyproject.toml, and the files that list what its groups need."""
    yield from (path.with_name("pyproject.toml") for path in spec.files if path.suffix == ".lock")
    if not spec.root:
        return
    yield spec.root / "pyproject.toml"
    for reason in sorted({claim.reason for group in spec.groups for claim in group.claims}):
        if reason.endswith(_LISTS):
            with suppress(InputError):
                yield from read_file(spec.root / reason, "requirements", Selection()).files
