"""Measures the cache, and removes the entries that were used longest ago."""

from __future__ import annotations

import marshal
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from envpin.base.cache_folder import MARKER, find_cache
from envpin.base.cache_holds import FOR_COMMAND, FOR_INSTALL, held_entries
from envpin.base.paths import TEMPORARY_PREFIX, remove_tree, write_whole
from envpin.base.scanning import scan
from envpin.model.errors import InputError

DEFAULT_LIMIT = "20GB"
WHEEL_STORE = "unpacked/uv"  # uv's own cache
CONDA_STORE = "conda/unpacked"  # rattler's
PYTHON_USERS = ".envpin-users"  # in a fetched Python: the environments that were made from it
_TRASH = "removed"

# The folders of the cache, and the names that their entries have. Nothing else is touched.
_SECTIONS = {
    _TRASH: r".*",
    "*-v[0-9]*": r"[0-9a-f]{32}",
    **dict.fromkeys(("archives", "git"), r"[0-9a-f]{40,64}|[0-9a-f]{32}\.(url|ref)"),
    **dict.fromkeys(("built", "envs", "files"), r"[0-9a-f]{16,}"),
    "pythons": r"\d[\d.]+-(linux|macos|windows)-\w+",
    "conda": "repodata|packages",  # `packages` and `wheels` are the stores of earlier releases
    "unpacked": "wheels",
    CONDA_STORE: r"(?!\.cache\.lock|\.envpin-guard).*",
    WHEEL_STORE: r"\.tmp.*",  # what a killed uv left
    **{
        f"{WHEEL_STORE}/{section}": r".*"
        for section in ("archive-v*", "wheels-v*/url", "interpreter-v*")
    },
}
_LEDGER = ".envpin-sizes"
_SHARE_KEPT = 0.9  # of the limit, so that a full cache is not trimmed by every command

_Sizes = dict[str, tuple[int, int]]  # of entries that are folders: their date, and their bytes


class Entry(NamedTuple):
    last_use: float
    size: int
    path: str


@contextmanager
def using_cache(chosen: Path | None) -> Iterator[None]:
    """Wrap a command: keep what it holds until it ends, then bring the cache within its limit."""
    _limit()  # a bad one is refused before any work
    try:
        with FOR_COMMAND:
            yield
    finally:
        with FOR_INSTALL:  # releases what was fetched for no install
            pass
        trim(find_cache(chosen))


