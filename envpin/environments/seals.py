"""Files that are shared between environments bear one old date, which any write removes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SEAL_NS = 946_684_800 * 10**9  # 2000-01-01, which a zip file can hold too


def is_sealed(path: Path) -> bool:
    try:
        return path.stat().st_mtime_ns == SEAL_NS
    except OSError:
        return False


def seal(path: Path | str, status: os.stat_result | None = None) -> None:
    with suppress(OSError):  # then it is only hashed again
        os.utime(path, ns=((status or os.stat(path)).st_atime_ns, SEAL_NS))


def seal_written(folder: Path, since_ns: int) -> None:
    """uv may link an older file of the same content into a new folder. That may be edited."""
    for path, status in _files(folder):
        if status.st_mtime_ns >= since_ns:
            seal(path, status)


def guard_shared(folder: Path, since_ns: int) -> set[str]:
    """Seals the shared files written since then, and gives the older ones that have no seal.

    Python source also becomes read-only, since that is what people edit.
    """
    doubtful = set()
    for path, status in _files(folder):
        if status.st_nlink == 1:
            continue
        # Windows could not delete a read-only file.
        if status.st_mode & 0o222 and path.endswith(".py") and os.name != "nt":
            with suppress(OSError):
                os.chmod(path, status.st_mode & ~0o222)
        if status.st_mtime_ns >= since_ns:
            seal(path, status)
        elif status.st_mtime_ns != SEAL_NS:
            doubtful.add(path)
    return doubtful


def has_unsealed(folder: Path) -> bool:
    """Whether a shared file has been written to."""
    return any(each.st_mtime_ns != SEAL_NS and each.st_nlink > 1 for _, each in _files(folder))


def _files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    folders = [str(folder)]
    while folders:
        for entry in os.scandir(folders.pop()):
            if not entry.is_dir(follow_symlinks=False):
                yield entry.path, os.lstat(entry.path)  # on Windows, the entry counts no links
            elif entry.name != "__pycache__":
                folders.append(entry.path)
