"""Guards the folders of the cache in which uv and rattler keep unpacked packages."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import utime
from pathlib import Path

from envpin.base.cache import Cache
from envpin.base.cache_holds import Holds
from envpin.base.paths import remove_tree


@contextmanager
def installing_from(
    cache: Cache, store: Path, entries: Callable[[], Sequence[Path]]
) -> Iterator[None]:
    """Hold a store while a tool copies `entries` from it, and then mark them as used.

    An entry that has changed since its first use is removed, so that the tool unpacks it again.
    """
    with Holds() as holds:
        holds.add(store)
        sound = set()
        for entry in entries():
            if (is_same := cache.is_as_noted(entry)) is False:
                # uv's index of equal files would hand the damaged one out again.
                for path in (entry, *store.glob("files-v*")):
                    remove_tree(path)
            elif is_same:
                sound.add(entry)
        yield
        for entry in entries():
            if entry not in sound:
                cache.note(entry)
            with suppress(OSError):
                utime(entry)
