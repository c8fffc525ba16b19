"""Locks the environment in which each sdist is built."""

from __future__ import annotations

import sys
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from packaging.version import Version

from envpin.base.threads import Once
from envpin.distributions.modules import provides
from envpin.index.client import Index
from envpin.knowledge.build_tools import (
    BINARY_INTERFACES,
    BUILD_MODULES,
    CHOOSERS,
    DEFAULT_TOOLS,
    GENERATORS,
    OLDEST_TOOLS,
    PROVIDED_BY_TOOLS,
    SETUPTOOLS_BREAKS,
)
from envpin.locking.packages import bare_package
from envpin.model.change import Change
from envpin.model.errors import NoSolution
from envpin.model.lock import Package
from envpin.model.names import name_of
from envpin.model.release import Contents, Metadata
from envpin.model.requirement import Requirement, parse
from envpin.model.rule import Effect, Rules
from envpin.model.target import Target
from envpin.resolver.problem import Dating, Problem
from envpin.resolver.project import NOW
from envpin.resolver.solve import Solution, solve


class BuildPlan(NamedTuple):
    target: Target
    day: str  # empty: the newest tools
    roots: tuple[Requirement, ...]
    advice: tuple[tuple[Requirement, str], ...] = ()  # rules' limits, which may be set aside
    limits: tuple[tuple[Requirement, str], ...] = ()
    locked: tuple[tuple[str, str], ...] = ()  # versions to share with the lock


def tool_requirements(metadata: Metadata) -> list[str]:
    """Return what a source tree declares for its build, and what it needs without saying so."""
    texts = list(metadata.build_requires)
    if not metadata.declares_backend or "setuptools" in map(name_of, texts):
        texts += DEFAULT_TOOLS
    return texts + [BUILD_MODULES[each] for each in metadata.setup_needs if each in BUILD_MODULES]


def plan_build(
    target: Target,
    metadata: Metadata,
    released: str,
    effects: Sequence[Effect] = (),
    remedies: Iterable[Change] = (),
    locked: Mapping[str, str] | None = None,
    imported: Iterable[str] = (),
) -> BuildPlan:
    """Say what an sdist's build needs.

    `imported` names the locked packages that setup.py imports, and `locked` has their versions.
    """
    locked = locked or {}
    stated = (*metadata.build_requires, *(text for effect in effects for text in effect.build))
    declared = {parse(text).name for text in stated}
    texts = tool_requirements(replace(metadata, build_requires=stated))
    if "" < released < target.python_released.isoformat():
        texts += [BUILD_MODULES[each] for each in GENERATORS.intersection(metadata.setup_imports)]
    chosen = declared | {CHOOSERS[name] for name in declared & CHOOSERS.keys()}
    texts += [f"{name}=={locked[name]}" for name in imported if name not in chosen]
    limits = tuple((parse(remedy.requirement), "`envpin repair`") for remedy in remedies)
    roots = {r._replace(marker="") for r in map(parse, texts) if r.applies(target) and not r.url}
    mended = {requirement.name for requirement, _ in limits}
    roots = {root for root in roots if root.name not in mended} | {*map(Requirement, mended)}
    return BuildPlan(
        target,
        released and max(released, str(target.python_settled), OLDEST_TOOLS),
        tuple(sorted(roots)),
        tuple(
            (parse(text), f"the rule {effect.rule}")
            for effect in effects
            for text in effect.build_cap
            if parse(text).name not in mended
        ),
        limits,
        tuple(sorted(locked.items())),
    )


def plan_own_build(
    solution: Solution,
    packages: Iterable[Metadata],
    contents: Mapping[str, Contents],
    remedies: Iterable[Change],
) -> BuildPlan:
    """Say what the project's own packages are built with: its era's tools, and the lock's NumPy."""
    problem, era = solution.catalogue.problem, solution.eras.default
    usable = solution.graph.pins.keys() - {*DEFAULT_TOOLS, *problem.direct}
    locked = {name: solution.version(name) for name in usable}
    texts: list[str] = []
    imported: set[str] = set()
    for metadata in packages:
        texts += tool_requirements(metadata)
        imported |= _providers(metadata, contents)
        imported |= {root.name for root in problem.roots} if metadata.imports_itself else set()
    interfaces = BINARY_INTERFACES & usable
    names = {text: CHOOSERS.get(name_of(text), name_of(text)) for text in texts}
    texts = [f"{n}=={locked[n]}" if n in interfaces else text for text, n in names.items()]
    whole = Metadata(build_requires=tuple(texts), declares_backend=True)
    day = "" if era == NOW else era
    return plan_build(problem.target, whole, day, (), remedies, locked, sorted(imported & usable))


