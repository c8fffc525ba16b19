"""Which folder is envpin's cache, and which of its environments are in use."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MARKER = ".envpin-cache"
_SUBFOLDER = "envpin-cache"
_HOLDS = "in-use"
# A cache that an earlier release made has no marker, and is known by holding only these.
_EARLIER_PROOF = re.compile(r"(listings|stamps|metadata)-v\d")
_EARLIER_PARTS = re.compile(r"[a-z-]+-v\d|archives|built|conda|envs|files|git|pythons")


def cache_folder(chosen: Path | None) -> Path:
    """The cache, marked as envpin's if it is new."""
    folder = find_cache(chosen)
    if not (folder / MARKER).exists():
        with suppress(OSError):  # a cache that cannot be written still serves
            folder.mkdir(parents=True, exist_ok=True)
            (folder / MARKER).write_text("`envpin cache prune` deletes what is in this folder.\n")
    return folder


def find_cache(chosen: Path | None) -> Path:
    """The chosen folder, or one inside it if it holds anything else. Writes nothing."""
    folder = _chosen_or_usual(chosen)
    try:
        names = os.listdir(folder)
    except OSError:
        return folder
    visible = [name for name in names if not name.startswith((".", "lost+found"))]
    is_earlier = any(map(_EARLIER_PROOF.fullmatch, visible)) and all(
        map(_EARLIER_PARTS.fullmatch, visible)
    )
    return folder if MARKER in names or not visible or is_earlier else folder / _SUBFOLDER


def _chosen_or_usual(chosen: Path | None) -> Path:
    if given := chosen or os.environ.get("ENVPIN_CACHE_DIR"):
        return Path(given).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("envpin", appauthor=False)


def hold(entry: Path) -> None:
    """Keep an entry of the cache from being pruned until this process, and what it becomes, end."""
    with suppress(OSError):
        _hold_file(entry).parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(_hold_file(entry), os.O_RDONLY | os.O_CREAT, 0o666)
        os.set_inheritable(descriptor, True)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_SH)


@contextmanager
def unless_held(entry: Path) -> Iterator[bool]:
    """Whether the entry is free. If so, nobody can hold it before the block ends."""
    file = _hold_file(entry)
    if not file.exists():
        yield True
    elif sys.platform == "win32":
        with suppress(PermissionError):  # Windows will not delete an open file
            file.unlink()
        yield not file.exists()
    else:
        import fcntl

        with file.open("rb") as opened:
            try:
                fcntl.flock(opened, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                yield True


def _hold_file(entry: Path) -> Path:
    return entry.parents[1] / _HOLDS / f"{entry.parent.name}-{entry.name}"
