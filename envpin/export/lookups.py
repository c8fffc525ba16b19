"""Asks the index for what an export needs and a lock does not hold: addresses and dates."""

from collections.abc import Sequence
from contextlib import closing

from envpin.base.threads import concurrently
from envpin.index.client import Index
from envpin.index.dates import days_of, saved_text
from envpin.index.locked_files import LockedFiles
from envpin.model.errors import Refusal, SurroundingsError
from envpin.model.lock import File, Lock, Resolution, StoredLock
from envpin.model.settings import Settings
from envpin.outputs.pins import every_package

_THREADS = 16


def addresses(
    stored: StoredLock, resolutions: Sequence[Resolution], settings: Settings
) -> dict[File, str]:
    """Return the address, without credentials, of each file that comes from an index."""
    files = LockedFiles(stored, settings)
    owners = {f: p for r in resolutions for p in r.packages if not p.origin for f in p.files}

    def address(file: File) -> str:
        remote = files.locate(owners[file], file)
        return remote.url if remote and remote.sha256 in ("", file.sha256) else ""

    settings.progress.step("Looking up the locked files")
    found = dict(zip(owners, concurrently(address, owners, _THREADS), strict=True))
    if lost := sorted(file.name for file, url in found.items() if not url):
        raise Refusal(
            f"the index no longer has these files with their locked hashes: {', '.join(lost)}",
            hint="`envpin check` says how to mend the lock",
        )
    return found


def dates(lock: Lock, settings: Settings) -> str:
    """Return the release dates of a lock's projects, as the file that `--dates-from` reads."""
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
