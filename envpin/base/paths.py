"""Where envpin keeps things, and how it writes a file whole or not at all."""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident
from typing import Any

TEMPORARY_PREFIX = ".envpin-tmp-"
_PACKAGE = Path(__file__).parents[1]


def profiles_folder() -> Path:
    """Return the folder of shipped profiles, which in a checkout lies beside the package."""
    shipped = _PACKAGE / "_profiles"
    return shipped if shipped.is_dir() else _PACKAGE.parent / "profiles"


def code_stamp(folder: Path = _PACKAGE) -> str:
    """Return a text that changes with any file below `folder`, without reading one."""
    stamps = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        files = (os.stat(f"{parent}/{name}") for name in sorted(names))
        stamps += [(file.st_mtime_ns, file.st_size) for file in files]
    return f"{zlib.crc32(repr(stamps).encode()):08x}"


def temporary_beside(path: Path) -> Path:
    """Return a name in the same folder that no other process or thread is using."""
    return path.with_name(f"{TEMPORARY_PREFIX}{os.getpid()}-{get_ident()}-{path.name[:80]}")


def write_whole(path: Path, *parts: bytes) -> None:
    """Write a file atomically: readers see the old bytes or the new, even after a kill."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_beside(path)
    try:
        temporary.unlink(missing_ok=True)  # it may be a link that someone left there
        with temporary.open("xb") as file:
            file.writelines(parts)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def remove_tree(path: Path) -> None:
    """Remove a folder, a file or a link, if it is there. Links are not followed."""
    if not path.is_dir() or path.is_symlink():
        path.unlink(missing_ok=True)
        return
    import shutil

    if sys.platform == "win32":  # it will not delete a read-only file, as git's objects are
        for file in path.rglob("*"):
            if not file.is_symlink():
                file.chmod(0o700)

    def unless_gone(*details: Any) -> None:
        if not isinstance(error := details[2][1], FileNotFoundError):  # another command removed it
            raise error

    shutil.rmtree(path, onerror=unless_gone)


def shown(path: Path, line: int = 0) -> str:
    """Return `file:line` for a message, relative to the current folder if the file is in it."""
    absolute = Path(os.path.abspath(path))
    here = Path.cwd()
    text = str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)
    return f"{text}:{line}" if line else text


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Wait until no other process holds `folder`, creating it if need be. Not re-entrant."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(folder / ".envpin-guard"):
            yield
    else:
        import fcntl

        # Locking the folder itself leaves no stray file in a user's repository.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
