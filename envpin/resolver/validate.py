"""Checks a solver's answer by `packaging` alone, sharing none of the solvers' arithmetic."""

from __future__ import annotations

from envpin.model.requirement import Requirement, admits
from envpin.resolver.graph import Graph
from envpin.resolver.search import Search


def faults(search: Search, graph: Graph) -> list[str]:
    """Return everything that is wrong with the graph, which is nothing if it is a solution."""
    catalogue, problem = search.catalogue, search.problem
    versions = {name: catalogue.project(name).versions[at] for name, at in graph.pins.items()}
    demands: list[tuple[str, Requirement, bool]] = [("you", each, True) for each in search.roots]
    demands += [("you", each, False) for each in problem.constraints]
    demands += [(author, each, False) for each, author in problem.limits]
    found = []
    for name, position in graph.pins.items():
        refusal = catalogue.project(name).offer(position).refusal
        if refusal := refusal or catalogue.release(name, position).refusal:
            found.append(f"{name} {versions[name]}: {refusal}")
        demands += [
            (name, want.requirement, not want.is_cap)
            for want in graph.wants[name]
            if not want.is_cap or want.requirement.name in search.capped
        ]
    for author, requirement, is_needed in demands:
        version = versions.get(requirement.name)
        if is_needed if version is None else not admits(requirement.specifier, version):
            found.append(f"{author} needs {requirement}, but got {version or 'nothing'}")
    return found
