"""Solves a problem: first guess, search, validate, and again until the eras stop changing."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from envpin.model.errors import EnvpinError, NoSolution
from envpin.model.pythons import python_release
from envpin.model.requirement import Requirement, admits
from envpin.resolver import greedy
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.devices import better_builds, families
from envpin.resolver.eras import Eras, eras_of, pinned_names
from envpin.resolver.graph import Graph, walk
from envpin.resolver.problem import Problem, Source
from envpin.resolver.project import NOW, Offer
from envpin.resolver.search import Search
from envpin.resolver.ties import followers
from envpin.resolver.validate import faults

MOST_ERA_ROUNDS = 10
_MOST_BACKTRACKED_PACKAGES = 64  # past this, PubGrub is far quicker
SETUPTOOLS = Requirement("setuptools")
_OLDEST_SETUPTOOLS = "2017-01-01"  # older ones may have no wheel, or fail on markers


class Solution(NamedTuple):
    search: Search
    graph: Graph
    eras: Eras

    @property
    def catalogue(self) -> Catalogue:
        return self.search.catalogue

    def version(self, name: str) -> str:
        return self.catalogue.project(name).versions[self.graph.pins[name]]

    def offer(self, name: str) -> Offer:
        return self.catalogue.project(name).offer(self.graph.pins[name])

    def compiles(self, name: str) -> bool:
        """Tell whether the package is in the solution, as a source that needs a compiler."""
        position = self.graph.pins.get(name)
        return (
            position is not None and self.catalogue.release(name, position).metadata.needs_compiler
        )


def solve(problem: Problem, source: Source) -> Solution:
    """Solve a problem, or raise NoSolution. A framework's packages get one build if they can."""
    first = solution = _solve(problem, source)
    for family in families(first.catalogue, first.graph.pins):
        for pins in better_builds(first.catalogue, first.graph.pins, family):
            limits = (*problem.limits, *((pin, "the choice of one build") for pin in pins))
            with suppress(NoSolution):
                solution = _solve(replace(problem, limits=limits), source)
                problem = solution.catalogue.problem
                break
    return solution


def _solve(problem: Problem, source: Source) -> Solution:
    search = Search(Catalogue(problem, source))
    graph = first_guess(search)
    seen: list[dict[str, int]] = []
    rounds = 0
    while True:
        rounds += 1
        search.restart()
        search.capped |= graph.pins.keys()
        search.order = {name: at for at, name in enumerate(graph.dependants_first())}
        used = _date_by(search, graph)
        graph = _search(search)
        eras = _eras(search, graph)
        # Until the eras settle, a release may be late only because an earlier round's era was.
        if problem.dating.auto and (_agree(used, eras, graph) or graph.pins in seen):
            late = dict(followers(search.catalogue, graph, eras.to_choose))
            if late.keys() - search.following.keys():
                search.following = late | search.following
                eras, seen = _eras(search, graph), []
        is_stuck = graph.pins in seen or rounds >= MOST_ERA_ROUNDS
        seen.append(graph.pins)
        if (_agree(used, eras, graph) or is_stuck) and not _breaks_a_cap(search, graph):
            return Solution(search, graph, eras)


def _agree(used: Eras, found: Eras, graph: Graph) -> bool:
    return all(used.to_choose(name) == found.to_choose(name) for name in graph.pins)


def pins_alone(search: Search) -> Graph:
    """Return the user's pins at their newest matches, and what lies directly below them."""
    catalogue, pinned = search.catalogue, pinned_names(search.catalogue)
    search.eras = Eras(NOW, pinned=pinned, is_flat=False, floor="")
    pins = [root for root in search.roots if root.name in pinned]
    for pin in pins:
        search.lookahead.pin(pin, search.eras)
    return walk(pins, lambda r: _best(search, r) if r.name in pinned else None, catalogue.wants)


