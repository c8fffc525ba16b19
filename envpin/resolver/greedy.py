"""Most problems need no solver: each package can simply take its best release, in order."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush

from envpin.resolver.search import Edge, Search


def solve(search: Search) -> dict[str, int] | None:
    """Return what a solver would choose, or None as soon as it would have to backtrack."""
    chosen: dict[str, int] = {}
    incoming: dict[str, list[Edge]] = defaultdict(list)
    undecided: list[tuple[int, str]] = []
    edges = search.root_edges()
    while True:
        for edge in edges:
            if edge.node in chosen and not edge.mask >> chosen[edge.node] & 1:
                return None
            if edge.node not in incoming:
                heappush(undecided, search.priority(edge.node))
            incoming[edge.node].append(edge)
        if not undecided:
            return chosen
        _, node = heappop(undecided)
        position = next(search.matches(node, incoming), None)
        if position is None:
            return None
        chosen[node] = position
        edges = search.edges(node, position)
