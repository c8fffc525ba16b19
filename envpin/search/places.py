"""The user's own lines in a traceback: how far a test got, and what the code there says."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envpin.doctor.causes import Cause

SCRATCH_PREFIX = "envpin-search-"  # of the folder that holds the environment on trial
_FRAME = re.compile(r'File "([^"\n]*)", line (\d+)')
_NOT_OWN = re.compile(
    rf"<frozen |.*/lib(?:64)?/python|.*-packages/|.*/{SCRATCH_PREFIX}[^/]*/env/|.*\.p(?:yx|xi|xd)$",
    re.IGNORECASE,
)
_DEPTH = 3  # of folders, in which a project is searched for a module


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        path = Path(self.file)
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return f"{shown.as_posix()}:{self.line}"


def own_places(traceback: str) -> tuple[Place, ...]:
    """Outermost first."""
    frames = _FRAME.findall(traceback)
    return tuple(Place(file, int(line)) for file, line in frames if not _NOT_OWN.match(file))


def headway(before: tuple[Place, ...], after: tuple[Place, ...]) -> int:
    """Positive if the test got further, negative if it fell sooner, and 0 if none can tell."""
    for old, new in zip(before, after, strict=False):
        if old != new:
            return new.line - old.line if old.file == new.file else 0
    return 0


def code_at(file: str) -> str:
    try:
        return Path(file).read_text(errors="replace")
    except OSError:  # such as `<string>`
        return ""


def in_full(cause: Cause, traceback: str) -> Cause:
    """Python 2 names a module only by the alias in the line that failed, as `np` for numpy."""
    frames = _FRAME.findall(traceback)
    if not (frames and cause.module and cause.evidence.startswith("module object")):
        return cause
    alias, dot, rest = cause.module.partition(".")
    code = code_at(frames[-1][0])
    if found := re.search(rf"(?m)^\s*import ([\w.]+) as {alias}\b", code):
        return replace(cause, module=found[1] + dot + rest)
    if found := re.search(rf"(?m)^\s*from (\w[\w.]*) import .*?(?:(\w+) as )?\b{alias}\b", code):
        return replace(cause, module=f"{found[1]}.{found[2] or alias}{dot}{rest}")
    return cause


def own_module(module: str, folder: Path) -> Path | None:
    """Where the project in `folder` has a module of this top-level name."""
    top = module.partition(".")[0]
    for depth in range(_DEPTH):
        for name in (f"{top}.py", f"{top}/__init__.py"):
            if top and (found := next(folder.glob("[!.]*/" * depth + name), None)):
                return found
    return None
