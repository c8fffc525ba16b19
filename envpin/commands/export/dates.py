"""The release dates of a lock's projects, as the file that `lock --dates-from` reads."""

from __future__ import annotations

from contextlib import closing

from envpin.base.threads import concurrently
from envpin.index.client import Index
from envpin.index.dates import days_of, saved_text
from envpin.model.errors import SurroundingsError
from envpin.model.lock import Lock
from envpin.model.settings import Settings
from envpin.outputs.pins import every_package

_THREADS = 16


def dates(lock: Lock, settings: Settings) -> str:
    # The names of packages from a private index are not told to another.
    locked = {p.name for p in every_package(lock.resolutions) if not (p.origin or p.index)}
    names = sorted(locked | {"setuptools", "wheel"})  # a dated lock brings these in
    settings.progress.step("Asking the index for dates")
    with closing(Index(settings)) as index:
        found = concurrently(lambda name: days_of(index.listing(name)), names, _THREADS)
    if not any(found):
        hint = "name one that does with --index-url"
        raise SurroundingsError("the index gives no upload times", hint=hint)
    return saved_text({name: days for name, days in zip(names, found, strict=True) if days})
