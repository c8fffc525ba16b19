"""Measures and trims the cache."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from envpin.base.paths import TEMPORARY_PREFIX

# Only what envpin made is touched, since --cache-dir may name a folder with other things in it.
_DIGEST = rf"(removed-\d+-)?([0-9a-f]{{16,}}(\.\w+)?|{re.escape(TEMPORARY_PREFIX)}.*)"
_ENTRIES = {
    r"[a-z-]+-v\d+|archives|built|envs|files|git": _DIGEST,
    "conda": r"(removed-\d+-)?(packages|repodata)",
    "pythons": r"(removed-\d+-)?\d[\d.]+-(linux|macos|windows)-\w+",
}
_INTERPRETERS = "pythons"  # environments made by `sync` point at these
_DAY = 24 * 60 * 60


def _entries(root: Path) -> list[Path]:
    return [
        entry
        for part in (root.iterdir() if root.is_dir() else ())
        for folders, names in _ENTRIES.items()
        if re.fullmatch(folders, part.name) and part.is_dir()
        for entry in part.iterdir()
        if re.fullmatch(names, entry.name)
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


def prune(root: Path, days: float | None) -> None:
    """Remove entries unused for `days`. None removes everything, fetched Pythons included."""
    for entry in _entries(root):
        may_go = days is not None and entry.parent.name != _INTERPRETERS
        if days is None or (may_go and _last_use(entry) < time.time() - days * _DAY):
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