def first_guess(search: Search) -> Graph:
    """Take each package's best release as it is met, conflicts or not.

    This shows who depends on whom, which gives the eras and the order of decisions.
    """
    catalogue, problem = search.catalogue, search.problem
    catalogue.source.releases_matter_until(problem.dating.day)
    for root in search.roots:
        search.lookahead.listing(root.name)
    if not problem.dating.auto:
        flat = eras_of(catalogue, Graph())
        for root in search.roots:
            search.lookahead.follow(root, flat.default, flat)
    _refuse_blocked_roots(search)
    eras = _date_by(search, pins_alone(search))
    for root in search.roots:
        search.lookahead.follow(root, eras.of.get(root.name, eras.default), eras)
        eras.of.setdefault(root.name, eras.default)

    def choose(requirement: Requirement) -> int | None:
        return None if search.is_banned("", requirement.name) else _best(search, requirement)

    return walk(search.roots, choose, search.wants)


def _best(search: Search, requirement: Requirement) -> int | None:
    catalogue, name = search.catalogue, requirement.name
    allowed = catalogue.mask(requirement) & catalogue.opened_by([requirement], name)
    return next(search.candidates(name, allowed, [requirement]), None)


def _refuse_blocked_roots(search: Search) -> None:
    if blocked := [root for root in search.roots if not _is_served(search, root)]:
        from envpin.resolver.explain import blocked_roots

        raise blocked_roots(search, blocked)


def _is_served(search: Search, root: Requirement) -> bool:
    catalogue = search.catalogue
    allowed = catalogue.mask(root) & catalogue.opened_by([root], root.name)
    return catalogue.project(root.name).any_usable(allowed)


def _eras(search: Search, graph: Graph) -> Eras:
    eras = eras_of(search.catalogue, graph, search.following)
    if not eras.is_flat and SETUPTOOLS.name not in search.catalogue.said:
        eras.of[SETUPTOOLS.name] = max(eras.oldest, _OLDEST_SETUPTOOLS)
        eras.origin.setdefault(SETUPTOOLS.name, "")
    return eras


def _date_by(search: Search, graph: Graph) -> Eras:
    problem, catalogue = search.problem, search.catalogue
    eras = search.eras = _eras(search, graph)
    newest = max([eras.default, *eras.of.values()])
    catalogue.source.releases_matter_until(None if newest == NOW else date.fromisoformat(newest))
    # Old code imports pkg_resources and distutils without saying so.
    is_old_python = python_release(problem.target.minor).needs_setuptools
    is_old = eras.oldest != NOW or (problem.dating.auto and is_old_python)
    wanted = is_old and not problem.for_build and SETUPTOOLS.name not in problem.without
    if wanted and SETUPTOOLS not in search.roots:
        search.lookahead.follow(SETUPTOOLS, eras.oldest, eras)
        if _is_served(search, SETUPTOOLS):
            search.roots.append(SETUPTOOLS)
    return eras


def _search(search: Search) -> Graph:
    nodes = greedy.solve(search)
    if nodes is None and len(search.order) <= _MOST_BACKTRACKED_PACKAGES:
        from envpin.resolver import backtracking

        nodes = backtracking.solve(search)
    if nodes is not None and not faults(search, graph := _graph(search, nodes)):
        return graph
    from envpin.resolver import pubgrub
    from envpin.resolver.concessions import concede

    while True:
        opened = dict(search.opened)
        answer = pubgrub.solve(search)
        if not isinstance(answer, pubgrub.Proof):
            break
        if not concede(search, answer, opened):
            from envpin.resolver.explain import conflict

            raise conflict(search, answer)
        search.restart()
    graph = _graph(search, answer)
    if found := faults(search, graph):
        raise EnvpinError(f"a fault in envpin itself: the solution is invalid: {found[0]}")
    return graph


def _graph(search: Search, nodes: dict[str, int]) -> Graph:
    return walk(search.roots, lambda requirement: nodes.get(requirement.name), search.wants)


def _breaks_a_cap(search: Search, graph: Graph) -> bool:
    """Tell whether a package that turned up late is past a rule's cap."""
    return any(
        want.is_cap and not admits(want.requirement.specifier, versions[graph.pins[name]])
        for name, incoming in graph.incoming().items()
        if name not in search.capped and (versions := search.catalogue.project(name).versions)
        for _, want in incoming
    )
