"""Keeps the cache's entries from being evicted while a command needs them.

Each holder lists its entries in a file that it keeps locked, so a hold ends with its process.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from envpin.base.cache_folder import MARKER
from envpin.base.paths import exclusive

_FOLDER = "in-use"


class Holds:
    """A set of held entries, released when the last `with` block over it ends."""

    def __init__(self) -> None:
        self._blocks, self._lock = 0, threading.Lock()
        self._files: dict[Path, tuple[Path, int]] = {}  # by cache: the list, and its descriptor
        self._grows: dict[Path, bool] = {}

    def add(self, entry: Path, *, grows: bool = False) -> Path:
        """Hold an entry, which need not exist yet, and mark it as used now. Returns it."""
        with self._lock, suppress(OSError, StopIteration):  # a read-only cache evicts nothing
            if entry not in self._grows:
                root = next(each for each in entry.parents if (each / MARKER).exists())
                with exclusive(root / _FOLDER):
                    line = f"{entry.relative_to(root).as_posix()}\n"
                    os.write(self._descriptor(root), os.fsencode(line))
                self._grows[entry] = grows or not entry.exists()
                os.utime(entry)
        return entry

    def __enter__(self) -> Holds:
        with self._lock:
            self._blocks += 1
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if self._blocks:
                return
            for entry in filter(self._grows.get, self._grows):
                mark_grown(entry)
            for path, descriptor in self._files.values():
                os.close(descriptor)
                with suppress(OSError):
                    path.unlink()
            self._files, self._grows = {}, {}

    def _descriptor(self, root: Path) -> int:
        if root not in self._files:
            path = root / _FOLDER / os.urandom(8).hex()
            self._files[root] = path, _open_held(path, os.O_WRONLY)
        return self._files[root][1]


FOR_COMMAND = Holds()
FOR_INSTALL = Holds()  # released after each install, so that a long search stays within the limit


def hold_past_exec(environment: Path) -> None:
    """Hold a cached environment until this process, and all that it becomes or starts, ends."""
    folder = environment.parents[1] / _FOLDER
    with suppress(OSError):
        with exclusive(folder):
            # Every command that runs there shares one empty file, which is named after the entry.
            path = folder / f"{environment.parent.name}-{environment.name}"
            os.set_inheritable(_open_held(path, os.O_RDONLY), True)
        os.utime(environment)


def mark_grown(entry: Path) -> None:
    """Make eviction measure an entry again."""
    with suppress(OSError):
        os.utime(entry)
        os.utime(entry.parent)


@contextmanager
def held_entries(root: Path) -> Iterator[set[Path]]:
    """Give the entries that running commands hold. None can be added before the block ends."""
    with exclusive(root / _FOLDER):
        held: set[Path] = set()
        for path in (root / _FOLDER).glob("[!.]*"):
            with suppress(FileNotFoundError):
                names = os.fsdecode(path.read_bytes()).splitlines()
                if _is_open(path):
                    held.update(root / name for name in names or [path.name.replace("-", "/", 1)])
        yield held


def _open_held(path: Path, mode: int) -> int:
    descriptor = os.open(path, mode | os.O_CREAT, 0o666)
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def _is_open(path: Path) -> bool:
    """Tell whether a holder still runs, and delete its file if it does not."""
    try:
        if sys.platform != "win32":  # there, an open file cannot be deleted
            import fcntl

            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        path.unlink()
    except (BlockingIOError, PermissionError):
        return True
    return False
