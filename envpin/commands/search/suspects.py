"""From a failure to the changes that may mend it, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import zip_longest

from packaging.version import Version

from envpin.commands.doctor.diagnosis import diagnose
from envpin.commands.search.change import Change, Changes, Kind
from envpin.commands.search.clues import Clues
from envpin.commands.search.providers import provider_of
from envpin.commands.search.releases import Release, Releases, last_that
from envpin.knowledge.rules.book import RuleBook
from envpin.model.lock import Package, Resolution
from envpin.model.requirement import admits, parse

YEAR = timedelta(days=365)
_FEW_LEAPS = 2
_BUILD_TOOLS = ("cython", "numpy", "setuptools", "wheel")


@dataclass(frozen=True)
class Suspects:
    clues: Clues
    resolution: Resolution
    releases: Releases
    rules: RuleBook

    def ideas(self) -> Iterator[Changes]:
        yield from self._diagnosed()
        yield from self.additions()
        # Every suspect gets its best try before any gets a second.
        for changes in zip_longest(*self._moves()):
            yield from ((change,) for change in changes if change)

    def additions(self) -> Iterator[Changes]:
        clues = self.clues
        name = "" if clues.symbol or clues.owner else provider_of(clues.module)
        if not name or name == clues.sdist:
            return
        change = Change("build", name, "", clues.sdist) if clues.sdist else Change("add", name)
        if change.subject(self.resolution):
            return
        if locked := self.resolution.package(name):
            yield (change.limited(f"=={locked.version}"),)  # build with what it will run with
        releases = self.releases.of(change)
        at = last_that(lambda release: self._has_what_is_missing(name, release), releases)
        if at is not None and at < len(releases) - 1:
            yield (_pinned(change, releases[at], releases[at + 1]),)
        if releases:
            yield (change,)

    def _diagnosed(self) -> Iterator[Changes]:
        sdist = self.clues.sdist
        for found in diagnose(self.clues.log, self.resolution.versions, self.rules).diagnoses:
            wanted: dict[Kind, Sequence[str]] = {"cap": found.cap, "add": found.add}
            wanted["build"] = (*found.build, *found.build_cap) if sdist else ()
            if changes := tuple(
                Change(kind, each.name, each.specifier, sdist if kind == "build" else "")
                for kind, texts in wanted.items()
                for each in map(parse, texts)
            ):
                yield changes

    def _moves(self) -> Iterator[Iterator[Change]]:
        """For each suspect, the releases to try in its place."""
        clues, packages = self.clues, self.resolution.packages
        # A provider that is locked, and yet lacks its module, is of the wrong release.
        named = [*clues.named, *([provider_of(clues.module)] if not clues.symbol else [])]
        if sdist := self.resolution.package(clues.sdist):
            tools = {tool.name: tool for tool in sdist.build}
            for name in dict.fromkeys((*named, *clues.frames, *_BUILD_TOOLS, *tools)):
                if name in tools:
                    yield self._other_tools(tools[name], sdist)
            yield self._with_wheels(sdist)
            return
        # An unpinned requirement may have handed over what broke, and so left no frame.
        others = [*clues.frames, *(package.name for package in packages if package.asked)]
        for name in dict.fromkeys((*named, *others, *self._dependencies_that_leapt())):
            if package := self.resolution.package(name):
                yield self._older(Change("cap", name), package, is_named=name in named)

    def _dependencies_that_leapt(self) -> Iterator[str]:
        """What the raising package calls leaves no frame if it is compiled, or has returned."""
        raiser = self.resolution.package(next(iter(self.clues.frames), ""))
        if not (raiser and raiser.released):
            return
        leapt = []
        for package in self.resolution.packages:
            releases = raiser.name in package.via and self.releases.of(Change("cap", package.name))
            if releases:
                then = releases[_on(str(raiser.released), releases)].version
                leapt += [package.name] if Version(package.version).major > then.major else []
        if len(leapt) <= _FEW_LEAPS:  # among more, dates find the culprit sooner
            yield from leapt

    def _older(self, change: Change, package: Package, *, is_named: bool) -> Iterator[Change]:
        locked = Version(package.version)
        releases = self.releases.of(change)
        older = [release for release in releases if release.version < locked]
        if not is_named:  # with so little against it, a bug-fix release is not worth a trial
            older = [each for each in older if each.version.release[:2] != locked.release[:2]]
        if not older:
            return
        needs = [parse(text) for other in self.resolution.packages for text in other.requires]
        floors = [need.specifier for need in needs if need.name == package.name]
        fitting = [r for r in older if all(admits(floor, str(r.version)) for floor in floors)]
        day = self._good_day(package)
        if is_named and self.clues.module and self.clues.owner in ("", package.name):
            yield from self._last_with_it(change, releases, len(older), day)
        days = [day] if day else []
        if is_named and package.released:
            days += [str(package.released - YEAR * years) for years in (1, 3)]
        elif is_named:
            yield _pinned(change, older[len(older) // 2])
        for each in days:
            pools = (fitting, older) if is_named else (fitting,)
            for release in dict.fromkeys(pool[_on(each, pool)] for pool in pools if pool):
                yield _pinned(change, release)

    def _last_with_it(
        self, change: Change, releases: Sequence[Release], older: int, day: str
    ) -> Iterator[Change]:
        """The wheels show when a name went, at the cost of a few requests and no trial."""
        so_far = releases[: older + 1]
        guess = _on(day, so_far) if day else None
        at = last_that(lambda each: self._has_what_is_missing(change.name, each), so_far, guess)
        if at is not None and at < len(so_far) - 1:
            yield _pinned(change, so_far[at], so_far[at + 1])

    def _has_what_is_missing(self, name: str, release: Release) -> bool:
        return self.releases.has(name, release, self.clues.module, self.clues.symbol)

    def _good_day(self, suspect: Package) -> str:
        """When the code that uses it was released, and so presumably worked."""
        others = {p.name: p for p in self.resolution.packages if p is not suspect}
        callers = (self.clues.sdist, *self.clues.frames)
        pinned = [name for name, p in others.items() if any(parse(a).is_capped for a in p.asked)]
        for names in (callers, suspect.via, pinned):
            days = [day for name in names if name in others and (day := others[name].released)]
            if days and min(days) < (suspect.released or date.min):
                return str(min(days))
        return ""

    def _other_tools(self, tool: Package, sdist: Package) -> Iterator[Change]:
        """Tools come from the sdist's own day, so they may be too old as well as too new."""
        is_shared = self.resolution.versions.get(tool.name) == tool.version
        if is_shared and (locked := self.resolution.package(tool.name)):
            yield from self._older(Change("cap", tool.name), locked, is_named=True)
        change = Change("build", tool.name, "", sdist.name)
        if (releases := self.releases.of(change)) and tool.released:
            days = [str(tool.released + YEAR * years) for years in (2, -2, 100)]
            for release in dict.fromkeys(releases[_on(day, releases)] for day in days):
                if release.version != Version(tool.version):
                    yield _pinned(change, release)

    def _with_wheels(self, sdist: Package) -> Iterator[Change]:
        """The nearest releases that need no build, or else the one before."""
        change, locked = Change("cap", sdist.name), Version(sdist.version)
        releases = self.releases.of(change)
        wheels = [release for release in releases if release.file.name.endswith(".whl")]
        newer = [release for release in wheels if release.version > locked]
        older = [release for release in wheels or releases if release.version < locked]
        yield from (_pinned(change, release) for release in (*older[-1:], *newer[:1]))


def _on(day: str, releases: Sequence[Release]) -> int:
    """The position of the newest release on that day, else of the oldest."""
    return max((at for at, release in enumerate(releases) if release.day <= day), default=0)


def _pinned(change: Change, release: Release, likely_bad: Release | None = None) -> Change:
    bad = str(likely_bad.version) if likely_bad else ""
    return replace(change, specifier=f"=={release.version}", likely_bad=bad)
