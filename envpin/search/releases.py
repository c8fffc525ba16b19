"""The releases that an experiment may choose from, and what their files say before any is run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import Version

from envpin.doctor.causes import Cause
from envpin.doctor.presence import has_name
from envpin.environments.host import host_resolution
from envpin.index.client import Index
from envpin.index.listing import RemoteFile
from envpin.model.lock import Lock, Package, Remedy
from envpin.model.names import name_of
from envpin.model.requirement import parse
from envpin.resolver.nearest import ReleaseReader, nearest
from envpin.resolver.problem import Problem
from envpin.resolver.project import NEWEST, Project
from envpin.search.adjustment import Adjustment


class Candidate(NamedTuple):
    version: Version
    day: str  # empty if the index does not say
    file: RemoteFile


class Releases:
    """As one lock's target and pins allow them."""

    def __init__(self, index: Index, lock: Lock, remedies: Sequence[Remedy]) -> None:
        """`remedies` are those that were there before the search, and so count as pins."""
        self._index, self._reader = index, ReleaseReader(index)
        self._resolution = host_resolution(lock)
        options = lock.request.options
        replaced = set(map(name_of, options.add or ()))
        replaced |= {name_of(r.requirement) for r in options.remedies or () if r.kind == "replace"}
        pins = [text for package in self._resolution.packages for text in package.asked]
        pins += [text for text in lock.request.constraints if name_of(text) not in replaced]
        pins += [each.requirement for each in remedies if each.kind in ("cap", "add")]
        self._pins = [pin for pin in map(parse, pins) if pin.applies(self._resolution.target)]
        self._projects: dict[str, Project] = {}

    def project(self, name: str) -> Project:
        if name not in self._projects:
            self._projects[name] = Project(name, Problem(self._resolution.target, ()), self._index)
        return self._projects[name]

    def of(self, adjustment: Adjustment, *, may_compile: bool = False) -> list[Candidate]:
        """Oldest first: final releases that it may choose, needing no compiler if possible."""
        locked = adjustment.subject(self._resolution)
        if locked and locked.origin:
            return []
        project = self.project(adjustment.name)
        allowed = project.ordinary
        for pin in self._pins if adjustment.kind in ("cap", "add") else ():
            if pin.name == adjustment.name:
                allowed &= project.matching(pin.specifier)
        usable = list(project.usable(allowed))[::-1]
        quick = [at for at in usable if may_compile or not project.needs_compiler(at, NEWEST)]
        offers = ((at, project.offer(at).files) for at in quick or usable)
        return [
            Candidate(Version(project.versions[at]), project.days[at], files[0])
            for at, files in offers
        ]

    def between(
        self, adjustment: Adjustment, ends: Sequence[Package], *, may_compile: bool
    ) -> list[Version]:
        low, high = sorted(Version(package.version) for package in ends)
        versions = (each.version for each in self.of(adjustment, may_compile=may_compile))
        return [version for version in versions if low < version < high]

    def with_name(
        self, adjustment: Adjustment, cause: Cause, start: Version | None
    ) -> Iterator[Adjustment]:
        """The nearest releases on either side of `start`, or else the newest, that have a name.

        Their files show it, at the cost of a few requests and no trial.
        """
        candidates = self.of(adjustment)
        older = [each for each in candidates if start is None or each.version < start][::-1]
        newer = [each for each in candidates if start is not None and each.version > start]

        def holds(each: Candidate) -> bool:
            return has_name(self._reader.exports(adjustment.name, each.file), cause)

        for side in (older, newer):
            if (at := nearest(side, holds)) is not None and (at or start):
                yield pinned(adjustment, side[at], side[at - 1] if at else None)

    def surely_lacks(self, package: Package, dotted: str) -> bool:
        project = self.project(package.name)
        at = None if package.origin else project.position_of(package.version)
        files = () if at is None else project.offer(at).files
        return bool(files and self._reader.exports(package.name, files[0]).has(dotted) is False)


def pinned(
    adjustment: Adjustment, release: Candidate, likely_bad: Candidate | None = None
) -> Adjustment:
    bad = str(likely_bad.version) if likely_bad else ""
    kind, name, package = adjustment.kind, adjustment.name, adjustment.package
    return Adjustment(kind, name, f"=={release.version}", package, bad)


def newest_on(day: str, releases: Sequence[Candidate]) -> Candidate:
    """The newest release on that day, else the oldest."""
    return next((each for each in reversed(releases) if each.day <= day), releases[0])


def risk(one: Version, other: Version) -> float:
    """How likely the step between two neighbouring releases is to break something."""
    if one.major != other.major:
        return 12
    return 2 if one.minor != other.minor else 0.1


def halfway(risks: Sequence[float]) -> int:
    """Of the points between these steps, the one that halves the risk. It needs two steps."""
    return min(range(len(risks) - 1), key=lambda at: abs(sum(risks[: at + 1]) - sum(risks) / 2))
