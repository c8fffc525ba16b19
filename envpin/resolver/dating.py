"""Weighs pins, commits and the code for the date of a project. docs/locking.md states how."""

from __future__ import annotations

from datetime import date, timedelta

from envpin.knowledge.frameworks import FRAMEWORKS, plain_build
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.graph import Graph
from envpin.resolver.project import NOW, Project

YEAR = 365
_LONG_REIGN = YEAR * 3 // 2  # as the newest release
_GATHERED = 4  # requirements, from which one lone module makes a metapackage
_METAPACKAGE_BYTES = 32 * 1024


def later(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def capped_names(catalogue: Catalogue) -> frozenset[str]:
    said = catalogue.said.items()
    return frozenset(name for name, wants in said if any(each.is_capped for each in wants))


def default_era(catalogue: Catalogue, graph: Graph) -> tuple[str, str]:
    """Return the date of the user's unpinned requirements, before the Python's floor, and why."""
    dating = catalogue.problem.dating
    era = _declared_era(catalogue, graph)
    if dating.not_before and dating.not_before[0] > era[0]:
        era = dating.not_before
    return dating.not_after if dating.not_after and dating.not_after[0] < era[0] else era


def _declared_era(catalogue: Catalogue, graph: Graph) -> tuple[str, str]:
    dating = catalogue.problem.dating
    committed = dating.fallback.isoformat() if dating.fallback else NOW
    roots = {root.name for root in catalogue.problem.roots}
    pins = sorted(roots & capped_names(catalogue) & graph.pins.keys())
    below = {name: graph.below(name) for name in pins}
    needed = {child for name in pins for child in below[name] if name not in below.get(child, ())}
    telling, idle, spans = [], [], []
    are_exceptions = dating.fallback and _are_exceptions(catalogue, pins, len(roots))
    for name in pins:
        project, position = catalogue.project(name), graph.pins[name]
        day, is_exact = project.days[position], any(r.is_exact for r in catalogue.said[name])
        if name in needed or not day or (dating.fallback and name in dating.hinted):
            continue
        if are_exceptions and later(day, YEAR) < committed:
            continue
        evidence = (day, f"the day of {name} {project.versions[position]}")
        if is_exact and dating.fallback and (end := _span_end(catalogue, graph, name, committed)):
            last = f"the last day on which {name} {project.versions[position]} was the newest"
            spans.append((evidence, (end, last)))
        elif is_exact:
            telling.append(evidence)
        elif _holds_back(catalogue, name):
            # A cap cannot make the file younger than its last commit.
            telling.append(min(evidence, (committed, dating.fallback_reason)))
        else:
            idle.append(evidence)  # a cap that holds nothing back says little of the date
    if spans and not telling:
        telling.append(min((committed, dating.fallback_reason), max(end for _, end in spans)))
    if telling:
        # One late lower bound may be a security fix. Two show that the file is younger.
        bounds = _lower_bounds(catalogue, roots - needed - set(pins))[:-1]
        return max([*telling, *(start for start, _ in spans), *bounds])
    if dating.fallback:
        return committed, dating.fallback_reason
    return max(idle, default=(NOW, "nothing is pinned, and nothing shows the source's date"))


def _are_exceptions(catalogue: Catalogue, pins: list[str], requirements: int) -> bool:
    """Tell whether pins only hold something back. Many of them, or a framework's, are the stack."""
    exact = sum(any(each.is_exact for each in catalogue.said[name]) for name in pins)
    binding = sum(_holds_back(catalogue, name) for name in pins)
    is_stack = exact * 2 >= requirements or binding * 2 > requirements
    return not is_stack and set(map(plain_build, pins)).isdisjoint(FRAMEWORKS)


def _holds_back(catalogue: Catalogue, name: str) -> bool:
    return bool(catalogue.project(name).ordinary >> catalogue.user_mask(name).bit_length())


def day_of_pin(catalogue: Catalogue, graph: Graph, name: str, default: str) -> str:
    """Return a pin's day: its release's, or for a span the day in it nearest to the project's."""
    day = catalogue.project(name).days[graph.pins[name]]
    if not day or default == NOW or name in catalogue.problem.dating.held:
        return day
    return min(_span_end(catalogue, graph, name, default), default) or day


def _span_end(catalogue: Catalogue, graph: Graph, name: str, until: str) -> str:
    """Return the last day that a pin may stand for, or nothing if only its release's."""
    project, position = catalogue.project(name), graph.pins[name]
    day, dating = project.days[position], catalogue.problem.dating
    end = _superseded(project, position)
    if min(end, until) <= day:
        return ""
    # A commit shows that the release still ran on that day. Today's is no such proof.
    is_proven = dating.fallback is not None and not dating.is_recent
    is_long = end > later(day, _LONG_REIGN)
    return end if (is_long and is_proven) or _is_metapackage(catalogue, name, position) else ""


def _superseded(project: Project, position: int) -> str:
    newer = range(position + 1, len(project.days))
    first = min((project.days[at] for at in newer if project.ordinary >> at & 1), default=NOW)
    return first if first in ("", NOW) else later(first, -1)


def _is_metapackage(catalogue: Catalogue, name: str, position: int) -> bool:
    files = catalogue.project(name).offer(position).files
    if not (files and files[0].name.endswith(".whl") and files[0].size < _METAPACKAGE_BYTES):
        return False
    if not (needs := catalogue.declared(catalogue.release(name, position).metadata, "")):
        return False
    paths = catalogue.source.contents(name, files[0]).files
    modules = sum(path.endswith((".py", ".so", ".pyd")) for path in paths)
    return modules == 0 or (modules == 1 and len(needs) >= _GATHERED)


def _lower_bounds(catalogue: Catalogue, names: set[str]) -> list[tuple[str, str]]:
    """Return the day from which each of the user's lower bounds could be met, oldest first."""
    found = []
    for name in names:
        project = catalogue.project(name)
        allowed = project.ordinary
        for requirement in catalogue.said[name]:
            allowed &= catalogue.mask(requirement)
        first = (allowed & -allowed).bit_length() - 1
        if allowed and allowed != project.ordinary and project.days[first]:
            found.append((project.days[first], f"the day of {name} {project.versions[first]}"))
    return sorted(found)