def _limit() -> int:
    text = os.environ.get("ENVPIN_CACHE_LIMIT") or DEFAULT_LIMIT
    if not (match := re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *(?:([KMGT])(I?))?B?", text.upper())):
        raise InputError(f"ENVPIN_CACHE_LIMIT is not a size: {text}", hint="write it like 30GB")
    power = " KMGT".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def trim(root: Path) -> None:
    """Evict entries if the cache is over the limit. An unchanged cache costs a few `stat` calls."""
    with suppress(OSError):  # a cache that cannot be written still serves
        if (root / MARKER).exists() and (size := _measure(root)[0]) > (limit := _limit()):
            entries = _measure(root, every_entry=True)[1]
            _evict(root, entries, size - int(limit * _SHARE_KEPT))


def size_of(root: Path) -> int:
    """Return the bytes that the entries take on disk, measured afresh."""
    return sum(
        entry.size for section, names in _sections(root) for entry in _entries(section, names, {})
    )


def prune(root: Path, used_before: float | None) -> list[Path]:
    """Remove the entries last used before a time, or all. Return those that are held, and stay."""
    if not (entries := [each for section in _sections(root) for each in _entries(*section, {})]):
        return []
    (root / _LEDGER).unlink(missing_ok=True)
    old = [each for each in entries if used_before is None or each.last_use < used_before]
    return _evict(root, old, float("inf"), spares_pythons=used_before is not None)


def _sections(root: Path) -> Iterator[tuple[Path, str]]:
    for pattern, names in _SECTIONS.items():
        for section in root.glob(pattern):
            if section.is_dir() and not section.is_symlink():
                yield section, names


def _measure(root: Path, *, every_entry: bool = False) -> tuple[int, list[Entry]]:
    """Return the cache's size, and the entries of the sections that had to be listed."""
    try:
        known = dict(marshal.loads((root / _LEDGER).read_bytes()))
    except (OSError, EOFError, ValueError, TypeError):
        known = {}
    ledger: dict[str, tuple[int, int, _Sizes]] = {}
    listed = []
    for section, names in _sections(root):
        changed = section.stat().st_mtime_ns
        measured, total, sizes = known.get(str(section), (None, 0, {}))
        if every_entry or measured != changed:
            sizes = dict(sizes)
            entries = _entries(section, names, sizes)
            total = sum(entry.size for entry in entries)
            listed += entries
        ledger[str(section)] = changed, total, sizes
    total = sum(size for _, size, _ in ledger.values())
    if total and ledger != known:
        write_whole(root / _LEDGER, marshal.dumps(ledger))
    return total, listed


def _entries(section: Path, names: str, sizes: _Sizes) -> list[Entry]:
    """List a section's entries. A folder is walked only if `sizes`, which is updated, lacks it."""
    is_entry = re.compile(f"{names}|{re.escape(TEMPORARY_PREFIX)}.*").fullmatch
    earlier, entries = dict(sizes), []
    sizes.clear()
    for name in filter(is_entry, os.listdir(section)):
        with suppress(FileNotFoundError):
            status = os.lstat(path := f"{section}{os.sep}{name}")
            if stat.S_ISDIR(status.st_mode):  # its access time tells only of listings
                measured, size = earlier.get(name, (None, 0))
                if measured != status.st_mtime_ns:
                    size = sum(map(_on_disk, [status, *scan(path).values()]))
                sizes[name] = status.st_mtime_ns, size
                entries.append(Entry(status.st_mtime, size, path))
            else:
                entries.append(Entry(max(status.st_atime, status.st_mtime), _on_disk(status), path))
    return entries


def _on_disk(status: os.stat_result) -> int:
    return max(status.st_size, 512 * getattr(status, "st_blocks", 0))


def _evict(
    root: Path, entries: list[Entry], excess: float, *, spares_pythons: bool = True
) -> list[Path]:
    """Remove the oldest entries until `excess` bytes are freed. Return those that were held."""
    doomed, kept = [], []
    with held_entries(root) as held:
        is_running = any(each.parent.name == "envs" for each in held)
        # What another command is still removing is as good as freed.
        for entry in sorted(entries, key=lambda e: (Path(e.path).parent.name != _TRASH, e)):
            path = Path(entry.path)
            if excess <= 0:
                break
            if path.parent.name == "pythons" and (spares_pythons or is_running) and _is_used(path):
                continue
            if not held.isdisjoint((path, *path.parents)):
                kept.append(path)
                # A whole store is held only briefly, and its holder will trim the cache.
                excess -= 0 if path in held else entry.size
            else:
                doomed.append(path)
                excess -= entry.size
        if root / WHEEL_STORE not in held:  # uv's index of hard links would keep their bytes
            doomed += (root / WHEEL_STORE).glob("*files-v*")
        # Moved away first, so that nobody who lists a section meets anything half removed.
        (root / _TRASH).mkdir(exist_ok=True)
        renamed = {path: root / _TRASH / os.urandom(8).hex() for path in doomed}
        for path, aside in renamed.items():
            with suppress(OSError):
                path.rename(aside)
    for aside in renamed.values():
        with suppress(OSError):
            remove_tree(aside)
    return kept


def _is_used(python: Path) -> bool:
    """Tell whether an environment may still run on a fetched Python."""
    try:
        users = (python / PYTHON_USERS).read_bytes().splitlines()
    except OSError:  # an earlier release kept no list
        return (python / ".envpin-complete").exists()
    return any(map(os.path.exists, users))
