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
    return path.with_name(f"{TEMPORARY_PREFIX}{os.getpid()}-{get_ident()}-{path.name[:80]}")


def write_whole(path: Path, content: bytes) -> None:
    """Readers see the old bytes or the new ones, even if this process is killed."""
    temporary = temporary_beside(path)
    try:
        try:
            temporary.write_bytes(content)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(content)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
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
