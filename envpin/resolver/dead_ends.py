"""Passes over releases that fit no solution, whatever else is chosen.

PubGrub finds these too, but keeps a clause for each and reads them all again at every conflict.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from envpin.model.requirement import Requirement
from envpin.resolver.catalogue import split_node
from envpin.resolver.search import NOTHING, Edge, Search

TRIES_BEFORE_LOOKING = 16  # looking reads releases, which pays only where many have failed


class DeadEnds:
    def __init__(self, search: Search, tried: Mapping[str, int] | None) -> None:
        """Start with each node's releases that the solver has `tried`. With None, skip nothing."""
        self._search, self._tried = search, tried
        self._dead: dict[str, int] = defaultdict(int)

    @property
    def any_found(self) -> bool:
        return any(self._dead.values())

    def best(
        self, node: str, allowed: int, asked: Iterable[Requirement], above: tuple[str, ...] = ()
    ) -> int | None:
        """Return the best candidate that is not known to be dead."""
        search = self._search
        allowed &= search.opened.get(split_node(node)[0], 0) & ~self._dead[node]
        for position in search.candidates(node, allowed, asked):
            search.check_time()
            if not self._is_troubled(node):
                return position
            edges = search.edges(node, position)
            if not any(self._is_unmet(edge, (*above, node)) for edge in edges):
                return position
            self._dead[node] |= 1 << position
        return None

    def _is_troubled(self, node: str) -> bool:
        tried = self._tried
        return tried is not None and tried.get(node, 0).bit_count() >= TRIES_BEFORE_LOOKING

    def _is_unmet(self, edge: Edge, above: tuple[str, ...]) -> bool:
        if edge.node == NOTHING:
            return True
        if not edge.mask & self._search.catalogue.user_mask(split_node(edge.node)[0]):
            return True
        is_worth_a_look = self._is_troubled(edge.node) and edge.node not in above
        return is_worth_a_look and self.best(edge.node, edge.mask, (), above) is None
