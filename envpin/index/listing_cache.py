"""A listing in the cache. Loading one touches none of its releases' files."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from envpin.base.cache import Cache
from envpin.index.listing import Links, Listing

_KEY_PREFIX = "2 "  # earlier releases saved links that `from_server` had not seen


class CachedListing(NamedTuple):
    listing: Listing  # of one page
    fetched: float
    max_age: int
    etag: str


class _Slices(Sequence[Sequence[Links]]):
    def __init__(self, page: str, bounds: list[int], bulk: memoryview) -> None:
        self._page, self._bounds, self._bulk = page, bounds, bulk

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, at: Any) -> Any:
        return (("", self._page, self._bulk[self._bounds[at] : self._bounds[at + 1]]),)


def load(cache: Cache, url: str) -> CachedListing | None:
    entry, bulk = cache.load_with_bulk("listings", _KEY_PREFIX + url)
    if entry is None:
        return None
    fields, page, bounds, *freshness = entry
    return CachedListing(
        Listing._make(fields)._replace(packed=_Slices(page, bounds, bulk)), *freshness
    )


def store(cache: Cache, url: str, cached: CachedListing) -> None:
    listing, *freshness = cached
    releases = [links for ((_, _, links),) in listing.packed]
    page = listing.packed[0][0][1] if releases else ""
    bounds = [0, *accumulate(map(len, releases))]
    entry = (tuple(listing._replace(packed=())), page, bounds, *freshness)
    cache.store("listings", _KEY_PREFIX + url, entry, b"".join(releases))
