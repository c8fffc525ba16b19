"""Finds the lock that a command's LOCK argument means."""

from __future__ import annotations

from pathlib import Path

from envpin.lockfile import store
from envpin.lockfile.store import LOCK_NAME
from envpin.model.errors import InputError, did_you_mean
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings


def find_lock(argument: str) -> Path | None:
    """Return the path of the existing lock that an argument names, if there is one."""
    path = Path(argument)
    places = (path / LOCK_NAME, path, Path("locks", argument, LOCK_NAME))
    return next((place for place in places if place.is_file()), None)


def open_lock(argument: str, settings: Settings) -> StoredLock:
    """Read the lock that an argument names, or lock the profile. No name means the only lock."""
    if not argument:
        if path := store.only_lock():
            return store.read(path)
        hint = "`envpin lock` makes one of this folder; or name a lock or a profile"
        raise InputError("there is no lock under locks", hint=hint)
    if path := find_lock(argument):
        if path.name != LOCK_NAME and not path.name.endswith(".lock"):
            raise InputError(
                "this is not a lock", where=argument, hint=f"make one with `envpin lock {argument}`"
            )
        return store.read(path)
    from envpin.commands.lock import lock_source
    from envpin.sources.profile import builtin_names

    if argument not in builtin_names():
        known = [*builtin_names(), *(p.parent.name for p in Path("locks").glob(f"*/{LOCK_NAME}"))]
        raise InputError(
            f"`{argument}` is neither a lock nor a profile",
            hint=did_you_mean(argument, known) or "`envpin lock SOURCE` makes a lock",
        )
    report = lock_source(argument, {}, settings)
    settings.progress.step(f"Locked {len(report.packages)} packages into {report.folder}")
    return store.read(Path(report.folder))
