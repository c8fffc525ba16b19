"""One experiment: a lock, the changes that made it, and how the test ended."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from envpin.environments.host import host_resolution, resolution_digest
from envpin.failures.failure import Failure
from envpin.index.listing import is_compiled
from envpin.model.change import Change, Changes
from envpin.model.lock import Package, Resolution, StoredLock

_SHOWN = 10  # changes, in the name of a trial


@dataclass(frozen=True)
class Trial:
    stored: StoredLock
    changes: Changes = ()
    failure: Failure | None = None
    part: int = 0  # which of the lock's Pythons it is about: the one that failed, else the first
    title: str = "the lock as it is"  # while it has no changes

    def __str__(self) -> str:
        parts = list(map(str, self.changes))
        more = f" and {len(parts) - _SHOWN} more" if len(parts) > _SHOWN else ""
        return ", ".join(parts[:_SHOWN]) + more or self.title

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def verdict(self) -> str:
        if not self.failure:
            return "passed"
        what = f"{self.failure.sdist} did not build" if self.failure.sdist else "failed"
        where = f" on Python {self.python}" if self.stored.lock.pythons[1:] else ""
        return f"{what}{where} ({self.failure.error})"

    @property
    def python(self) -> str:
        return self.stored.lock.pythons[self.part]

    @cached_property
    def resolution(self) -> Resolution:
        return host_resolution(self.stored.lock.for_python(self.python))

    @cached_property
    def digest(self) -> tuple[str, ...]:
        """The same for two trials that install the same on this machine."""
        parts = map(self.stored.lock.for_python, self.stored.lock.pythons)
        return tuple(resolution_digest(host_resolution(part)) for part in parts)

    @property
    def day(self) -> str:
        """The lock's date; for a lock with none, the day of its newest release."""
        as_of = self.stored.lock.request.as_of
        return self.newest_day if as_of == "now" else as_of

    @property
    def newest_day(self) -> str:
        """Empty if the index gives no dates."""
        return max((str(p.released) for p in self.resolution.packages if p.released), default="")

    def ended_as(self, other: Trial) -> Trial:
        return replace(self.beside(other), failure=other.failure)

    def beside(self, other: Trial | None) -> Trial:
        """Return this trial as seen from the Python on which `other` failed."""
        part = other.part if other and other.part < len(self.stored.lock.pythons) else 0
        return self if part == self.part else replace(self, part=part)

    def release(self, change: Change) -> Package | None:
        """Return the release that this lock has in the slot of a change."""
        if not change.chooses_release:
            return None
        if not change.package:
            return self.resolution.package(change.name)
        return next((p for p in self.tools(change.package) if p.name == change.name), None)

    def tools(self, built: str) -> tuple[Package, ...]:
        """Return what a package is built with. One that is not locked is the project's own."""
        sdist = self.resolution.package(built)
        return sdist.build if sdist else self.resolution.project_build

    def lost_wheels(self, before: Trial) -> list[Package]:
        """Return what has to be compiled here, and did not `before`."""
        compiled = {package.name for package in before.resolution.packages if package.compiles}
        # Reading an sdist may miss an extension, which its earlier wheel gives away.
        wheels = (each for each in before.resolution.packages if not each.from_source)
        binary = {each.name for each in wheels if is_compiled(each.files[0].name)}
        return [
            each
            for each in self.resolution.packages
            if each.name not in compiled
            if each.compiles or (each.from_source and each.name in binary)
        ]

    def verdict_on(self, bad: Trial) -> bool | None:
        """Return whether this passed, or None if a build failed that `bad` has no trouble with."""
        sdist = self.failure.sdist if self.failure else ""
        return None if sdist and bad.failure and sdist != bad.failure.sdist else self.passed
