"""Measures and trims the cache."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from envpin.base.cache_folder import unless_held
from envpin.base.paths import TEMPORARY_PREFIX, remove_tree

# Each part of the cache, with the names that envpin gives its entries. Nothing else is touched.
_ENTRIES = {
    r"[a-z-]+-v\d+": r"[0-9a-f]{32}",
    "archives|git": r"[0-9a-f]{40,64}|[0-9a-f]{32}\.(url|ref)",
    "built|envs|files": r"[0-9a-f]{16,}",
    "conda": r"packages|repodata",
    "unpacked": "wheels",
    "pythons": r"\d[\d.]+-(linux|macos|windows)-\w+",
}
_ENVIRONMENTS = "envs"
_INTERPRETERS = "pythons"  # environments made by `sync` point at these
_DAY = 24 * 60 * 60


def _entries(root: Path) -> list[Path]:
    return [
        entry
        for part in (sorted(root.iterdir()) if root.is_dir() else ())
        for folders, names in _ENTRIES.items()
        if re.fullmatch(folders, part.name) and part.is_dir() and not part.is_symlink()
        for entry in part.iterdir()
        if re.fullmatch(rf"(removed-\d+-)*({names}|{re.escape(TEMPORARY_PREFIX)}.*)", entry.name)
    ]


def _stats(path: Path) -> Iterator[os.stat_result]:
    folders = os.walk(path) if not path.is_symlink() else ()
    for each in (path, *(Path(top, name) for top, _, names in folders for name in names)):
        try:
            yield each.lstat()
        except FileNotFoundError:
            continue


def size_of(root: Path) -> int:
    """In bytes, counting a hard-linked file once."""
    return sum({s.st_ino: s.st_size for entry in _entries(root) for s in _stats(entry)}.values())


def prune(root: Path, days: float | None) -> list[Path]:
    """Remove entries unused for `days`; None removes everything, fetched Pythons included.

    Returns those that a running command holds, and that were therefore kept.
    """
    held: list[Path] = []
    for entry in sorted(_entries(root), key=lambda each: each.parent.name != _ENVIRONMENTS):
        if entry.parent.name == _INTERPRETERS and (held or days is not None):
            continue
        if days is None or _last_use(entry) < time.time() - days * _DAY:
            with unless_held(entry) as is_free:
                if is_free:
                    _remove(entry)
                else:
                    held.append(entry)
    return held


def _last_use(entry: Path) -> float:
    own, *inside = list(_stats(entry)) or [os.stat(entry.parent)]
    # Listing a folder changes its access time, so only files' count.
    reads = [stat.st_atime for stat in (inside if entry.is_dir() else [own])]
    return max([own.st_mtime, *reads])


def _remove(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        # Renamed first, so that an interruption leaves no half of an environment in use.
        entry = entry.rename(entry.with_name(f"removed-{os.getpid()}-{entry.name}"[:200]))
    remove_tree(entry)
