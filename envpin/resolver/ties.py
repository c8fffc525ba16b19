"""Packages whose era follows another's, although no version bound says so."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from envpin.knowledge.frameworks import BACKENDS, FRAMEWORKS, plain_build
from envpin.model.requirement import Requirement, parse
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.dating import YEAR, later
from envpin.resolver.graph import Graph

_LEFT_BEHIND = YEAR * 3 // 2  # between its last release and its dependency's
_FAR_PAST = YEAR // 2  # past an era
_CATCHING_UP = 30  # days that a package takes to support a release of what it binds to
_CHORE_EXTRA = re.compile(r"""extra == ['"][\w-]*(dev|test|doc|lint|typing|check|ci\b)""")


class Tie(NamedTuple):
    day: str
    leader: str  # the package whose day it is


def held_back(
    catalogue: Catalogue, graph: Graph, pinned: Collection[str]
) -> Iterator[tuple[str, Tie]]:
    """Yield the dependencies of abandoned requirements, and what builds on an older framework."""
    dating = catalogue.problem.dating
    roots = sorted({root.name for root in catalogue.problem.roots} & graph.pins.keys())
    # A past commit shows that somebody ran the releases of its day together.
    is_unproven = not dating.fallback or dating.is_recent
    frameworks = {
        plain_build(name): Tie(later(day, _CATCHING_UP), name)
        for name in roots
        if name in pinned and plain_build(name) in FRAMEWORKS
        if dating.fallback and (is_unproven or name in dating.hinted | dating.held)
        if (day := catalogue.project(name).days[graph.pins[name]])
    }
    for name in roots if is_unproven or frameworks else ():
        position = graph.pins[name]
        used = {each.name for each in _ever_needed(catalogue, name, position)}
        for other in sorted(used & graph.pins.keys() - {name, *pinned}) if is_unproven else ():
            if is_left_behind(catalogue, name, other):
                yield other, Tie(catalogue.project(name).days[position], name)
        for framework, tie in frameworks.items():
            builds_on_it = framework in (*used, *BACKENDS.get(name, ()))
            if name not in pinned and (builds_on_it or name.startswith(framework)):
                yield name, tie


def _ever_needed(catalogue: Catalogue, name: str, position: int) -> Iterator[Requirement]:
    """Return a release's requirements, with those of any extra that is for its users."""
    requires = map(parse, catalogue.release(name, position).metadata.requires)
    return (each for each in requires if not _CHORE_EXTRA.search(each.marker))


def is_left_behind(catalogue: Catalogue, name: str, dependency: str) -> bool:
    """Tell whether the dependency went on long after the package's last release."""
    last, theirs = (max(catalogue.project(each).days, default="") for each in (name, dependency))
    return bool(last) and theirs > later(last, _LEFT_BEHIND)


def followers(
    catalogue: Catalogue, graph: Graph, era_of: Callable[[str], str]
) -> Iterator[tuple[str, Tie]]:
    """Yield the packages that bind to one which had to move far past its era."""
    for name, position in sorted(graph.pins.items()):
        day = catalogue.project(name).days[position]
        if day > era_of(name) and day > later(era_of(name), _FAR_PAST):
            for parent, want in graph.incoming()[name]:
                theirs = catalogue.project(parent).days[graph.pins[parent]]
                is_behind = theirs and later(theirs, _FAR_PAST) < day and era_of(parent) < day
                # If the releases of the dependant's day are gone, a later upload stands for them.
                was_listed = is_behind and min(catalogue.project(name).days) <= theirs
                if was_listed and _keeps_step(catalogue, want.requirement, theirs):
                    yield parent, Tie(later(day, _CATCHING_UP), name)


def _keeps_step(catalogue: Catalogue, requirement: Requirement, released: str) -> bool:
    """Tell whether a package tracks its dependency: it asks for a release of the past year."""
    project = catalogue.project(requirement.name)
    allowed = catalogue.mask(requirement) & project.ordinary
    if not allowed or allowed & -allowed == project.ordinary & -project.ordinary:
        return False
    return project.days[(allowed & -allowed).bit_length() - 1] > later(released, -YEAR)
