"""A failed trial as a pass sees it, with the ways to move a package to another release."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import islice
from typing import TypeVar

from packaging.version import Version

from envpin.failures.causes import Cause
from envpin.failures.remedies import is_own_module
from envpin.knowledge.error_shapes import Family
from envpin.model.change import Change
from envpin.model.lock import Package
from envpin.model.requirement import admits, parse
from envpin.search.lab import Lab
from envpin.search.releases import Candidate, newest_on
from envpin.search.scope import Scope
from envpin.search.trial import Trial

T = TypeVar("T")

YEAR = timedelta(days=365)
_LEFT_BEHIND = timedelta(days=120)
_UNKNOWN = Cause(Family.CALL, "")


def in_turns(*streams: Iterator[T]) -> Iterator[T]:
    """Yield the first of each stream, then the second of each, and so on."""
    waiting = deque(streams)
    while waiting:
        for each in islice(stream := waiting.popleft(), 1):
            yield each
            waiting.append(stream)


class Fault:
    def __init__(self, trial: Trial, lab: Lab, scope: Scope) -> None:
        assert trial.failure
        self.trial, self.lab, self.scope = trial, lab, scope
        self.failure, self.cause = trial.failure, trial.failure.cause or _UNKNOWN
        self.resolution, self.releases = trial.resolution, lab.releases(trial)
        self.sdist = self.resolution.package(self.failure.sdist)  # None for the project's build
        self.day = date.fromisoformat(trial.day) if trial.day else lab.today
        self.innermost = next(self.locked(self.failure.packages), None)

    def locked(self, names: Iterable[str]) -> Iterator[Package]:
        return filter(None, map(self.resolution.package, dict.fromkeys(names)))

    @cached_property
    def lacks_own_module(self) -> bool:
        return is_own_module(self.failure, self.lab.tester.project_folders)

    @cached_property
    def is_worth_guessing(self) -> bool:
        """False if the user must mend it, as when their code asks for a name that never was."""
        failure, owner = self.failure, self.resolution.package(self.failure.owner)
        if not owner or failure.family != Family.NAME or failure.raiser:
            return not failure.is_beyond_packages
        is_lacking = self.releases.surely_lacks(owner, self.cause)
        return not is_lacking or self.releases.has_elsewhere(owner, self.cause)

    def mover(self, name: str) -> Change:
        """Return what gives a package another release: a new pin if that is allowed, else a cap."""
        package, pin = self.resolution.package(name), Change("replace", name)
        is_pinned = (
            package and not package.groups and any(parse(text).specifier for text in package.asked)
        )
        is_constrained = package and not package.asked and name in self.scope.declared
        is_replaced = (is_pinned or is_constrained) and self.scope.allows(pin)
        return pin if is_replaced else Change("cap", name)

    def candidates(self, package: Package) -> list[Candidate]:
        return self.releases.of(self.mover(package.name))

    def pins(self, package: Package, releases: Iterable[Candidate]) -> Iterator[Change]:
        """Yield a change to each of these releases but the locked one."""
        for version in dict.fromkeys(each.version for each in releases):
            if version != Version(package.version):
                yield self.mover(package.name).limited(f"=={version}")

    def on_days(
        self, package: Package, days: Sequence[date], *, newer_only: bool = False
    ) -> Iterator[Change]:
        locked = Version(package.version)
        if pool := [r for r in self.candidates(package) if r.version > locked or not newer_only]:
            yield from self.pins(package, (newest_on(day, pool) for day in days))

    def newer(self, package: Package) -> Iterator[Change]:
        """Move a year ahead and then three; with no dates, to the next series and the newest."""
        if package.released:
            days = [package.released + YEAR * years for years in (1, 3)]
            return self.on_days(package, days, newer_only=True)
        later = [
            each for each in self.candidates(package) if each.version > Version(package.version)
        ]
        return self.pins(package, (*_of_other_series(later, package)[:1], *later[-1:]))

    def catching_up(self, package: Package) -> Iterator[Change]:
        """Move to the day of a much younger package in the failure, which it cannot know."""
        others = [*self.locked((*self.failure.named, *self.failure.packages))]
        others += [each for each in self.resolution.packages if package.name in each.via]
        limit = package.released + _LEFT_BEHIND if package.released else date.max
        later = [each.released for each in others if each.released and each.released > limit]
        return self.on_days(package, later[:1], newer_only=True) if later else iter(())

    def older(self, package: Package, *, is_named: bool = True) -> Iterator[Change]:
        """Move back to when its users were written. One that the error names gets more tries."""
        locked = Version(package.version)
        older = [release for release in self.candidates(package) if release.version < locked]
        if not is_named:  # with so little against it, a bug-fix release is not worth a trial
            older = _of_other_series(older, package)
        days = self._days_of_its_users(package)
        if is_named and package.released:
            days += [package.released - YEAR * years for years in (1, 3)]
        elif is_named:
            series = _of_other_series(older, package)[-1:]
            yield from self.pins(package, (*series, *older[len(older) // 2 :][:1], *older[:1]))
        needs = (parse(text) for other in self.resolution.packages for text in other.requires)
        ranges = [need.specifier for need in needs if need.name == package.name]
        fitting = [r for r in older if all(admits(each, str(r.version)) for each in ranges)]
        pools = [pool for pool in ((fitting, older) if is_named else (fitting,)) if pool]
        yield from self.pins(package, (newest_on(day, pool) for day in days for pool in pools))

    def with_wheels(self, sdist: Package, *, or_older: bool) -> Iterator[Change]:
        """Move to the nearest releases that need no build, or else to the one before."""
        releases, locked = self.candidates(sdist), Version(sdist.version)
        wheels = [release for release in releases if release.has_wheel]
        older = [r for r in wheels or (releases if or_older else []) if r.version < locked]
        yield from self.pins(sdist, (*older[-1:], *[r for r in wheels if r.version > locked][:1]))

    def _days_of_its_users(self, suspect: Package) -> list[date]:
        """Return the day, if it is an earlier one, on which the code that uses it came out."""
        pinned = (p.name for p in self.resolution.packages if is_capped(p))
        for names in ((self.failure.sdist, *self.failure.packages), suspect.via, pinned):
            days = [p.released for p in self.locked(names) if p.released and p is not suspect]
            if days and min(days) < (suspect.released or date.min):
                return [min(days)]
        return []


def _of_other_series(releases: Iterable[Candidate], package: Package) -> list[Candidate]:
    series = Version(package.version).release[:2]
    return [each for each in releases if each.version.release[:2] != series]


def is_capped(package: Package) -> bool:
    """Return whether the program's own requirement of a package has an upper bound."""
    return not package.groups and any(parse(text).is_capped for text in package.asked)
