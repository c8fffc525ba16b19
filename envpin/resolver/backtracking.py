"""The first solver: resolvelib, as pip uses it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from resolvelib import AbstractProvider, BaseReporter, Resolver
from resolvelib.resolvers import ResolverException

from envpin.resolver.catalogue import split_node
from envpin.resolver.search import Edge, Search

# Each round copies and checks the whole state, so PubGrub is far quicker past these.
MOST_ROUNDS = 150
MOST_REJECTIONS = 12


class _Candidate(NamedTuple):
    node: str
    position: int


class _GiveUp(Exception):
    pass


class _Impatient(BaseReporter[Edge, _Candidate, str]):
    rejections = 0

    def rejecting_candidate(self, criterion: Any, candidate: _Candidate) -> None:
        self.rejections += 1
        if self.rejections > MOST_REJECTIONS:
            raise _GiveUp


class _Provider(AbstractProvider[Edge, _Candidate, str]):
    def __init__(self, search: Search) -> None:
        self._search = search

    def identify(self, requirement_or_candidate: Edge | _Candidate) -> str:
        return requirement_or_candidate.node

    def get_preference(self, identifier: str, *arguments: Any, **more: Any) -> tuple[int, str]:
        return self._search.priority(identifier)

    def narrow_requirement_selection(self, identifiers: Any, *rest: Any, **more: Any) -> list[str]:
        return [min(identifiers, key=self._search.priority)]

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Edge]],
        incompatibilities: Mapping[str, Iterator[_Candidate]],
    ) -> Callable[[], Iterator[_Candidate]]:
        nodes = {identifier, split_node(identifier)[0]}
        incoming = {node: list(requirements.get(node, ())) for node in nodes}
        excluded = sum({1 << candidate.position for candidate in incompatibilities[identifier]})
        matches = partial(self._search.matches, identifier, incoming, excluded)
        return lambda: (_Candidate(identifier, position) for position in matches())

    def is_satisfied_by(self, requirement: Edge, candidate: _Candidate) -> bool:
        return bool(requirement.mask >> candidate.position & 1)

    def get_dependencies(self, candidate: _Candidate) -> Sequence[Edge]:
        return self._search.edges(*candidate)


def solve(search: Search) -> dict[str, int] | None:
    """Return an unchecked position for each node.

    None proves nothing, since this solver is not sound.
    """
    try:
        result = Resolver(_Provider(search), _Impatient()).resolve(search.root_edges(), MOST_ROUNDS)
    except (ResolverException, _GiveUp, RecursionError):
        return None
    return {node: candidate.position for node, candidate in result.mapping.items()}
