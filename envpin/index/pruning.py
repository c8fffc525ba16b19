"""Measures and trims the cache."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

# Only what envpin made is touched, since --cache-dir may name a folder with other things in it.
_OURS = re.compile(r"[a-z-]+-v\d+|files|built|envs|conda|git|direct|uv|pythons")
_INTERPRETERS = "pythons"  # environments made by `sync` point at these
_DAY = 24 * 60 * 60


def _parts(root: Path) -> list[Path]:
    found = root.iterdir() if root.is_dir() else ()
    return sorted(p for p in found if _OURS.fullmatch(p.name) and p.is_dir() and not p.is_symlink())


def _stats(path: Path) -> Iterator[os.stat_result]:
    folders = os.walk(path) if not path.is_symlink() else ()
    for each in (path, *(Path(top, name) for top, _, names in folders for name in names)):
        try:
            yield each.lstat()
        except FileNotFoundError:
            continue


def size_of(root: Path) -> int:
    """In bytes, counting a hard-linked file once."""
    return sum({s.st_ino: s.st_size for part in _parts(root) for s in _stats(part)}.values())


def prune(root: Path, days: float | None) -> None:
    """Remove entries unused for `days`. None removes everything, fetched Pythons included."""
    for part in _parts(root):
        if days is not None and part.name == _INTERPRETERS:
            continue
        # Installers' own caches are removed whole or not at all.
        for entry in [part] if part.name in ("conda", "uv") else list(part.iterdir()):
            if days is None or _last_use(entry) < time.time() - days * _DAY:
                _remove(entry)


def _last_use(entry: Path) -> float:
    own, *inside = list(_stats(entry)) or [os.stat(entry.parent)]
    # Listing a folder changes its access time, so only files' count.
    reads = [stat.st_atime for stat in (inside if entry.is_dir() else [own])]
    return max([own.st_mtime, *reads])


def _remove(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        # Renamed first, so that an interruption leaves no half of an environment in use.
        doomed = entry.rename(entry.with_name(f"removed-{os.getpid()}-{entry.name}"[:200]))
        shutil.rmtree(doomed)
    else:
        entry.unlink(missing_ok=True)
