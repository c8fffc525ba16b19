"""The second solver: PubGrub, which is sound, and says why when there is no solution."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nab_resolver.errors import ResolutionError, ResolutionTerminatedError
from nab_resolver.resolver import BaseProvider, Resolver
from nab_resolver.types import IncompatibilityCause

from envpin.model.errors import Refusal
from envpin.model.requirement import Requirement
from envpin.resolver.catalogue import split_node
from envpin.resolver.dead_ends import DeadEnds
from envpin.resolver.search import NOTHING, Edge, Search
from envpin.resolver.versions import descending

MOST_ITERATIONS = 5_000_000


class Proof(NamedTuple):
    """The facts that together leave no solution."""

    roots: list[str]  # nodes
    dependencies: list[tuple[str, int, Edge]]  # node, position, and what it requires
    exhausted: dict[str, int]  # node: releases that were wanted, none of which can be used


class _Relation(NamedTuple):
    is_subset: bool
    is_disjoint: bool


@dataclass(frozen=True, slots=True)
class _Releases:
    """A bit mask as a PubGrub range. Python's integers give the complement for free."""

    mask: int

    @classmethod
    def empty(cls) -> _Releases:
        return cls(0)

    @classmethod
    def full(cls) -> _Releases:
        return cls(-1)

    @classmethod
    def singleton(cls, version: int) -> _Releases:
        return cls(1 << version)

    @property
    def is_empty(self) -> bool:
        return not self.mask

    def __bool__(self) -> bool:
        return bool(self.mask)

    def __contains__(self, version: int) -> bool:
        return bool(self.mask >> version & 1)

    def __and__(self, other: _Releases) -> _Releases:
        return _Releases(self.mask & other.mask)

    def __or__(self, other: _Releases) -> _Releases:
        return _Releases(self.mask | other.mask)

    def __invert__(self) -> _Releases:
        return _Releases(~self.mask)

    def __sub__(self, other: _Releases) -> _Releases:
        return _Releases(self.mask & ~other.mask)

    def is_subset(self, other: _Releases) -> bool:
        return not self.mask & ~other.mask

    def is_superset(self, other: _Releases) -> bool:
        return not other.mask & ~self.mask

    def is_disjoint(self, other: _Releases) -> bool:
        return not self.mask & other.mask

    def relation(self, other: _Releases) -> _Relation:
        shared = self.mask & other.mask
        return _Relation(shared == self.mask, not shared)


class _Provider(BaseProvider[str, int]):
    def __init__(self, search: Search, *, skips_dead_ends: bool) -> None:
        self._search = search
        self._latest: dict[str, int] = {}
        self._asked: dict[str, dict[str, Requirement]] = {}
        self.tried: dict[str, int] = {}
        self.dead_ends = DeadEnds(search, self.tried if skips_dead_ends else None)

    def choose_version(self, package: str, version_range: Any) -> int | None:
        self._search.check_time()
        if package == NOTHING:
            return None
        name, extra = split_node(package)
        if extra and self._latest.get(name, 0) & version_range.mask:
            return self._latest[name].bit_length() - 1
        asked = self._asked.get(name, {}).values()
        position = self.dead_ends.best(package, version_range.mask, asked)
        if position is not None:
            self._latest[name] = 1 << position
        return position

    def has_satisfying_version(self, package: str, version_range: Any) -> bool:
        return self.choose_version(package, version_range) is not None

    def get_dependencies(self, package: str, version: int) -> Mapping[str, Any]:
        self.tried[package] = self.tried.get(package, 0) | 1 << version
        edges = self._search.edges(package, version)
        for edge in edges:
            if edge.want:  # each dependant's latest word on it
                self._asked.setdefault(edge.node, {})[package] = edge.want.requirement
        return self.ranges(edges)

    def ranges(self, edges: list[Edge]) -> dict[str, Any]:
        masks: dict[str, int] = {}
        for edge in edges:
            masks[edge.node] = masks.get(edge.node, -1) & edge.mask
        # An empty range would drop the package from the proof; a release past the end keeps it.
        return {node: _Releases(mask or 1 << self._count(node)) for node, mask in masks.items()}

    def _count(self, node: str) -> int:
        return len(self._search.catalogue.project(split_node(node)[0]).versions)

    def prioritize(self, package: str, version_range: Any, *counts: Any, **more: Any) -> Any:
        # With one release left there is nothing to choose, and a dead end shows at once.
        return version_range.mask.bit_count() != 1, self._search.priority(package)

    def widen_decision(self, package: str, version: int) -> None:
        return None


def solve(search: Search, *, skips_dead_ends: bool = True) -> dict[str, int] | Proof:
    provider = _Provider(search, skips_dead_ends=skips_dead_ends)
    range_type: Any = _Releases
    resolver = Resolver(
        provider, max_iterations=MOST_ITERATIONS, range_type=range_type, format_range=lambda _: ""
    )
    try:
        return resolver.resolve(provider.ranges(search.root_edges()))
    except ResolutionError as error:
        if isinstance(error, ResolutionTerminatedError) or error.incompatibility is None:
            raise Refusal(
                f"gave up searching for a solution: {str(error).splitlines()[0]}",
                hint="narrow the search: pin the main packages with --with",
            ) from None
        if provider.dead_ends.any_found:  # the proof must say why those are dead
            return solve(search, skips_dead_ends=False)
        return _proof(error.incompatibility.walk(), search, provider.tried)


def _proof(incompatibilities: Any, search: Search, tried: dict[str, int]) -> Proof:
    proof = Proof([], [], {})
    for each in incompatibilities:
        first, last = each.terms[:1], each.terms[-1:]
        if each.cause is IncompatibilityCause.ROOT:
            proof.roots.append(last[0].package)
        elif each.cause is IncompatibilityCause.NO_VERSIONS and first[0].package != NOTHING:
            node = first[0].package
            proof.exhausted[node] = proof.exhausted.get(node, 0) | first[0].constraint.mask
        elif each.cause is IncompatibilityCause.DEPENDENCY:
            node = first[0].package
            proof.dependencies.extend(
                (node, position, edge)
                for position in descending(first[0].constraint.mask & tried[node])
                for edge in search.edges(node, position)
                if edge.node == last[0].package
            )
    return proof
