"""Passes for an error that calls for nothing: other releases, other dates and other Pythons."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from packaging.version import Version

from envpin.knowledge.error_shapes import Family
from envpin.knowledge.stdlib import python_key
from envpin.model.change import Change, Changes, merged
from envpin.model.lock import Package
from envpin.search.fault import YEAR, Fault, in_turns
from envpin.search.passes.builds import other_tools
from envpin.search.passes.python import likely_pythons
from envpin.search.pythons import python_on
from envpin.search.releases import newest_on

_FEW_LEAPS = 2  # among more, a bisection of dates finds the culprit sooner


def suspects(fault: Fault) -> Iterator[Change]:
    """Yield other releases of whatever could be to blame, the likeliest of each first."""
    failure = fault.failure
    if failure.sdist or not failure.may_be_drift:
        return
    # An unpinned requirement may have handed over what broke, and so left no frame.
    asked = (p.name for p in fault.resolution.packages if p.asked and not p.groups)
    names = (*failure.named, *failure.packages, *asked, *_dependencies_that_leapt(fault))
    yield from in_turns(*(_either_way(fault, package) for package in fault.locked(names)))


def anything(fault: Fault) -> Iterator[Change | Changes]:
    """Yield suspects and eras in turns. If the error points at no package, eras come first."""
    failure, releases = fault.failure, chain(other_tools(fault), suspects(fault))
    if failure.named or failure.raiser or failure.sdist:
        return in_turns(releases, _eras(fault))
    return chain(_eras(fault), releases)


def _either_way(fault: Fault, package: Package) -> Iterator[Change]:
    failure = fault.failure
    is_raiser = package.name == failure.raiser and not failure.is_probably_own
    # With no dates there is no era to try, so each suspect has to be moved by itself.
    is_named = package.name in failure.named or is_raiser or not package.released
    yield from fault.catching_up(package)
    newer = fault.newer(package) if is_named or package.asked else iter(())
    yield from in_turns(fault.older(package, is_named=is_named), newer)


def _dependencies_that_leapt(fault: Fault) -> list[str]:
    """Return what the innermost package requires, and has had a major release since its day."""
    user, leapt = fault.innermost, []
    if not (user and user.released):
        return []
    for package in fault.resolution.packages:
        if user.name in package.via and (releases := fault.candidates(package)):
            then = newest_on(user.released, releases).version
            leapt += [package.name] if Version(package.version).major > then.major else []
    return leapt if len(leapt) <= _FEW_LEAPS else []


def _eras(fault: Fault) -> Iterator[Changes]:
    """Yield other dates and Pythons, unless a package that has a wheel now would be compiled."""
    is_open = fault.failure.may_be_drift or fault.failure.sdist
    pythons = likely_pythons(fault) if is_open or fault.failure.family == Family.MODULE else []
    dates = _dates(fault) if is_open else iter(())
    for era in in_turns(dates, ((Change("python", python),) for python in pythons)):
        if all(map(fault.scope.allows, era)):
            planned = fault.lab.plan(merged(fault.trial.changes, *era))
            if planned and not planned.lost_wheels(fault.trial):
                yield era


def _dates(fault: Fault) -> Iterator[Changes]:
    """Yield dates around the lock's, each with an older Python if this one had no wheels then."""
    current = python_key(fault.resolution.target.minor)
    days = (min(fault.day + YEAR * years, fault.lab.today) for years in (-1, 1, -3, 3))
    for day in dict.fromkeys(days):
        date, python = Change("date", str(day)), Change("python", python_on(day))
        is_too_new = current > python_key(python.name) and fault.scope.allows(python)
        yield (date, python) if is_too_new else (date,)
