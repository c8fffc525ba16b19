"""Chooses a Python, solves for each platform, and puts the Lock together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from envpin.base.locations import relative_indexes
from envpin.commands.lock import platforms
from envpin.commands.lock.assemble import Assembler
from envpin.commands.lock.builds import Builds
from envpin.commands.lock.direct import read_directs
from envpin.commands.lock.guesses import Settled, import_needs, settle
from envpin.commands.lock.job import Job
from envpin.commands.lock.remedies import option_reason
from envpin.index.client import Index
from envpin.knowledge.rules.loading import load_rules
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding, in_order
from envpin.model.lock import Lock, Resolution, StoredLock
from envpin.model.requirement import Requirement, parse
from envpin.model.settings import Settings
from envpin.model.spec import Need
from envpin.model.target import Target
from envpin.resolver.problem import Dating, Problem
from envpin.resolver.project import python_fits
from envpin.resolver.solve import Solution, solve

if TYPE_CHECKING:
    from envpin.commands.lock.backend import Backend


class Planner:
    def __init__(self, job: Job, index: Index, settings: Settings) -> None:
        spec, request, folder, earlier = job.spec, job.request, job.folder, job.earlier
        self._request, self._options, self._folder = request, request.options, folder
        self._earlier, self._index, self._settings = earlier, index, settings
        pinned = earlier.lock if earlier.keeps_pins else None
        self._directs = read_directs(spec, pinned, earlier.upgrades, folder, settings)
        self._spec = spec = self._directs.spec
        is_builtin = self._options.rules is not False
        rules = load_rules(spec.rule_files, builtin=is_builtin, cache=index.cache)
        self._rules = rules if is_builtin or spec.rule_files else None
        self._builds = Builds(index, self._rules)
        self._remedies = self._options.remedies or ()
        self._assembler = Assembler(
            spec, folder, index, self._builds, self._directs.releases, self._remedies
        )
        self._committed = earlier.lock.request.committed if earlier.lock else spec.committed
        self._dating = _dating(self._options.as_of, spec.as_of, self._committed)

    def lock(self) -> Lock:
        wanted, optional = platforms.choose(self._options, self._spec, self._earlier.lock)
        self._index.soon(partial(self._index.listing, "pip"))
        first, python_reason = self._first(wanted[0])
        python = first.solution.catalogue.problem.target.python
        targets = [self._target(python, platform) for platform in wanted[1:]]
        settled, findings = platforms.share(first, targets, optional, self._settle)
        resolutions, found = [], []
        for each in settled:
            resolution, notices = self._resolution(each)
            resolutions.append(resolution)
            found.append([*each.findings, *notices])
        findings += platforms.pooled(resolutions, found)
        findings += [*self._spec.findings, *self._directs.findings]
        findings += self._about_options(first.solution.catalogue.problem.target)
        eras = settled[0].solution.eras
        return Lock(
            self._spec.name,
            replace(
                self._request,
                python_reason=python_reason,
                as_of=eras.default,
                as_of_reason=eras.reason or self._date_reason(),
                committed=self._committed if self._dating.auto else None,
            ),
            tuple(resolutions),
            self._spec.description,
            relative_indexes(self._spec.indexes, self._folder),
            self._spec.smoke,
            in_order(findings),
        )

    def _date_reason(self) -> str:
        if self._options.as_of:
            return option_reason(self._options, "date")
        return "the profile's date" if self._spec.builtin else "the source's date"

    def _target(self, python: str, platform: str) -> Target:
        return Target.parse(python, platform, bool(self._options.gpu))

    def _first(self, platform: str) -> tuple[Settled, str]:
        """The first platform's solution, which decides the Python, and why that Python."""
        failures = []
        for python, reason in self._pythons(platform):
            try:
                return self._settle(self._target(python, platform), {}), reason
            except NoSolution as error:
                failures.append(error)
        failures[0].findings += tuple(self._directs.findings)
        raise failures[0]

    def _pythons(self, platform: str) -> list[tuple[str, str]]:
        spec, earlier = self._spec, self._earlier.lock
        if self._options.python:
            return [(self._options.python, option_reason(self._options, "python"))]
        if spec.python:
            return [(spec.python, f"named by {spec.python_evidence or 'the source'}")]
        if earlier and python_fits(spec.requires_python, earlier.resolution().target.full_python):
            return [(earlier.python, earlier.request.python_reason)]
        from envpin.commands.lock.python import candidates

        self._settings.progress.step("Choosing a Python")
        needs = [*spec.requirements, *import_needs(spec, spec.imports)]
        return candidates(
            lambda python: self._problem(self._target(python, platform), needs, {}),
            spec.requires_python,
            self._index,
        )

    def _settle(self, target: Target, shared: Mapping[str, str]) -> Settled:
        self._settings.progress.step(f"Resolving for Python {target.python} on {target.platform}")

        def solve_for(needs: Sequence[Need]) -> Solution:
            return solve(self._problem(target, needs, shared), self._index)

        return settle(self._spec, target, solve_for, self._assembler.contents)

    def _kept(self, target: Target) -> Resolution | None:
        earlier = self._earlier
        return (
            earlier.lock.for_platform(target.platform)
            if earlier.lock and earlier.keeps_pins
            else None
        )

    def _problem(self, target: Target, needs: Sequence[Need], shared: Mapping[str, str]) -> Problem:
        def on_target(texts: list[str]) -> tuple[Requirement, ...]:
            found = {r._replace(marker="") for r in map(parse, texts) if r.applies(target)}
            # An address replaces the index's package, whatever version was asked for.
            direct = self._directs.releases
            return tuple(
                sorted({r._replace(specifier="") if r.name in direct else r for r in found})
            )

        spec, before = self._spec, self._kept(target)
        kept = [
            p for p in (before.packages if before else ()) if p.name not in self._earlier.upgrades
        ]
        remedies = [
            parse(each.requirement) for each in self._remedies if each.kind in ("cap", "add")
        ]
        added = [parse(each.requirement).name for each in self._remedies if each.kind == "add"]
        return Problem(
            target,
            roots=on_target(
                [*(n.text for n in needs), *(n for n in added if n not in spec.without)]
            ),
            constraints=on_target([need.text for need in spec.constraints]),
            limits=tuple((each, "`envpin repair`") for each in remedies),
            dating=self._dating,
            without=frozenset(spec.without),
            overridden=frozenset(spec.overridden),
            pre=spec.pre,
            only_binary=frozenset(spec.only_binary),
            no_binary=frozenset(spec.no_binary),
            preferred={**shared, **{package.name: package.version for package in kept}},
            were_sdists=frozenset(package.name for package in kept if package.from_source),
            direct={name: each.metadata for name, each in self._directs.releases.items()},
            rules=self._rules,
            ask_backend=self._backend().metadata if self._options.allow_build else None,
        )

    def _backend(self) -> Backend:
        from envpin.commands.lock.backend import Backend
        from envpin.index.locked_files import LockedFiles

        indexes = relative_indexes(self._spec.indexes, self._folder)
        stored = StoredLock(self._folder, Lock(self._spec.name, self._request, (), "", indexes))
        files = LockedFiles(stored, self._settings)
        return Backend(self._index, self._builds, files, self._settings)

    def _resolution(self, settled: Settled) -> tuple[Resolution, list[Finding]]:
        before = self._kept(settled.solution.catalogue.problem.target)
        kept = "kept from the previous lock" if before else "shared with another platform"
        resolution, findings = self._assembler.resolution(settled.solution, settled.needs, kept)
        asked = self._earlier.lock and self._earlier.lock.request
        is_same = asked and (asked.digest, asked.options) == (self._request.digest, self._options)
        if not (before and is_same and resolution.versions == before.versions):
            return resolution, findings
        # A newer release on the index is no reason to reword a choice that stands.
        pairs = zip(resolution.packages, before.packages, strict=True)
        packages = tuple(replace(package, why=was.why) for package, was in pairs)
        return replace(resolution, packages=packages), findings

    def _about_options(self, target: Target) -> list[Finding]:
        findings = []
        if not python_fits(self._spec.requires_python, target.full_python):
            message = f"the source wants Python {self._spec.requires_python}, not {target.python}"
            findings.append(Finding("python", "warning", message))
        if self._options.gpu and self._options.rules is False:
            message = "the rules supply the CUDA libraries, so --gpu adds none under --no-rules"
            findings.append(Finding("gpu", "warning", message))
        return findings


def _dating(option: str | None, profiles_date: date | None, committed: date | None) -> Dating:
    if option:
        return Dating(None if option == "now" else date.fromisoformat(option))
    return Dating(profiles_date) if profiles_date else Dating(auto=True, fallback=committed)
