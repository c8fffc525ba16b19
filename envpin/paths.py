"""Where envpin keeps things, and how it writes a file whole or not at all."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident

TEMPORARY_PREFIX = ".envpin-tmp-"
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


def profiles_folder() -> Path:
    """The shipped profiles and rules: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    shipped = package / "_profiles"
    return shipped if shipped.is_dir() else package.parent / "profiles"


def cache_folder(chosen: Path | None) -> Path:
    if given := chosen or os.environ.get("ENVPIN_CACHE_DIR"):
        return Path(given).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("envpin", appauthor=False)


def code_stamp(*parts: str) -> str:
    """Changes whenever a file directly in these folders of envpin does. It reads none of them."""
    stamps = sorted(
        (entry.name, entry.stat().st_mtime_ns, entry.stat().st_size)
        for part in parts
        for entry in os.scandir(Path(__file__).parent / part)
        if entry.is_file()
    )
    return f"{zlib.crc32(repr(stamps).encode()):08x}"


def temporary_beside(path: Path) -> Path:
    """A name in the same folder that no other process or thread is using."""
    return path.with_name(_temporary_name(path.name))


def _temporary_name(name: str) -> str:
    return f"{TEMPORARY_PREFIX}{os.getpid()}-{get_ident()}-{name[:80]}"


def write_whole(path: Path | str, *parts: bytes) -> None:
    """Readers see the old bytes or the new ones, even if this process is killed."""
    # A cold lock writes thousands of these, and `open` and `Path` would triple the cost.
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, _temporary_name(name))
    try:
        try:
            descriptor = os.open(temporary, _WRITING, 0o666)
        except FileNotFoundError:
            os.makedirs(folder, exist_ok=True)
            descriptor = os.open(temporary, _WRITING, 0o666)
        try:
            for part in parts:
                left = memoryview(part)
                while left:
                    left = left[os.write(descriptor, left) :]
        finally:
            os.close(descriptor)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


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
