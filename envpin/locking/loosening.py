"""Loosens the pins that keep a source from being locked, for a hint or for a search."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from envpin.model.change import Change, Changes, merged, without
from envpin.model.errors import NoSolution

T = TypeVar("T")

_MOST_ROUNDS = 12


class Loosened(NamedTuple, Generic[T]):
    changes: Changes
    result: T | None  # None if nothing could be locked
    errors: list[NoSolution]  # that were met on the way, in order


def loosen(
    first: NoSolution,
    attempt: Callable[[Changes], T],
    allows: Callable[[Change], bool],
    weight: Callable[[T, str], int],
) -> Loosened[T]:
    """Let go of each pin that an error names until `attempt` succeeds, and put back all that fit.

    Of two pins that clash, the one with the greater `weight` stays.
    """
    changes: Changes = ()
    errors, result = [first], None
    while result is None:
        more = merged(changes, *filter(allows, _steps(errors[-1], changes)))
        if more == changes or len(errors) > _MOST_ROUNDS:
            return Loosened(changes, None, errors)
        try:
            result = attempt(changes := more)
        except NoSolution as another:
            errors.append(another)
    loose = {c: weight(result, c.name) for c in changes if c.kind == "replace" and not c.specifier}
    for change in sorted(loose, key=lambda each: (-loose[each], each.name)):
        with suppress(NoSolution):
            result, changes = attempt(without(changes, change)), without(changes, change)
    return Loosened(changes, result, errors)


def _steps(error: NoSolution, changes: Changes) -> list[Change]:
    """Return the next changes. A pin that no release meets moves to the nearest, or is dropped."""
    if not error.is_blocked:
        return [Change("replace", name) for name in sorted(error.roots)]
    changed = {each.name for each in changes}
    nearest = {name: pin for name, pin in error.nearest if name not in changed}
    return [
        Change("replace", name + nearest[name]) if name in nearest else Change("drop", name)
        for name in sorted(error.roots)
    ]
