"""For a package that is under suspicion, the releases to try in its place, the likeliest first."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from typing import TypeVar

from packaging.version import Version

from envpin.doctor.causes import Cause
from envpin.model.lock import Package, Resolution
from envpin.model.requirement import admits, parse
from envpin.search.adjustment import Adjustment
from envpin.search.clues import Clues
from envpin.search.freedom import Freedom
from envpin.search.releases import Candidate, Releases, newest_on, pinned

T = TypeVar("T")

YEAR = timedelta(days=365)
_FEW_LEAPS = 2
_BUILD_TOOLS = ("cython", "numpy", "setuptools", "wheel")
_LEFT_BEHIND = timedelta(days=120)


def in_turns(*streams: Iterator[T]) -> Iterator[T]:
    """Each gets its best try before any gets a second."""
    waiting = deque(streams)
    while waiting:
        for each in islice(stream := waiting.popleft(), 1):
            yield each
            waiting.append(stream)


@dataclass(frozen=True)
class Moves:
    clues: Clues
    resolution: Resolution
    releases: Releases
    freedom: Freedom

    def of_suspects(self, names: Sequence[str], named: Sequence[str]) -> Iterator[Adjustment]:
        """Those that are `named` by the error get more tries than the rest."""
        packages = filter(None, map(self.resolution.package, dict.fromkeys((*named, *names))))
        return in_turns(*(self._either_way(each, is_named=each.name in named) for each in packages))

    def _either_way(self, package: Package, *, is_named: bool) -> Iterator[Adjustment]:
        yield from self.catching_up(package)
        newer = self.newer(package) if is_named or package.asked else iter(())
        yield from in_turns(self.older(package, is_named=is_named), newer)

    def catching_up(self, package: Package) -> Iterator[Adjustment]:
        """To the day of a much younger package in the failure, whose changes it cannot know."""
        involved = map(self.resolution.package, (*self.clues.named, *self.clues.frames))
        others = [each for each in involved if each and each is not package]
        others += [each for each in self.resolution.packages if package.name in each.via]
        if not package.released:
            return
        days = [p.released for p in others if p.released]
        if later := [day for day in days if day > package.released + _LEFT_BEHIND]:
            yield from self.on_days(package, [later[0]], newer_only=True)

    def newer(self, package: Package) -> Iterator[Adjustment]:
        if package.released:
            days = [package.released + YEAR * years for years in (1, 3)]
            yield from self.on_days(package, days, newer_only=True)

    def on_days(
        self, package: Package, days: Sequence[date], *, newer_only: bool = False
    ) -> Iterator[Adjustment]:
        mover, locked = self._mover(package), Version(package.version)
        releases = self.releases.of(mover)
        releases = [r for r in releases if r.version > locked or not newer_only]
        for release in dict.fromkeys(newest_on(str(day), releases) for day in days if releases):
            if release.version != locked:
                yield pinned(mover, release)

    def older(self, package: Package, *, is_named: bool = True) -> Iterator[Adjustment]:
        mover, locked = self._mover(package), Version(package.version)
        older = [release for release in self.releases.of(mover) if release.version < locked]
        if not is_named:  # with so little against it, a bug-fix release is not worth a trial
            older = [each for each in older if each.version.release[:2] != locked.release[:2]]
        if not older:
            return
        days = [day] if (day := self._good_day(package)) else []
        if is_named and package.released:
            days += [str(package.released - YEAR * years) for years in (1, 3)]
        elif is_named:
            yield pinned(mover, older[len(older) // 2])
        fitting = self._fitting(package, older)
        pools = [pool for pool in ((fitting, older) if is_named else (fitting,)) if pool]
        for release in dict.fromkeys(newest_on(day, pool) for day in days for pool in pools):
            yield pinned(mover, release)

    def with_name(self, package: Package, cause: Cause) -> Iterator[Adjustment]:
        return self.releases.with_name(self._mover(package), cause, Version(package.version))

    def dependencies_that_leapt(self) -> list[str]:
        """What the raising package calls leaves no frame if it is compiled, or has returned."""
        raiser = self.resolution.package(next(iter(self.clues.frames), ""))
        if not (raiser and raiser.released):
            return []
        leapt = []
        for package in self.resolution.packages:
            if raiser.name in package.via and (releases := self.releases.of(self._mover(package))):
                then = newest_on(str(raiser.released), releases).version
                leapt += [package.name] if Version(package.version).major > then.major else []
        return leapt if len(leapt) <= _FEW_LEAPS else []  # among more, dates find it sooner

    def of_build(self, sdist: Package) -> Iterator[Adjustment]:
        tools = {tool.name: tool for tool in sdist.build}
        names = dict.fromkeys((*self.clues.named, *self.clues.frames, *_BUILD_TOOLS, *tools))
        others = (self._other_tools(tools[name], sdist) for name in names if name in tools)
        return in_turns(*others, self.with_wheels(sdist))

    def with_wheels(self, sdist: Package, *, or_older: bool = True) -> Iterator[Adjustment]:
        """The nearest releases that need no build, or else the one before."""
        mover, locked = self._mover(sdist), Version(sdist.version)
        releases = self.releases.of(mover)
        wheels = [release for release in releases if release.file.name.endswith(".whl")]
        newer = [release for release in wheels if release.version > locked]
        pool = wheels or (releases if or_older else [])
        older = [release for release in pool if release.version < locked]
        yield from (pinned(mover, release) for release in (*older[-1:], *newer[:1]))

    def _other_tools(self, tool: Package, sdist: Package) -> Iterator[Adjustment]:
        """Tools come from the sdist's own day, so they may be too old as well as too new."""
        locked = self.resolution.package(tool.name)
        if locked and locked.version == tool.version:
            yield from self.older(locked)
        mover = Adjustment("build", tool.name, "", sdist.name)
        if (releases := self.releases.of(mover)) and tool.released:
            days = [str(tool.released + YEAR * years) for years in (2, -2, 100)]
            for release in dict.fromkeys(newest_on(day, releases) for day in days):
                if release.version != Version(tool.version):
                    yield pinned(mover, release)

    def _mover(self, package: Package) -> Adjustment:
        return self.freedom.mover(package.name, self.resolution)

    def _fitting(self, package: Package, releases: Sequence[Candidate]) -> list[Candidate]:
        """Those that the other locked packages accept."""
        needs = [parse(text) for other in self.resolution.packages for text in other.requires]
        ranges = [need.specifier for need in needs if need.name == package.name]
        return [r for r in releases if all(admits(each, str(r.version)) for each in ranges)]

    def _good_day(self, suspect: Package) -> str:
        """When the code that uses it was released, and so presumably worked."""
        others = {p.name: p for p in self.resolution.packages if p is not suspect}
        callers = (self.clues.sdist, *self.clues.frames)
        pins = [name for name, p in others.items() if any(parse(a).is_capped for a in p.asked)]
        for names in (callers, suspect.via, pins):
            days = [day for name in names if name in others and (day := others[name].released)]
            if days and min(days) < (suspect.released or date.min):
                return str(min(days))
        return ""
