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


def seal(path: Path | str) -> None:
    """Python source also becomes read-only, since that is what people edit."""
    with suppress(OSError):  # then it is only hashed again
        status = os.stat(path)
        os.utime(path, ns=(status.st_atime_ns, SEAL_NS))
        if os.name != "nt" and os.fspath(path).endswith(".py"):  # Windows could not delete it
            os.chmod(path, status.st_mode & ~0o222)


def unsealed(folder: Path | str) -> Iterator[tuple[str, int]]:
    """Each shared file below `folder` that has no seal, and when it was last written."""
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            if entry.name != "__pycache__":
                yield from unsealed(entry.path)
        elif (status := os.lstat(entry.path)).st_mtime_ns != SEAL_NS and status.st_nlink > 1:
            yield entry.path, status.st_mtime_ns
