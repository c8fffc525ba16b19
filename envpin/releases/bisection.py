"""The one bisection, of releases, dates or Pythons."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def middle(line: Sequence[object]) -> int:
    return (len(line) - 1) // 2


def bisect(
    line: Sequence[T],
    is_good: Callable[[T], bool | None],
    choose: Callable[[Sequence[T]], int | None] = middle,
) -> tuple[T, T]:
    """Return a good item and the bad one after it, given that the first is good and the last bad.

    An item for which `is_good` returns None cannot be judged, and is passed over. `choose` gives
    the position to try next in what is left, or None to stop.
    """
    left = list(line)
    while len(left) > 2 and (at := choose(left)):
        verdict = is_good(left[at])
        if verdict is None:
            del left[at]
        else:
            left = left[at:] if verdict else left[: at + 1]
    return left[0], left[-1]


def halfway(risks: Sequence[float]) -> int:
    """Return the position that halves the risk, given that of each step from one to the next."""
    half = sum(risks) / 2
    return min(range(1, len(risks)), key=lambda at: abs(sum(risks[:at]) - half))
