"""Copies files and folders, as clones where the file system can make them."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path

_FICLONE = 0x40049409  # from Linux's <linux/fs.h>


def copy_file(source: str | Path, destination: str | Path) -> None:
    """Copy a file with its mode and dates, or a link as a link. The destination must be new."""
    if os.path.lexists(destination):
        raise FileExistsError(f"{destination} exists already")
    if not os.path.islink(source) and _clone(source, destination):
        shutil.copystat(source, destination)
    else:
        shutil.copy2(source, destination, follow_symlinks=False)


def copy_folder(
    source: Path, destination: Path, leave_out: Callable[[Path], bool] = lambda _: False
) -> Path:
    """Copy a folder to a new one, without following links, and return the copy.

    Sockets, pipes and devices are left out, as is each source path that `leave_out` accepts.
    """

    def is_copied(path: Path) -> bool:
        kind = stat.S_IFMT(path.lstat().st_mode)
        return kind in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK) and not leave_out(path)

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if not is_copied(Path(folder, name))]

    shutil.copytree(source, destination, symlinks=True, ignore=ignored, copy_function=copy_file)
    return destination


def _clone(source: str | Path, destination: str | Path) -> bool:
    """Try to make a file that shares the source's blocks until either is written to."""
    if sys.platform == "darwin":
        import ctypes

        return not ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(destination), 0)
    if sys.platform == "linux":
        import fcntl

        with open(source, "rb") as original, open(destination, "xb") as clone:
            try:
                return not fcntl.ioctl(clone, _FICLONE, original.fileno())
            except OSError:
                pass
    return False
