"""Searches one project's releases, for any Python, for those that have the names in use."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from envpin.distributions.exports import Exports
from envpin.index.listing import RemoteFile
from envpin.model.spec import Use
from envpin.model.target import PYTHONS
from envpin.resolver.nearest import ReleaseReader, nearest, samples
from envpin.resolver.problem import Source
from envpin.resolver.project import Project, python_fits
from envpin.resolver.tags import wheel_rank
from envpin.resolver.versions import descending

_LARGEST_SDIST_BYTES = 20 * 1024 * 1024


class History:
    """Releases are known by their positions in the project's listing."""

    def __init__(self, project: Project, source: Source, reader: ReleaseReader) -> None:
        self.project, self._source, self._reader = project, source, reader
        self.positions = sorted(descending(project.ordinary or project.everything))

    def file(self, position: int) -> RemoteFile | None:
        """Any wheel shows more than an sdist, and costs less to read."""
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
        """The uses that a release surely fails, each with the name that it lacks."""
        exports = self.exports(position)
        exports.expect_names(use.name for use in uses)
        return {use: part for use in uses if (part := exports.missing_part(use.name, use.modules))}

    def python_for(self, position: int) -> str:
        """If the target's Python has no wheel of this release, the nearest that has."""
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
        """The newest release up to that day, else the first."""
        early = self.project.until(day)
        return max((at for at in self.positions if early >> at & 1), default=self.positions[0])

    def nearest(
        self, start: int, holds: Callable[[int], bool], *, insists: bool = False
    ) -> int | None:
        """A later release that `holds`, else an earlier one. `insists` looks again, closely."""
        found = self._nearest(start, holds, closely=False)
        return self._nearest(start, holds, closely=True) if found is None and insists else found

    def _nearest(self, start: int, holds: Callable[[int], bool], *, closely: bool) -> int | None:
        for side in self._sides(start):
            looks = self._looks(side, closely)
            for look in looks[2:] if looks and not holds(side[looks[0]]) else ():
                self._source.soon(partial(holds, side[look]))
            if (found := nearest(side, holds, looks)) is not None:
                return side[found]
        return None

    def nearest_with(self, start: int, missing: dict[Use, str]) -> int | None:
        """The nearest release that has the missing names, or else the most of them."""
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
        """Whether a release has more of the `missing` than it lacks of the other `uses`."""
        lost = self.missing(position, uses).keys() - missing.keys()
        return _weight(self._gained(missing, position)) > _weight(lost)

    def _gained(self, missing: dict[Use, str], position: int) -> set[Use]:
        exports, lacking = self.exports(position), self.missing(position, missing)
        found = {use for use, name in missing.items() if exports.has(name, wholly=True)}
        return found - lacking.keys()

    def _sides(self, start: int) -> tuple[list[int], list[int]]:
        """The later and the earlier releases, each nearest first."""
        later = [at for at in self.positions if at > start]
        return later, [at for at in reversed(self.positions) if at < start]

    def _looks(self, side: Sequence[int], closely: bool = False) -> list[int]:
        """Spread over the series, since names seldom change within one."""
        series = [self.project.versions[at].split(".")[:2] for at in side]
        firsts = [at for at in range(len(side)) if not at or series[at] != series[at - 1]]
        spread = partial(samples, closely=closely)
        if len(firsts) <= len(spread(len(side))):
            return sorted({*spread(len(side)), *(firsts if closely else ())})
        return sorted({len(side) - 1, *(firsts[at] for at in spread(len(firsts)))})


def _weight(uses: Collection[Use]) -> tuple[int, int]:
    return sum(use.is_certain for use in uses), len(uses)
