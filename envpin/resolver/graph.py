"""Who requires whom, among chosen releases."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from envpin.model.requirement import Requirement
from envpin.resolver.catalogue import Want, nodes_of, split_node


@dataclass
class Graph:
    """The chosen releases, and who requires each."""

    pins: dict[str, int] = field(default_factory=dict)
    extras: dict[str, set[str]] = field(default_factory=dict)
    wants: dict[str, list[Want]] = field(default_factory=dict)  # caps included

    def children(self, name: str, *, caps: bool = False) -> list[str]:
        wanted = {want.requirement.name for want in self.wants[name] if caps or not want.is_cap}
        return sorted(child for child in wanted if child in self.pins and child != name)

    def incoming(self) -> dict[str, list[tuple[str, Want]]]:
        found: dict[str, list[tuple[str, Want]]] = {name: [] for name in self.pins}
        for parent in sorted(self.pins):
            for want in self.wants[parent]:
                if want.requirement.name in found and want.requirement.name != parent:
                    found[want.requirement.name].append((parent, want))
        return found

    def below(self, name: str) -> set[str]:
        found, pending = set(), [name]
        while pending:
            fresh = [child for child in self.children(pending.pop()) if child not in found]
            found.update(fresh)
            pending += fresh
        return found

    def dependants_first(self) -> list[str]:
        """Order each package before what it requires or caps, as far as cycles allow."""
        finished: list[str] = []
        seen: set[str] = set()
        pending = [(name, False) for name in sorted(self.pins)]
        while pending:
            name, is_done = pending.pop()
            if is_done:
                finished.append(name)
            elif name not in seen:
                seen.add(name)
                pending.append((name, True))
                pending += [(child, False) for child in self.children(name, caps=True)]
        return finished[::-1]


def walk(
    roots: Iterable[Requirement],
    choose: Callable[[Requirement], int | None],
    wants: Callable[[str, int], list[Want]],
) -> Graph:
    """Build a graph breadth first from the roots, asking `choose` once for each name."""
    graph, queue = Graph(), list(roots)
    for requirement in queue:
        name = requirement.name
        if name not in graph.pins:
            if (position := choose(requirement)) is None:
                continue
            graph.pins[name], graph.extras[name], graph.wants[name] = position, set(), []
        for node in nodes_of(requirement):
            if (extra := split_node(node)[1]) not in graph.extras[name]:
                graph.extras[name].add(extra)
                found = wants(node, graph.pins[name])
                graph.wants[name] += found
                queue += [want.requirement for want in found if not want.is_cap]
    return graph
