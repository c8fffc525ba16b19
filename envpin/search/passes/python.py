"""The pass for an error that blames the Python."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from envpin.failures.remedies import remedies
from envpin.knowledge.error_shapes import Family
from envpin.knowledge.stdlib import python_key
from envpin.model.change import Change
from envpin.model.pythons import END_OF_PYTHON_2
from envpin.model.requirement import admits
from envpin.search import budgets
from envpin.search.fault import YEAR, Fault, in_turns
from envpin.search.pythons import PYTHON_2, PYTHONS_3, nearest_to, python_on


def other_python(fault: Fault) -> Iterator[Change]:
    """Yield the nearest Pythons that lack the fault, and releases that know this Python."""
    wanted, target = fault.cause.pythons, fault.resolution.target
    if fault.cause.family == Family.MODULE and _is_sibling_import(fault):
        yield Change("python", PYTHON_2)
    if fault.cause.family != Family.PYTHON or (wanted and admits(wanted, target.full_python)):
        return
    culprit = fault.sdist or fault.resolution.package(fault.failure.raiser)
    if wanted:
        pythons = nearest(fault, (c.name for c in remedies(fault.cause) if c.kind == "python"))
    elif culprit or target.minor == PYTHON_2:
        pythons = likely_pythons(fault)
    else:  # the user's own code does not parse
        later = (each for each in PYTHONS_3 if python_key(each) > python_key(target.minor))
        pythons = [PYTHON_2, *nearest(fault, later)[1:2]]
    streams: list[Iterator[Change]] = [(Change("python", p) for p in pythons[: budgets.PYTHONS])]
    if culprit and ">" not in wanted:
        days = [target.python_released + YEAR, fault.lab.today]
        streams.append(fault.on_days(culprit, days, newer_only=True))
    if culprit and "<" not in wanted:
        streams.append(fault.older(culprit))
    yield from in_turns(*streams)


def _is_sibling_import(fault: Fault) -> bool:
    """Tell whether the module lies beside its importer, where only Python 2 would find it."""
    frames, top = fault.failure.frames, fault.cause.module.partition(".")[0]
    if not frames or frames[-1].module:
        return False
    folder = Path(fault.lab.tester.folder, frames[-1].path).parent
    return (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file()


def likely_pythons(fault: Fault) -> list[str]:
    """Return what to try with no hint: the other of 2 and 3 for old code, then a step back."""
    current = fault.resolution.target.minor
    if current == PYTHON_2:
        return nearest(fault, PYTHONS_3)[:1]
    is_old = fault.day < END_OF_PYTHON_2 + YEAR / 2
    earlier = (each for each in PYTHONS_3 if python_key(each) < python_key(current))
    return [PYTHON_2] * is_old + nearest(fault, earlier)[:1]


def nearest(fault: Fault, pythons: Iterable[str]) -> list[str]:
    """Sort other Pythons by distance. From Python 2, the nearest is the Python 3 of the day."""
    current = fault.resolution.target.minor
    start = python_on(fault.day) if current == PYTHON_2 else current
    return nearest_to(start, (python for python in pythons if python != current))
