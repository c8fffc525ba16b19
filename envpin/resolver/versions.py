"""Sets of a project's releases, as bit masks over their ascending order."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache

from packaging.specifiers import Specifier
from packaging.version import InvalidVersion, Version

_CLAUSE = re.compile(r"(===|[<>=!~]=|[<>])(.*)")
_PRERELEASE = re.compile(r"(?:^|,)(?!!=)[^,+]*\d[._-]?(?:a|b|c|rc|pre|dev)", re.IGNORECASE)

version_of = cache(Version)


def descending(mask: int) -> Iterator[int]:
    while mask:
        position = mask.bit_length() - 1
        yield position
        mask ^= 1 << position


def span(start: int, end: int) -> int:
    return (1 << end) - (1 << start)


def mentions_prerelease(specifier: str) -> bool:
    return _PRERELEASE.search(specifier) is not None


def clause_mask(versions: Sequence[str], clause: str) -> int:
    """Return the versions that one clause admits, pre-releases included.

    Only versions that share the clause's release numbers need PEP 440's finer rules; the rest are
    placed by bisection, so a list of thousands is never parsed whole.
    """
    match = _CLAUSE.fullmatch(clause)
    assert match, clause
    operator, text = match.groups()
    if operator == "===":
        return sum(1 << at for at, version in enumerate(versions) if version == text.lower())
    try:
        bound = version_of(text.removesuffix(".*"))
    except InvalidVersion:
        return 0
    everything = span(0, len(versions))
    if text.endswith(".*"):
        inside = _with_prefix(versions, bound.epoch, bound.release)
        return inside if operator == "==" else everything & ~inside
    if operator == "~=":
        series = _with_prefix(versions, bound.epoch, bound.release[:-1])
        return series & clause_mask(versions, f">={text}")
    start = bisect_left(versions, _numbers(text), key=_numbers)
    end = bisect_right(versions, _numbers(text), lo=start, key=_numbers)
    contains = Specifier(clause).contains
    mask = sum(1 << at for at in range(start, end) if contains(versions[at], prereleases=True))
    if operator[0] in "<!":
        mask |= span(0, start)
    if operator[0] in ">!":
        mask |= span(end, len(versions))
    return mask


@cache
def _numbers(version: str) -> tuple[int, ...]:
    """Return the epoch and release numbers, without trailing zeros."""
    parsed = version_of(version)
    numbers = [parsed.epoch, *parsed.release]
    while len(numbers) > 1 and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)


def _with_prefix(versions: Sequence[str], epoch: int, prefix: tuple[int, ...]) -> int:
    wanted = (epoch, *prefix)

    def head(version: str) -> tuple[int, ...]:
        return (_numbers(version) + (0,) * len(wanted))[: len(wanted)]

    return span(bisect_left(versions, wanted, key=head), bisect_right(versions, wanted, key=head))
