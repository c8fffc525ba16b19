"""The releases that a change to one trial's lock may choose from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from envpin.failures.causes import Cause
from envpin.index.client import Index
from envpin.knowledge.error_shapes import Family
from envpin.model.change import Change, Changes
from envpin.model.lock import Package
from envpin.model.names import name_of
from envpin.model.requirement import parse
from envpin.releases.history import History
from envpin.releases.reader import ReleaseReader
from envpin.resolver.problem import Problem
from envpin.resolver.project import NEWEST, Project
from envpin.search.trial import Trial


class Candidate(NamedTuple):
    version: Version
    day: str  # empty if the index does not say
    has_wheel: bool
    position: int  # in the project's listing


class Releases:
    def __init__(self, index: Index, reader: ReleaseReader, trial: Trial, kept: Changes) -> None:
        """`kept` are the changes that were there before the search, and so count as pins."""
        self._index, self._reader, self._trial = index, reader, trial
        request, resolution = trial.stored.lock.request, trial.resolution
        replaced = set(map(name_of, request.options.add or ()))
        replaced |= {each.name for each in request.options.remedies or () if each.overrules}
        pins = [text for p in resolution.packages if not p.groups for text in p.asked]
        pins += [text for text in request.constraints if name_of(text) not in replaced]
        pins += [each.requirement for each in kept if each.kind in ("cap", "add")]
        self._pins = [pin for pin in map(parse, pins) if pin.applies(resolution.target)]
        self._projects: dict[str, Project] = {}

    def project(self, name: str) -> Project:
        if name not in self._projects:
            problem = Problem(self._trial.resolution.target, ())
            self._projects[name] = Project(name, problem, self._index)
        return self._projects[name]

    def of(self, change: Change, *, may_compile: bool = False) -> list[Candidate]:
        """Return the final releases that it may choose, oldest first, and with wheels if any."""
        locked = self._trial.release(change)
        if locked and locked.origin:
            return []
        project = self.project(change.name)
        allowed = project.ordinary
        for pin in self._pins if change.kind in ("cap", "add") else ():
            if pin.name == change.name:
                allowed &= project.matching(pin.specifier)
        usable = [at for at in project.usable(allowed) if project.offer(at).files][::-1]
        quick = [at for at in usable if may_compile or not project.needs_compiler(at, NEWEST)]
        versions, days = project.versions, project.days
        return [
            Candidate(Version(versions[at]), days[at], not project.offer(at).is_sdist, at)
            for at in quick or usable
        ]

    def between(self, change: Change, *ends: Package, may_compile: bool) -> list[Version]:
        low, high = sorted(Version(package.version) for package in ends)
        versions = (each.version for each in self.of(change, may_compile=may_compile))
        return [version for version in versions if low < version < high]

    def with_name(
        self, change: Change, cause: Cause, start: str = "", dotted: str = ""
    ) -> Iterator[Change]:
        """Yield pins of the nearest releases around `start` whose files have what is missing.

        With no `start`, yield the last release that has it, unless that is the newest.
        `dotted` is the full name of the cause's holder.
        """
        history = self._history(change.name)
        history.positions = [each.position for each in self.of(change)]
        has = history.test_for(dotted or cause.dotted, cause.member, cause.family == Family.MODULE)
        versions = history.project.versions
        for found, before in history.around(start, has):
            if start or before is not None:
                yield change.limited(
                    f"=={versions[found]}", "" if before is None else versions[before]
                )

    def has_elsewhere(self, package: Package, cause: Cause) -> bool:
        """Return whether any other release has what is missing, whatever the pins allow."""
        return any(self.with_name(Change("replace", package.name), cause, package.version))

    def surely_lacks(self, package: Package, cause: Cause) -> bool:
        at = None if package.origin else self.project(package.name).position_of(package.version)
        return at is not None and self._history(package.name).exports(at).has(cause.dotted) is False

    def _history(self, name: str) -> History:
        return History(self.project(name), self._index, self._reader)


def newest_on(day: object, releases: Sequence[Candidate]) -> Candidate:
    """Return the newest release on that day, else the oldest."""
    return next((each for each in reversed(releases) if each.day <= str(day)), releases[0])


def risk(one: Version, other: Version) -> float:
    """Return how likely the step between two neighbouring releases is to break something."""
    if one.major != other.major:
        return 12
    return 2 if one.minor != other.minor else 0.1