def _providers(metadata: Metadata, contents: Mapping[str, Contents]) -> set[str]:
    """Return the locked packages whose modules a setup.py imports."""
    modules = set(metadata.setup_imports) - PROVIDED_BY_TOOLS - sys.stdlib_module_names
    return {name for name in contents for module in modules if provides(contents[name], module)}


def locked_imports(
    solution: Solution, name: str, metadata: Metadata, contents: Mapping[str, Contents]
) -> tuple[list[str], dict[str, str]]:
    """Return the locked packages that a setup.py imports, and the versions to build with."""
    graph = solution.graph
    found = _providers(metadata, contents) - {name}
    if metadata.imports_itself:
        found.update(graph.children(name))
    unusable = {*DEFAULT_TOOLS, *solution.catalogue.problem.direct}
    found = {other for other in found - unusable if name not in graph.below(other)}
    shared = {*found, *(each for other in found for each in graph.below(other)), *BINARY_INTERFACES}
    shared = (shared & graph.pins.keys()) - unusable
    return sorted(found), {other: solution.version(other) for other in shared}


def with_shared_tools(packages: Sequence[Package], plans: Mapping[str, BuildPlan]) -> list[Package]:
    """Give pure sdists that need only setuptools the newest tools among them, to share a build.

    They must have the same limits, and none crosses a release of setuptools that broke old scripts.
    """
    groups: dict[tuple[int, BuildPlan], list[Package]] = {}
    for package in packages:
        tools = {tool.name: tool.version for tool in package.build}
        is_plain = "setuptools" in tools and tools.keys() <= {*DEFAULT_TOOLS, "packaging"}
        if is_plain and package.files and not package.compiles:
            band = bisect(SETUPTOOLS_BREAKS, Version(tools["setuptools"]).major)
            if band < len(SETUPTOOLS_BREAKS):  # the next break is not known
                undated = plans[package.name]._replace(day="")
                groups.setdefault((band, undated), []).append(package)
    shared = {
        package.name: max(group, key=lambda each: each.released or date.max).build
        for group in groups.values()
        for package in group
    }
    return [replace(p, build=shared.get(p.name, p.build)) for p in packages]


class Builds:
    """Many sdists share one plan, which is solved once."""

    def __init__(self, index: Index, rules: Rules | None) -> None:
        self._index, self._rules = index, rules
        self._solved: Once[BuildPlan, tuple[Package, ...]] = Once()

    def soon(self, plan: BuildPlan) -> None:
        self._index.soon(lambda: self.environment(plan))

    def environment(self, plan: BuildPlan) -> tuple[Package, ...]:
        """Return the packages to build with, or raise NoSolution."""
        return self._solved.get(plan, lambda: self._tools(plan))

    def _tools(self, plan: BuildPlan) -> tuple[Package, ...]:
        tools = self._packages(self._solve(plan))
        lacking = set(DEFAULT_TOOLS) - {tool.name for tool in tools}
        if lacking and any(tool.from_source for tool in tools):  # it is built with the others
            roots = sorted({*plan.roots, *map(Requirement, lacking)})
            return self._packages(self._solve(plan._replace(roots=tuple(roots))))
        return tools

    def _solve(self, plan: BuildPlan) -> Solution:
        problem = Problem(
            plan.target,
            plan.roots,
            dating=Dating(date.fromisoformat(plan.day) if plan.day else None),
            preferred=dict(plan.locked),
            were_sdists=frozenset(dict(plan.locked)),
            rules=self._rules,
            for_build=True,
        )
        # A tool that had to be built itself would need a locked build of its own.
        tools = frozenset(root.name for root in plan.roots if root.name not in problem.preferred)
        bounded = {root.name for root in plan.roots if root.specifier}
        uncontested = tuple(each for each in plan.advice if each[0].name not in bounded)
        attempts = [
            replace(problem, limits=(*advice, *plan.limits), only_binary=only_binary)
            for advice in dict.fromkeys((plan.advice, uncontested, ()))
            for only_binary in (tools, frozenset())
        ]
        for attempt in attempts[:-1]:
            try:
                return solve(attempt, self._index)
            except NoSolution:
                continue
        return solve(attempts[-1], self._index)

    def _packages(self, solution: Solution) -> tuple[Package, ...]:
        names = solution.graph.dependants_first()[::-1]
        packages = [
            bare_package(solution.catalogue, name, solution.graph.pins[name], self._index)
            for name in names
        ]
        wheels = sorted((p for p in packages if not p.from_source), key=lambda p: p.name)
        return (
            *wheels,
            *(package for package in packages if package.files and package.from_source),
        )
