"""Passes that move the package that an error names."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from envpin.knowledge.error_shapes import Family
from envpin.model.change import Change
from envpin.model.lock import Package
from envpin.model.names import name_of
from envpin.model.requirement import admits
from envpin.releases.providers import provider_of
from envpin.search.fault import YEAR, Fault


def with_name(fault: Fault) -> Iterator[Change]:
    """Yield the nearest releases that have a missing name, or that a message asks for."""
    cause = fault.cause
    if not (package := _at_fault(fault)):
        return
    mover = fault.mover(package.name)
    if cause.family in (Family.MODULE, Family.NAME):
        yield from fault.releases.with_name(mover, cause, package.version)
    elif cause.family == Family.DEMAND and not admits(cause.specifier, package.version):
        yield mover.limited(cause.specifier)


def with_member(fault: Fault) -> Iterator[Change]:
    """Yield the nearest releases in which a function has the keyword, or a class the attribute."""
    for name, dotted in fault.failure.definitions if fault.cause.member else ():
        if package := fault.resolution.package(name):
            mover = fault.mover(name)
            yield from fault.releases.with_name(mover, fault.cause, package.version, dotted)


def of_one_day(fault: Fault) -> Iterator[Change]:
    """Yield releases that bring a package and its user to the same day."""
    family, used = fault.cause.family, _at_fault(fault)
    user = next((each for each in fault.locked(fault.failure.packages) if each is not used), None)
    if not user:
        return
    if family == Family.LIBRARY and user is fault.innermost:
        yield from islice(fault.newer(user), 1)  # later wheels bundle more
    elif family == Family.ABI and not (used and used.released and user.released):
        yield from fault.catching_up(user)
    elif used and used.released:
        if family == Family.ABI and user.released:
            yield from fault.on_days(used, [user.released])
        # A release that demands another is newer than it; one that calls it may follow it.
        lag = YEAR * 0 if family == Family.DEMAND else YEAR / 4
        yield from fault.on_days(user, [used.released + lag])


def _at_fault(fault: Fault) -> Package | None:
    """Return the locked package that lacks a name, is asked for, or has another interface."""
    cause, failure = fault.cause, fault.failure
    if cause.family == Family.DEMAND:
        return fault.resolution.package(name_of(cause.name))
    if cause.family in (Family.MODULE, Family.NAME) and not failure.sdist:
        # A provider that is locked, and yet lacks its module, is of the wrong release.
        return fault.resolution.package(failure.owner or provider_of(cause.module))
    return fault.resolution.package(failure.owner) if cause.family == Family.ABI else None
