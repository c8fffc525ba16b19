"""Copies files, as clones where the file system can make them."""

from __future__ import annotations

import os
import shutil
import sys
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
