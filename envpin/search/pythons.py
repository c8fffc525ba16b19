"""The order in which a search tries other Pythons."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date

from envpin.knowledge.stdlib import python_key
from envpin.model.pythons import USABLE_PYTHONS
from envpin.model.target import Target

PYTHON_2, *PYTHONS_3 = USABLE_PYTHONS


def nearest_to(start: str, pythons: Iterable[str]) -> list[str]:
    """Sort Pythons by distance from `start`, with Python 2 last."""
    origin = 0 if start == PYTHON_2 else python_key(start)[1]
    keys = {python: python_key(python) for python in pythons}
    return sorted(
        keys, key=lambda each: (each == PYTHON_2, abs(keys[each][1] - origin), keys[each])
    )


def python_on(day: date) -> str:
    """Return the newest Python 3 that packages supported on that day."""
    settled = (python for python in PYTHONS_3[::-1] if Target(python).python_settled <= day)
    return next(settled, PYTHONS_3[0])
