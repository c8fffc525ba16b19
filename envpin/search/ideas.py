"""From a failure to the adjustments that may mend it. The family of its error decides which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path

from packaging.version import Version

from envpin.doctor.causes import Cause
from envpin.doctor.diagnosis import diagnose
from envpin.doctor.providers import provider_of, provider_of_program
from envpin.knowledge.conda_names import conda_name_of
from envpin.knowledge.error_shapes import Family
from envpin.knowledge.import_map import is_well_known
from envpin.knowledge.import_table import providers
from envpin.model.lock import Package
from envpin.model.names import name_of, normalise
from envpin.model.requirement import admits, parse
from envpin.search import native
from envpin.search.adjustment import Adjustment, Adjustments, Kind
from envpin.search.eras import other_pythons, pythons_within
from envpin.search.freedom import Freedom
from envpin.search.moves import YEAR, Moves, in_turns
from envpin.search.places import own_module
from envpin.search.trials import Lab, Trial

_PYTHONS_FOR_ONE_FAULT = 3
_NO_CAUSE = Cause(Family.CALL, "")


class Ideas:
    def __init__(self, trial: Trial, lab: Lab, freedom: Freedom) -> None:
        assert trial.failure
        self._trial, self._clues, self._resolution = trial, trial.failure, trial.resolution
        self._cause = trial.failure.cause or _NO_CAUSE
        self._rules, self._releases, self._freedom = lab.rules, lab.releases(trial), freedom
        self._moves = Moves(self._clues, self._resolution, self._releases, freedom)
        self._sdist = self._resolution.package(self._clues.sdist)
        self._raiser = self._resolution.package(next(iter(self._clues.frames), ""))

    def direct(self) -> Iterator[Adjustments]:
        """What the error itself calls for."""
        yield from self._allowed(self._from_rules())
        involved = (*self._clues.frames, *self._clues.named)
        yield from self._allowed([self._freedom.heeding_rules(involved, self._resolution)])
        yield from self.additions()
        yield from self._allowed(self._other_variant())
        yield from self._allowed((each,) for each in self._for_family())

    def speculative(self) -> Iterator[Adjustments]:
        """Other releases of whatever could be to blame."""
        return self._allowed((each,) for each in self._suspects())

    def additions(self) -> Iterator[Adjustments]:
        return self._allowed((each,) for each in self._providers())

    def leaving_out(self) -> Iterator[Adjustments]:
        """The test may never use a package that does not build."""
        return self._allowed([(Adjustment("drop", self._sdist.name),)] if self._sdist else [])

    def is_misspelt(self) -> bool:
        """Whether the user's code asks for a name that the files of no release have."""
        owner, dotted = self._resolution.package(self._clues.owner), self._cause.dotted
        if not owner or self._cause.family != Family.NAME or self._clues.is_raised_by_package:
            return False
        return self._releases.surely_lacks(owner, dotted) and not self._is_in_another_release(owner)

    def _is_in_another_release(self, owner: Package) -> bool:
        anywhere, locked = Adjustment("replace", owner.name), Version(owner.version)
        return any(self._releases.with_name(anywhere, self._cause, locked))

    @property
    def may_be_drift(self) -> bool:
        """Whether releases that the error does not point to could be its cause."""
        family = self._clues.family
        if family is None or family in (Family.CALL, Family.ABI, Family.NAME, Family.DEMAND):
            return True
        return family == Family.MODULE and bool(self._clues.frames or self._clues.owner)

    def _allowed(self, ideas: Iterable[Adjustments]) -> Iterator[Adjustments]:
        return (idea for idea in ideas if idea and all(map(self._freedom.allows, idea)))

    def _from_rules(self) -> Iterator[Adjustments]:
        sdist = self._clues.sdist
        for found in diagnose(self._clues.log, self._resolution.versions, self._rules).diagnoses:
            tools = map(parse, (*found.build, *found.build_cap) if sdist else ())
            yield (
                *(self._limit(text, "cap") for text in found.cap),
                *(self._limit(text, "add") for text in found.add),
                *(Adjustment("build", tool.name, tool.specifier, sdist) for tool in tools),
                *(native.from_channel(spec, "") for spec in found.conda),
                *(native.from_channel(spec, sdist) for spec in found.build_conda if sdist),
            )

    def _limit(self, requirement: str, otherwise: Kind) -> Adjustment:
        """`otherwise` is for a package that is not locked."""
        wanted = parse(requirement)
        if self._resolution.package(wanted.name):
            return self._freedom.mover(wanted.name, self._resolution).limited(wanted.specifier)
        return Adjustment(otherwise, wanted.name, wanted.specifier)

    def _providers(self) -> Iterator[Adjustment]:
        cause, sdist = self._cause, self._clues.sdist
        if cause.family == Family.PROGRAM:
            name = provider_of_program(cause.name)
        elif cause.family == Family.DEMAND:
            name = name_of(cause.name) if _is_well_known(name_of(cause.name)) else ""
        elif cause.name or self._clues.owner or self._own_module():
            return
        else:
            name = provider_of(cause.module)
        addition = Adjustment("build" if sdist else "add", name, cause.specifier, sdist)
        if not name or name == sdist or addition.subject(self._resolution):
            return
        if locked := self._resolution.package(name):
            yield addition.limited(f"=={locked.version}")  # build with what it will run with
        if cause.module and self._trial.stored.lock.request.as_of == "now":
            yield from self._releases.with_name(addition, cause, None)
        yield addition
        if not (sdist or self._releases.of(addition)):  # the index has none for this Python
            yield native.from_channel(conda_name_of(name), "")

    def _own_module(self) -> Path | None:
        """The project's own file, where a missing module that it imports has one."""
        places = self._clues.places
        if self._clues.is_raised_by_package or not places:
            return None
        beside = own_module(self._cause.module, Path(places[-1].file).parent)
        return beside or own_module(self._cause.module, Path())

    def _other_variant(self) -> Iterator[Adjustments]:
        """A build for the GPU gives way to the plain one, at the same version."""
        if self._cause.family != Family.GPU or self._resolution.target.gpu:
            return
        for package in filter(None, map(self._resolution.package, self._clues.frames)):
            if (plain := self._rules.project_of(package.name)) != package.name:
                pin = f"=={package.version}"
                yield Adjustment("drop", package.name), Adjustment("add", plain, pin)

    def _for_family(self) -> Iterator[Adjustment]:
        cause = self._cause
        if cause.variable:
            yield Adjustment("variable", cause.variable)
        if cause.family in (Family.MODULE, Family.NAME):
            yield from self._for_missing_name()
        elif cause.family == Family.DEMAND:
            yield from self._for_demand()
        elif cause.family == Family.PYTHON:
            yield from self._for_python()
        elif cause.family == Family.ABI:
            yield from self._for_abi()
        elif cause.family.is_native:
            yield from self._for_native()

    def _for_missing_name(self) -> Iterator[Adjustment]:
        cause, clues = self._cause, self._clues
        # A provider that is locked, and yet lacks its module, is of the wrong release.
        owner = self._resolution.package(clues.owner or provider_of(cause.module))
        if owner and not clues.sdist:
            yield from self._moves.with_name(owner, cause)
            importer = self._resolution.package(
                next((name for name in clues.frames if name != owner.name), "")
            )
            if importer and owner.released:
                yield from self._moves.on_days(importer, [owner.released + YEAR / 4])
        elif cause.family == Family.MODULE and not clues.sdist and self._is_sibling_import():
            yield Adjustment("python", "2.7")

    def _is_sibling_import(self) -> bool:
        """Only Python 2 finds a module in the importer's own package by its bare name."""
        files = [place.file for place in self._clues.places]
        found = self._own_module()
        return bool(found and found.resolve().is_relative_to(Path(files[-1]).resolve().parent))

    def _for_demand(self) -> Iterator[Adjustment]:
        cause = self._cause
        package = self._resolution.package(normalise(name_of(cause.name)))
        if package and not admits(cause.specifier, package.version):
            yield self._limit(package.name + cause.specifier, "cap")
        if self._raiser and package and package.released and self._raiser is not package:
            yield from self._moves.on_days(self._raiser, [package.released])

    def _for_python(self) -> Iterator[Adjustment]:
        """The nearest Python that lacks the fault, or a release that knows this Python."""
        wanted, target = self._cause.pythons, self._resolution.target
        if wanted and admits(wanted, target.full_python):
            return
        culprit = self._sdist or (self._raiser if self._clues.is_raised_by_package else None)
        pythons = pythons_within(wanted, self._trial) if wanted else other_pythons(self._trial)
        if not wanted and not culprit and target.minor != "2.7":
            pythons = ["2.7", *pythons_within(f">={target.minor}", self._trial)[1:2]]
        streams = [(Adjustment("python", each) for each in pythons[:_PYTHONS_FOR_ONE_FAULT])]
        yield from in_turns(*streams, self._knowing_python(culprit, wanted))

    def _knowing_python(self, culprit: Package | None, wanted: str) -> Iterator[Adjustment]:
        if culprit and ">" not in wanted:
            settled = self._resolution.target.python_released + YEAR
            yield from self._moves.on_days(culprit, [settled, date.today()], newer_only=True)
        if culprit and "<" not in wanted:
            yield from self._moves.older(culprit)

    def _for_abi(self) -> Iterator[Adjustment]:
        """A compiled package, and what it was compiled against, should be of one day."""
        base = self._resolution.package(self._clues.owner)
        names = [name for name in self._clues.frames if name != self._clues.owner]
        built = self._resolution.package(next(iter(names), ""))
        if base and built and base.released and built.released:
            yield from self._moves.on_days(base, [built.released])
            yield from self._moves.on_days(built, [base.released + YEAR / 4])
        elif built:
            yield from self._moves.catching_up(built)

    def _for_native(self) -> Iterator[Adjustment]:
        yield from native.supplying(self._cause, self._clues.sdist)
        if self._sdist:
            yield from self._moves.with_wheels(self._sdist, or_older=False)
            yield from native.ready_built(self._sdist, self._trial, self._releases)
        elif self._raiser and self._cause.family == Family.LIBRARY:
            yield from islice(self._moves.newer(self._raiser), 1)  # later wheels bundle more

    def _suspects(self) -> Iterator[Adjustment]:
        clues, family = self._clues, self._clues.family
        if self._sdist:
            if not (family and (family.is_native or family.is_beyond_packages)):
                yield from native.with_compiler(self._sdist, self._trial)
                ready = native.ready_built(self._sdist, self._trial, self._releases)
                yield from in_turns(self._moves.of_build(self._sdist), ready)
        elif self.may_be_drift:
            # An unpinned requirement may have handed over what broke, and so left no frame.
            asked = (package.name for package in self._resolution.packages if package.asked)
            others = [*clues.frames, *asked, *self._moves.dependencies_that_leapt()]
            yield from self._moves.of_suspects(others, clues.named)

    def bearing(self) -> Sequence[str] | None:
        """The only packages whose versions can affect this error. None if any might."""
        clues, family = self._clues, self._cause.family
        if clues.sdist:
            return None
        if family in (Family.PYTHON, Family.GPU, Family.LIBRARY):
            return clues.frames
        owner = self._resolution.package(clues.owner)
        if not owner or family not in (Family.MODULE, Family.NAME):
            return None
        is_lacking = self._releases.surely_lacks(owner, self._cause.dotted)
        is_owners_fault = is_lacking or self._is_in_another_release(owner)
        return (*clues.frames, owner.name) if is_owners_fault else None


def _is_well_known(name: str) -> bool:
    """A message may name any distribution, or a word that only looks like one."""
    found = providers(name.replace("-", "_"))
    return is_well_known(name) or any(name_of(p.name) == name and p.is_trusted for p in found)
