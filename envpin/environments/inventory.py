"""The record of every file that `sync` installed, by which any later change is noticed.

Paths here are relative to the environment's root.
"""

from __future__ import annotations

import marshal
import os
import stat
from collections.abc import Iterable, Set
from contextlib import suppress
from typing import NamedTuple

from envpin.base.paths import write_whole
from envpin.base.scanning import scan
from envpin.environments.venv import INVENTORY_NAME, Venv

BASE = ""  # the owner of the files of the Python, of conda packages and of envpin itself
_NANOSECONDS = 10**9
_METADATA = (".dist-info", ".egg-info", ".egg-link", ".egg")

# A file's mode, size, date, inode, and the date of its inode, which no edit can keep.
Signature = tuple[int, int, int, int, int]
FOLDER: Signature = (stat.S_IFDIR, 0, 0, 0, 0)


class Drift(NamedTuple):
    changed: frozenset[str] = frozenset()  # edited, replaced or lost
    added: frozenset[str] = frozenset()  # by another hand, where Python would import it

    def __bool__(self) -> bool:
        return bool(self.changed or self.added)


class Inventory(NamedTuple):
    root: str  # where the environment was made, which its scripts and libraries name
    files: dict[str, Signature]  # with their folders
    owners: dict[str, list[str]]  # the files of each distribution, and of BASE

    def is_in_place(self, venv: Venv) -> bool:
        return os.path.realpath(self.root) == os.path.realpath(venv.root)

    def damage(self, venv: Venv, *, is_adopted: bool = False) -> Drift:
        """Compare the environment with this record."""
        now = watched_files(venv)
        now |= signatures(venv, self.files.keys() - now.keys())
        if now == self.files:
            return Drift()
        changed = (
            path
            for path, then in self.files.items()
            if now.get(path) != then and not _is_restored_copy(then, now.get(path))
        )
        return Drift(frozenset(changed), strays(now, self.files.keys(), venv, is_adopted))

    def write(self, venv: Venv) -> None:
        write_whole(
            venv.root / INVENTORY_NAME, marshal.dumps((self.root, self.files, self.owners), 4)
        )


def read_inventory(venv: Venv) -> Inventory | None:
    """Return None if there is none: an earlier release or another tool made the environment."""
    with suppress(OSError, EOFError, ValueError, TypeError):
        root, files, owners = marshal.loads((venv.root / INVENTORY_NAME).read_bytes())
        return Inventory(str(root), dict(files), dict(owners))
    return None


def strays(paths: Iterable[str], known: Set[str], venv: Venv, is_adopted: bool) -> frozenset[str]:
    """Return the unknown paths that change what is installed.

    Data that a package saved in its own folder does not. In an adopted environment, which may
    hold the user's own code, only another distribution does.
    """

    def matters(path: str) -> bool:
        top, below, _ = path.removeprefix(venv.site + os.sep).partition(os.sep)
        folder, name = os.path.split(path)
        shadows = os.path.join(folder, f"{name.partition('.')[0]}.py") in known
        if top == "conda-meta":
            return name.endswith(".json")
        if is_adopted:
            return not below and name.endswith(_METADATA)
        if name.endswith((".pyc", ".pyo")):
            return not is_bytecode(path, known)
        is_code = name.endswith(".py") or (shadows and name.endswith((".so", ".pyd")))
        return is_code or os.path.join(venv.site, top) not in known

    return frozenset(path for path in paths if path not in known and matters(path))


def is_bytecode(path: str, sources: Set[str]) -> bool:
    """Tell whether Python may write this file again. Python 2 keeps it beside its source."""
    return "__pycache__" in path or (path.endswith((".pyc", ".pyo")) and path[:-1] in sources)


def watched_files(venv: Venv) -> dict[str, Signature]:
    """Return what is now in the folders where packages are found, bytecode apart."""
    return {
        f"{folder}{os.sep}{path}": _signature(status)
        for folder in (venv.site, "conda-meta")
        for path, status in scan(str(venv.root / folder), ("__pycache__",)).items()
    }


def signatures(venv: Venv, paths: Iterable[str]) -> dict[str, Signature]:
    """Return the signatures of those paths that exist."""
    found, root = {}, str(venv.root)
    for path in paths:
        try:
            found[path] = _signature(os.lstat(f"{root}{os.sep}{path}"))
        except OSError:
            continue
    return found


def folders_of(paths: Iterable[str]) -> set[str]:
    """Return every folder that these paths lie in, at any depth."""
    found: set[str] = set()
    while paths := {path.rpartition(os.sep)[0] for path in paths} - found - {""}:
        found |= paths
    return found


def _signature(status: os.stat_result) -> Signature:
    if stat.S_ISDIR(status.st_mode):
        return FOLDER
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns


def _is_restored_copy(then: Signature, now: Signature | None) -> bool:
    """An image's layer or a CI cache gives each file a new inode, and may round its date."""
    dates = then[2], then[2] - then[2] % _NANOSECONDS
    return now is not None and now[:2] == then[:2] and now[2] in dates and now[3] != then[3]
