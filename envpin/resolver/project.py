"""One project's releases as a target sees them, with the reason for each that it cannot use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envpin.distributions.lenient import mend_specifier
from envpin.index.listing import Listing, RemoteFile, is_compiled, mask_of, pooled
from envpin.knowledge.cuda import device_label, other_maker
from envpin.model.errors import BadArchive
from envpin.model.requirement import parse
from envpin.model.rule import Effect, Substitute
from envpin.model.target import Target
from envpin.resolver.problem import Problem, Source
from envpin.resolver.tags import wheel_rank
from envpin.resolver.versions import clause_mask, descending, span, version_of

NOW = "now"  # an era that sorts after every YYYY-MM-DD: pip's choice
NEWEST = "9999-12-31"  # the newest release, under the preferences that every date has
_LATE_YEARS = 2
_MOST_PATCHES = 12  # in a longer series, such as JAX's 0.4, each release may break things
_STRIDE = 12
_INSPECTED_SDIST_BYTES = 3 * 1024 * 1024


class Offer(NamedTuple):
    """How the target would get a release, or why it cannot."""

    files: tuple[RemoteFile, ...] = ()  # wheels, best first, or one sdist
    refusal: str = ""
    substitute: Substitute | None = None

    @property
    def is_sdist(self) -> bool:
        return bool(self.files) and not self.files[0].name.endswith(".whl")

    @property
    def is_compiled(self) -> bool:
        return bool(self.files) and is_compiled(self.files[0].name)


@cache
def python_fits(requires_python: str, python: str) -> bool:
    """Tell whether a Python meets a requirement. Like pip, ignore one that cannot be read."""
    try:
        return SpecifierSet(requires_python).contains(python, prereleases=True)
    except ValueError:
        return SpecifierSet(mend_specifier(requires_python) or "").contains(python)


class Project:
    def __init__(self, name: str, problem: Problem, source: Source, *, plain: bool = False) -> None:
        self.name, self._problem, self._source = name, problem, source
        self.is_direct = name in problem.direct
        self._masks: dict[str, int] = {}
        self._offers: dict[int, Offer] = {}
        self._until: dict[str, int] = {}
        self._stand_ins: dict[str, tuple[Substitute, Project, int]] = {}
        self.avoided: list[tuple[int, Effect]] = []
        self.other_indexes: list[Substitute] = []
        if self.is_direct:
            version = str(version_of(problem.direct[name].version))
            self.listing = Listing([version], [""], packed=[()])
            self._offers[0] = Offer()
        else:
            self.listing = source.listing(name)
        if problem.rules and not (plain or self.is_direct):
            for substitute in problem.rules.substitutes(name, problem.target):
                self._admit(substitute)
            avoided = problem.rules.avoided(name, problem.target)
            self.avoided = [(self.matching(specifier), effect) for specifier, effect in avoided]
        self.versions = self.listing.versions
        self.days = self.listing.days
        self.everything = span(0, len(self.versions))
        self.ordinary = self.everything & ~self.listing.prereleases & ~self.listing.yanked

    def _admit(self, substitute: Substitute) -> None:
        if substitute.index:
            other = self._source.listing(self.name, substitute.index)
            extra = other.only(_matching(other, substitute.specifier))
            self.other_indexes.append(substitute)
        else:
            stand_in = Project(substitute.name, self._problem, self._source, plain=True)
            mask = stand_in.matching(substitute.specifier)
            for at in descending(mask):
                self._stand_ins[stand_in.versions[at]] = (substitute, stand_in, at)
            extra = stand_in.listing.only(mask)
            extra = extra._replace(packed=[()] * len(extra.versions))
        self.listing = pooled([self.listing, extra])

    @property
    def target(self) -> Target:
        return self._problem.target

    @cached_property
    def series(self) -> list[object]:
        """Return a key for each release, which the patches of one short series share."""
        names = [tuple(version.split(".")[:2]) for version in self.versions]
        sizes = Counter(names)
        return [name if sizes[name] <= _MOST_PATCHES else at for at, name in enumerate(names)]

    def matching(self, specifier: str) -> int:
        if specifier not in self._masks:
            mask = span(0, len(self.listing.versions))
            if "," in specifier:
                for clause in specifier.split(","):
                    mask &= self.matching(clause)
            elif specifier:
                mask = _matching(self.listing, specifier)
            self._masks[specifier] = mask
        return self._masks[specifier]

    def position_of(self, version: str) -> int | None:
        matches = descending(self.matching(f"=={version}"))
        return next(
            (at for at in matches if version_of(self.versions[at]) == version_of(version)), None
        )

    def until(self, era: str) -> int:
        """Return the releases up to that day. An undated one belongs to every era."""
        if era not in self._until:
            self._until[era] = mask_of(day <= era for day in self.days)
        return self._until[era]

    def offer(self, position: int) -> Offer:
        if position not in self._offers:
            substitute, stand_in, at = self._stand_ins.get(self.versions[position], (None, None, 0))
            if stand_in and not stand_in.offer(at).refusal:
                self._offers[position] = Offer(substitute=substitute)
            else:
                self._offers[position] = self._own_offer(position)
        return self._offers[position]

    def usable(self, mask: int) -> Iterator[int]:
        """Yield the releases that the target can use, newest first."""
        return (at for at in descending(mask) if not self.offer(at).refusal)

    def any_usable(self, mask: int) -> bool:
        """Tell whether any release can be used.

        The date's own is asked first, since it is unpacked anyway. Then a few at intervals,
        since releases that need a later Python come in long runs.
        """
        day = self._problem.dating.day
        if day and next(self.usable(mask & self.until(day.isoformat())), None) is not None:
            return True
        positions = list(descending(mask))
        return any(not self.offer(at).refusal for at in positions[::_STRIDE] + positions)

    def _own_offer(self, position: int) -> Offer:
        problem, target = self._problem, self._problem.target
        maker = other_maker(device_label(self.versions[position]))
        if maker and maker not in problem.makers and not all(maker in v for v in self.versions):
            return Offer(refusal=f"a build for {maker}, which nothing asks for")
        files = self.listing.files(position)
        files = [file for file in files if not file.yanked] or files
        wheels = [
            (rank, file.name, file)
            for file in files
            if file.name.endswith(".whl") and (rank := wheel_rank(file.name, target))
        ]
        sdists = [file for file in files if not file.name.endswith(".whl")]
        sdists.sort(key=lambda file: (not file.name.endswith(".tar.gz"), file.name))
        ranked = [file for *_, file in sorted(wheels, key=lambda wheel: wheel[:2])]
        if not (ranked or sdists):
            place = f"Python {target.minor} on {target.platform_option}"
            return Offer(refusal=f"no sdist, and no wheel for {place}")

        names = {self.name, ":all:"}
        may_build = sdists and not names & problem.only_binary
        if ranked and may_build and self._misstates(ranked[0], sdists[0]):
            ranked = []
        no_wheels = names & problem.no_binary and self.name not in problem.only_binary
        no_sdists = names & problem.only_binary and self.name not in problem.no_binary
        allowed = [[] if no_wheels else ranked, [] if no_sdists else sdists[:1]]
        for group in allowed:
            fitting = {
                file.name: file  # of two indexes with one file, the first serves it
                for file in reversed(group)
                if python_fits(file.requires_python, target.full_python)
            }
            if fitting:
                return Offer(tuple(file for file in group if fitting.get(file.name) is file))
        if left := [*allowed[0], *allowed[1]]:
            return Offer(refusal=f"needs Python {left[0].requires_python}")
        if no_sdists:
            return Offer(refusal="no wheel for this target, and --only-binary forbids the sdist")
        return Offer(refusal="no sdist, and --no-binary forbids the wheels")

    def _misstates(self, wheel: RemoteFile, sdist: RemoteFile) -> bool:
        """Tell whether a pure wheel came years after its release, and requires something else."""
        years = [int(file.uploaded[:4] or 0) for file in (sdist, wheel)]
        if is_compiled(wheel.name) or not 0 < years[0] <= years[1] - _LATE_YEARS:
            return False
        try:
            old, new = (self._source.metadata(self.name, file) for file in (sdist, wheel))
        except BadArchive:
            return False
        always = [{r for r in map(parse, each.requires) if not r.marker} for each in (old, new)]
        return not old.uncertain and always[0] != always[1]

    def needs_compiler(self, position: int, era: str) -> bool:
        """Tell whether a release must be compiled. At most one small sdist an era is read."""
        if not (self.listing.compiled and self.offer(position).is_sdist):
            return False
        if {self.name, ":all:"} & self._problem.no_binary:
            return False
        sample = next(self.usable(self.ordinary & self.until(era)), position)
        offer = self.offer(sample)
        if not offer.is_sdist:
            return offer.is_compiled or bool(self.listing.compiled >> position & 1)
        later = self.listing.compiled >> sample
        first_compiled = sample + (later & -later).bit_length() - 1
        if later and all(f.name.endswith(".whl") for f in self.listing.files(first_compiled)):
            return True  # its makers ship no source, so this sdist is a placeholder
        if offer.files[0].size > _INSPECTED_SDIST_BYTES:
            return True
        return self._sdist_compiles(offer.files[0])

    def _sdist_compiles(self, file: RemoteFile) -> bool:
        try:
            return self._source.metadata(self.name, file).needs_compiler
        except BadArchive:
            return True


def _matching(listing: Listing, specifier: str) -> int:
    mask = span(0, len(listing.versions))
    for clause in filter(None, specifier.replace(" ", "").split(",")):
        mask &= clause_mask(listing.versions, clause)
    return mask
