"""Finds the nearest release that has certain names, looking inside as few as it can."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from envpin.base.threads import Once
from envpin.distributions.exports import Exports
from envpin.index.listing import RemoteFile
from envpin.model.errors import BadArchive
from envpin.resolver.problem import Source

T = TypeVar("T")

_NEIGHBOURS = 2
_SPREAD, _CLOSE_SPREAD = 8, 24


class ReleaseReader:
    """The exports of an index's files, each opened once. Safe to use from several threads."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._exports: Once[tuple[RemoteFile, bool], Exports] = Once()

    def exports(self, name: str, file: RemoteFile, *, python2: bool = True) -> Exports:
        return self._exports.get((file, python2), lambda: self._open(name, file, python2))

    def _open(self, name: str, file: RemoteFile, python2: bool) -> Exports:
        def read(path: str) -> bytes | None:
            with suppress(BadArchive):
                return self._source.member(file, path)
            return None

        def read_ahead(path: str) -> None:
            self._source.soon(partial(read, path))

        try:
            paths = self._source.contents(name, file).files
            if file.name.endswith(".whl"):
                return Exports(paths, read, python2=python2, read_ahead=read_ahead)
            is_pure = not self._source.metadata(name, file).needs_compiler
        except BadArchive:
            return Exports((), read, is_complete=False)
        return Exports(paths, read, is_complete=is_pure and bool(paths), python2=python2)


def samples(count: int, *, closely: bool = False) -> list[int]:
    """Which of `count` releases to look at first: the nearest, then a spread up to the farthest.

    A name lives in one unbroken run of releases, which doubling strides would often jump over.
    """
    steps = _CLOSE_SPREAD if closely else _SPREAD
    spread = (count * step // steps - 1 for step in range(1, steps + 1))
    return sorted({at for at in (*range(_NEIGHBOURS), *spread) if 0 <= at < count})


def nearest(
    releases: Sequence[T], holds: Callable[[T], bool], looks: Sequence[int] = ()
) -> int | None:
    """The position of the first release that `holds`. Give them nearest first.

    `looks` are the positions to try before narrowing down, in ascending order.
    """
    miss = -1
    for hit in looks or samples(len(releases)):
        if holds(releases[hit]):
            while hit - miss > 1:
                middle = (miss + hit) // 2
                miss, hit = (miss, middle) if holds(releases[middle]) else (middle, hit)
            return hit
        miss = hit
    return None


def outwards(releases: Sequence[T], start: int) -> Iterator[Sequence[T]]:
    """The later releases and then the earlier ones, each nearest first."""
    yield releases[start + 1 :]
    yield releases[:start][::-1]
