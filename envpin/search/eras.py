"""Other Pythons and dates to try, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from envpin.knowledge.stdlib import python_key
from envpin.model.requirement import admits, parse
from envpin.model.target import PYTHONS, Target
from envpin.resolver.eras import python_floor
from envpin.search.moves import YEAR
from envpin.search.trials import Trial

USABLE_PYTHONS = [python for python in PYTHONS if python != "3.4"]  # its tools no longer install
_STEPS_BACK = (timedelta(days=60), YEAR, 2 * YEAR, 4 * YEAR, 8 * YEAR)
_PYTHON_2_ENDED = "2020-06-01"


def day_of(trial: Trial) -> str:
    """The lock's date; for a lock with none, the day of its newest release."""
    as_of = trial.stored.lock.request.as_of
    return newest_day(trial) if as_of == "now" else as_of


def newest_day(trial: Trial) -> str:
    days = [package.released for package in trial.resolution.packages if package.released]
    return str(max(days, default=date.today()))


def python_of(day: str) -> str:
    """The newest Python 3 that packages supported on that day."""
    settled = [python for python in USABLE_PYTHONS[1:] if python_floor(Target(python)) <= day]
    return settled[-1] if settled else USABLE_PYTHONS[1]


def pythons_within(specifier: str, trial: Trial) -> list[str]:
    """Nearest first, except that from Python 2 the step is to the Python 3 of the lock's day."""
    current = trial.resolution.target.minor
    start = python_of(day_of(trial)) if current == "2.7" else current
    others = [python for python in USABLE_PYTHONS if python != current]
    return nearest_first([each for each in others if admits(specifier, f"{each}.99")], start)


def nearest_first(pythons: Iterable[str], start: str) -> list[str]:
    """Python 2 comes last, and its own nearest is the oldest Python 3."""

    def distance(python: str) -> int:
        major, minor = python_key(python)
        origin = 0 if start == "2.7" else python_key(start)[1]
        return abs(minor - origin) if major == 3 else 2 * len(PYTHONS)

    return sorted(pythons, key=distance)


def other_pythons(trial: Trial) -> list[str]:
    """With no hint: across the divide of 2 and 3, if the code is old enough, then a step back."""
    current = trial.resolution.target.minor
    if current == "2.7":
        return pythons_within(">=3", trial)[:1]
    across = ["2.7"] if day_of(trial) < _PYTHON_2_ENDED else []
    return [*across, *pythons_within(f">=3,<{current}", trial)[:1]]


def days_around(trial: Trial) -> list[str]:
    day = date.fromisoformat(day_of(trial))
    days = (min(day + YEAR * years, date.today()) for years in (-1, 1, -3, 3))
    return list(dict.fromkeys(map(str, days)))


def days_to_bisect_from(trial: Trial) -> Iterator[str]:
    """Dates at which the stack may have worked, on the same Python."""
    packages = [package for package in trial.resolution.packages if package.released]
    if not packages:
        return
    frames = trial.failure.frames if trial.failure else ()
    pins = [p for p in packages if any(parse(text).is_capped for text in p.asked)]
    telling = [str(p.released) for p in (*pins, *(p for p in packages if p.name in frames))]
    newest = date.fromisoformat(newest_day(trial))
    days = [min(telling), max(telling[: len(pins)] or telling)] if telling else []
    days += [str(newest - step) for step in _STEPS_BACK]
    floor = min(python_floor(trial.resolution.target), *telling, str(newest))
    yield from dict.fromkeys(max(day, floor) for day in days)
    if trial.stored.lock.request.as_of != "now":  # the lock may be too old for the test
        yield from (str(newest + YEAR), str(date.today()))
