"""A solution as the lock for one target, with its builds locked and its files checked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

from envpin.base.locations import relative
from envpin.checks.collisions import collision_findings
from envpin.checks.nightlies import find_nightlies
from envpin.checks.overlaps import Distribution, find_overlaps
from envpin.distributions.modules import importable_modules
from envpin.locking import notices
from envpin.locking.builds import (
    BuildPlan,
    Builds,
    locked_imports,
    plan_build,
    plan_own_build,
    with_shared_tools,
)
from envpin.locking.context import Context
from envpin.locking.packages import bare_package, installer
from envpin.locking.plan import Plan
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import File, Package, Resolution
from envpin.model.names import name_of
from envpin.model.release import Contents, DirectRelease
from envpin.resolver.project import NOW
from envpin.resolver.solve import SETUPTOOLS, Solution
from envpin.resolver.versions import descending
from envpin.resolver.why import holding_rules, why


@dataclass(frozen=True)
class Assembler:
    """Turns a solution into a lock's packages."""

    context: Context
    folder: Path
    builds: Builds

    def resolution(self, plan: Plan, kept: str) -> tuple[Resolution, list[Finding]]:
        """Return a plan as a Resolution. `kept` says why a preferred version was preferred."""
        solution, spec = plan.solution, self.context.spec
        catalogue, target = solution.catalogue, solution.catalogue.problem.target
        contents = self.context.contents(solution)
        packages = list(self.packages(plan, kept))
        plans = {p.name: self._plan(solution, p, contents) for p in packages if p.from_source}
        for build_plan in plans.values():
            self.builds.soon(build_plan)
        distributions = [
            Distribution(p.name, p.version, contents[p.name], p.via, bool(p.asked))
            for p in packages
        ]
        read = partial(self._member, solution)
        overlaps = find_overlaps(distributions, target, read)
        findings = collision_findings(distributions, overlaps, spec.accepted)
        contested = {name for each in overlaps if each.shares_paths for name in each.names}
        packages = [replace(p, contested=p.name in contested) for p in packages]
        for at, package in enumerate(packages):
            try:
                if package.name in plans:
                    build = self.builds.environment(plans[package.name])
                    packages[at] = replace(package, build=tuple(map(self._stored, build)))
            except NoSolution as error:
                hint = "choose a release or a Python for which it has a wheel"
                label = f"{package.name} {package.version}"
                findings.append(_unbuildable(label, (package.name,), error, hint))

        own_tools, of_own = self._project_build(solution, contents)
        findings += of_own

        system = spec.system
        for name, position in sorted(solution.graph.pins.items()):
            for effect in catalogue.release(name, position).effects:
                system = effect.system | system
        is_lenient = any(
            each.repaired for package in packages for each in (package, *package.build)
        )
        pip = installer(target, self.context.index, is_lenient=is_lenient)
        resolution = Resolution(
            target,
            tuple(with_shared_tools(packages, plans)),
            pip and self._stored(pip),
            system,
            tuple(notices.departures(solution)),
            tuple(notices.applied_rules(solution)),
            project_build=own_tools,
        )
        findings += [*find_nightlies(resolution, self._stable), *notices.notices(solution)]
        return resolution, findings

    def packages(self, plan: Plan, kept: str) -> Iterator[Package]:
        """Yield a plan's packages, without their builds."""
        solution = plan.solution
        contents = self.context.contents(solution)
        catalogue, graph, incoming = solution.catalogue, solution.graph, solution.graph.incoming()
        # A substitute takes over the dependants of the package that it stands in for.
        locked_as = {
            name: substitute.name
            for name, position in graph.pins.items()
            if (substitute := catalogue.project(name).offer(position).substitute)
        }
        changes = self.context.options.remedies or ()
        added = {name_of(each.requirement): each for each in changes if each.kind == "add"}
        asked: dict[str, set[str]] = {}
        roots = {c.package for c in plan.standing if c.brings_package} - added.keys()
        for claim in plan.standing:
            if claim.package in roots and (claim.brings_package or claim.kind == "hint"):
                name = locked_as.get(claim.package, claim.package)
                asked.setdefault(name, set()).add(str(claim.requirement))
        stands_for = {substitute: name for name, substitute in locked_as.items()}
        for name in sorted(graph.pins.keys() - locked_as.keys()):
            position, original = graph.pins[name], stands_for.get(name, name)
            parents = {by for by, w in (*incoming[name], *incoming[original]) if not w.is_cap}
            reason = why(solution, original, incoming[original], plan.standing, kept)
            if name in added:
                reason += f"; added by `envpin repair`: {added[name].reason}"
            elif name == SETUPTOOLS.name and not parents and name not in asked:
                reason += "; added because old code imports it without saying so"
            package = replace(
                self._stored(bare_package(catalogue, name, position, self.context.index)),
                requires_python=catalogue.release(name, position).metadata.requires_python,
                asked=tuple(sorted(asked.get(name, ()))),
                via=tuple(sorted(parents - locked_as.keys())),
                requires=tuple(
                    sorted({str(w.requirement) for w in graph.wants[name] if not w.is_cap})
                ),
                extras=tuple(sorted(graph.extras[name] - {""})),
                why=reason,
                held_by=holding_rules(solution, original, incoming[original]),
                modules=importable_modules(contents[name]) if name in asked else (),
            )
            yield (
                self._with_origin(package, self.context.directs[name])
                if name in self.context.directs
                else package
            )

    def _project_build(
        self, solution: Solution, contents: Mapping[str, Contents]
    ) -> tuple[tuple[Package, ...], list[Finding]]:
        """Return the one environment in which the project's own packages are built."""
        if not (own := self.context.own and self.context.own.to_build):
            if self.context.own and (declared := self.context.own.declared):
                with suppress(NoSolution):  # only an image runs this build, and it can do without
                    plan = plan_own_build(solution, declared, contents, ())
                    return tuple(map(self._stored, self.builds.environment(plan))), []
            return (), []
        changes = self.context.options.remedies or ()
        remedies = [each for each in changes if each.kind == "build" and each.package in own]
        try:
            plan = plan_own_build(solution, own.values(), contents, remedies)
            tools = tuple(map(self._stored, self.builds.environment(plan)))
        except NoSolution as error:
            hint = "choose another Python, or link it unbuilt with --without NAME"
            return (), [_unbuildable(", ".join(own), tuple(own), error, hint)]
        message = f"installing this lock runs the project's own build, for {', '.join(own)}"
        return tools, [Finding("own-build", "note", message, tuple(own))]

    def _stored(self, package: Package) -> Package:
        return (
            replace(package, index=relative(package.index, self.folder))
            if package.index
            else package
        )

    def _with_origin(self, package: Package, release: DirectRelease) -> Package:
        origin = replace(release.origin, location=relative(release.origin.location, self.folder))
        files = (File(release.filename, origin.sha256, release.size),) if release.filename else ()
        return replace(package, origin=origin, files=files)

    def _plan(
        self, solution: Solution, package: Package, contents: Mapping[str, Contents]
    ) -> BuildPlan:
        name = package.name
        release = solution.catalogue.release(name, solution.graph.pins[name])
        imported, locked = locked_imports(solution, name, release.metadata, contents)
        era = solution.eras.of.get(name, solution.eras.default)
        day = package.released.isoformat() if package.released else "" if era == NOW else era
        remedies = [
            r
            for r in self.context.options.remedies or ()
            if r.kind == "build" and r.package == name
        ]
        target = solution.catalogue.problem.target
        return plan_build(
            target, release.metadata, day, release.effects, remedies, locked, imported
        )

    def _member(self, solution: Solution, name: str, path: str) -> bytes | None:
        files = solution.catalogue.project(name).offer(solution.graph.pins[name]).files
        return self.context.index.member(files[0], path) if files else None

    def _stable(self, name: str) -> list[tuple[str, date | None]]:
        listing = self.context.index.listing(name)
        finals = (1 << len(listing.versions)) - 1 & ~listing.prereleases & ~listing.yanked
        return [
            (
                listing.versions[at],
                date.fromisoformat(listing.days[at]) if listing.days[at] else None,
            )
            for at in reversed(list(descending(finals)))
        ]


def _unbuildable(label: str, names: tuple[str, ...], error: NoSolution, hint: str) -> Finding:
    cause = "; ".join(error.message.splitlines()[1:4])
    message = f"the build requirements of {label} cannot be locked: {cause}"
    return Finding("unlocked-build", "warning", message, names, hint)
