"""Finds a project's nearest release that has certain names, looking inside as few as it can."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from envpin.distributions.exports import Exports
from envpin.index.listing import RemoteFile
from envpin.model.pythons import PYTHONS
from envpin.model.requirement import admits
from envpin.model.spec import Use
from envpin.releases.bisection import bisect
from envpin.releases.reader import ReleaseReader
from envpin.resolver.problem import Source
from envpin.resolver.project import Project, python_fits
from envpin.resolver.tags import wheel_rank
from envpin.resolver.versions import descending

_LARGEST_SDIST_BYTES = 20 * 1024 * 1024
_NEIGHBOURS = 2
_SPREAD, _CLOSE_SPREAD = 8, 24
_GONE = re.compile(r"(?:has been|have been|was|were|is) removed|no longer|expired", re.IGNORECASE)
_REACH = 300  # characters from a name to the message about it


class Boundary(NamedTuple):
    """The nearest release of which something holds, and the one before it, if that was searched."""

    found: int
    before: int | None


class History:
    """One project's releases, each known by its position in the listing."""

    def __init__(self, project: Project, source: Source, reader: ReleaseReader) -> None:
        self.project, self._source, self._reader = project, source, reader
        self.positions = sorted(descending(project.ordinary or project.everything))

    def file(self, position: int) -> RemoteFile | None:
        """Return the file to read. Any wheel shows more than an sdist, and costs less."""
        files = [*self.project.offer(position).files, *self.project.listing.files(position)]
        wheels = [file for file in files if file.name.endswith(".whl")]
        wheels.sort(key=lambda file: "linux" not in file.name and "-any." not in file.name)
        small = (file for file in files if file.size <= _LARGEST_SDIST_BYTES)
        return wheels[0] if wheels else next(small, None)

    def exports(self, position: int) -> Exports:
        if file := self.file(position):
            python2 = self.project.target.minor == "2.7"
            return self._reader.exports(self.project.name, file, python2=python2)
        return Exports((), lambda _: None, is_complete=False)

    def missing(self, position: int, uses: Collection[Use]) -> dict[Use, str]:
        """Return the uses that a release surely fails, each with the name that it lacks."""
        exports = self.exports(position)
        exports.expect_names(use.name for use in uses)
        return {use: part for use in uses if (part := exports.missing_part(use.name, use.modules))}

    def python_for(self, position: int) -> str:
        """Return the nearest Python with a wheel of this release, if the target's has none."""
        offer, target = self.project.offer(position), self.project.target
        if offer.files and not offer.is_sdist:
            return ""
        wheels = [f for f in self.project.listing.files(position) if f.name.endswith(".whl")]
        others = (replace(target, python=python) for python in PYTHONS)
        served = [
            other
            for other in others
            for wheel in wheels
            if wheel_rank(wheel.name, other)
            and python_fits(wheel.requires_python, other.full_python)
        ]
        served.sort(key=lambda other: abs(other.python_released - target.python_released))
        return served[0].python if served else ""

    def on(self, day: str) -> int:
        """Return the newest release up to that day, else the first."""
        early = self.project.until(day)
        return max((at for at in self.positions if early >> at & 1), default=self.positions[0])

    def test_for(self, dotted: str, member: str, is_module: bool) -> Callable[[int], bool]:
        """Return a test of whether a release has a name, or else that name's `member`."""
        if member:
            return lambda position: self.exports(position).declares(dotted, member)
        return partial(self._has, dotted=dotted, is_module=is_module)

    def _has(self, position: int, dotted: str, *, is_module: bool) -> bool:
        """Return whether a release has a name, even where its exports leave doubt."""
        exports = self.exports(position)
        if is_module and exports.missing_part(dotted, dotted.count(".") + 1):
            return False  # `import` needs a module, and an attribute of that name will not do
        if (answer := exports.has(dotted, wholly=True)) is not None:
            return answer
        # A deprecated name often lives on as a string that `__getattr__` looks for.
        # So does a removed one, but then the message beside it says that it has gone.
        module, _, name = dotted.rpartition(".")
        source = exports.source_of(module) or ""
        mentions = [match.end() for match in re.finditer(f"['\"]{re.escape(name)}['\"]", source)]
        return bool(mentions) and not any(_GONE.search(source, at, at + _REACH) for at in mentions)

    def boundary(
        self, side: Sequence[int], holds: Callable[[int], bool], *, closely: bool = False
    ) -> Boundary | None:
        """Return the first release of `side` that `holds`. Give them nearest first."""
        looks, miss = self._looks(side, closely), -1
        for look in looks[2:] if looks and not holds(side[looks[0]]) else ():
            self._source.soon(partial(holds, side[look]))
        for hit in looks:
            if holds(side[hit]):
                miss, hit = bisect(range(miss, hit + 1), lambda at: not holds(side[at]))
                return Boundary(side[hit], side[miss] if hit else None)
            miss = hit
        return None

    def around(self, version: str, holds: Callable[[int], bool]) -> Iterator[Boundary]:
        """Yield the nearest older release that `holds`, and then the nearest newer one.

        With no version, all releases are older.
        """
        versions = self.project.versions
        for specifier, step in (
            ((f"<{version}", -1), (f">{version}", 1)) if version else (("", -1),)
        ):
            side = [at for at in self.positions[::step] if admits(specifier, versions[at])]
            if found := self.boundary(side, holds):
                yield found

    def nearest(
        self, start: int, holds: Callable[[int], bool], *, insists: bool = False
    ) -> int | None:
        """Return a later release that `holds`, else an earlier one. `insists` looks closer too."""
        for closely in (False, True) if insists else (False,):
            for side in self._sides(start):
                if boundary := self.boundary(side, holds, closely=closely):
                    return boundary.found
        return None

    def nearest_with(self, start: int, missing: dict[Use, str]) -> int | None:
        """Return the nearest release that has the missing names, or else the most of them."""
        gained = partial(self._gained, missing)
        # If the program cannot start without it, a short-lived name is worth a closer look.
        insists = any(use.is_certain for use in missing)
        found = self.nearest(start, lambda at: len(gained(at)) == len(missing), insists=insists)
        if found is None:
            looked = [side[look] for side in self._sides(start) for look in self._looks(side)]
            most = max(map(gained, looked), key=_weight, default=set())
            found = self.nearest(start, lambda at: gained(at) >= most) if most else None
        return found

    def is_better(self, position: int, missing: dict[Use, str], uses: Collection[Use]) -> bool:
        """Return whether a release has more of the `missing` than it lacks of the other `uses`."""
        lost = self.missing(position, uses).keys() - missing.keys()
        return _weight(self._gained(missing, position)) > _weight(lost)

    def _gained(self, missing: dict[Use, str], position: int) -> set[Use]:
        exports, lacking = self.exports(position), self.missing(position, missing)
        found = {use for use, name in missing.items() if exports.has(name, wholly=True)}
        return found - lacking.keys()

    def _sides(self, start: int) -> tuple[list[int], list[int]]:
        """Return the later and the earlier releases, each nearest first."""
        later = [at for at in self.positions if at > start]
        return later, [at for at in reversed(self.positions) if at < start]

    def _looks(self, side: Sequence[int], closely: bool = False) -> list[int]:
        """Return where to look first: across the series, as names seldom change within one."""
        series = [self.project.versions[at].split(".")[:2] for at in side]
        firsts = [at for at in range(len(side)) if not at or series[at] != series[at - 1]]
        spread = partial(_samples, closely=closely)
        if len(firsts) <= len(spread(len(side))):
            return sorted({*spread(len(side)), *(firsts if closely else ())})
        return sorted({len(side) - 1, *(firsts[at] for at in spread(len(firsts)))})


def _samples(count: int, *, closely: bool) -> list[int]:
    """Return the nearest of `count` positions, and then an even spread up to the farthest.

    A name lives in one unbroken run of releases, which doubling strides would often jump over.
    """
    steps = _CLOSE_SPREAD if closely else _SPREAD
    spread = (count * step // steps - 1 for step in range(1, steps + 1))
    return sorted({at for at in (*range(_NEIGHBOURS), *spread) if 0 <= at < count})


def _weight(uses: Collection[Use]) -> tuple[int, int]:
    return sum(use.is_certain for use in uses), len(uses)
