"""The era rule: which date each package is chosen by. docs/locking.md states it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import timedelta

from envpin.model.target import Target
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.graph import Graph
from envpin.resolver.project import NEWEST, NOW

SETTLING = timedelta(days=90)  # how long packages take to support a new Python


def python_floor(target: Target) -> str:
    return (target.python_released + SETTLING).isoformat()


@dataclass
class Eras:
    default: str = NOW  # of the user's unpinned requirements
    reason: str = ""
    pinned: frozenset[str] = frozenset()  # these take their newest match
    floor: str = ""
    is_flat: bool = True
    of: dict[str, str] = field(default_factory=dict)
    origin: dict[str, str] = field(default_factory=dict)  # the package that an era came from

    def to_choose(self, name: str) -> str:
        return NEWEST if name in self.pinned else self.of.get(name, self.default)

    def handed_down(self, name: str, released: str, inherited: str) -> str:
        """The era that a package gives its dependencies."""
        if self.is_flat:
            return self.default
        if name in self.pinned and released:
            return min(inherited, max(released, self.floor))
        return max(inherited, released)

    @property
    def oldest(self) -> str:
        return min([self.default, *self.of.values()])


def pinned_names(catalogue: Catalogue) -> frozenset[str]:
    if not catalogue.problem.dating.auto:
        return frozenset()
    said = catalogue.said.items()
    return frozenset(name for name, wants in said if any(each.is_capped for each in wants))


def eras_of(catalogue: Catalogue, graph: Graph) -> Eras:
    problem = catalogue.problem
    if not problem.dating.auto:
        return Eras(problem.dating.day.isoformat() if problem.dating.day else NOW)
    floor = python_floor(problem.target)
    default, reason = default_era(catalogue, graph)
    if default < floor:
        default, reason = floor, f"90 days after Python {problem.target.minor} came out"
    eras = Eras(default, reason, pinned_names(catalogue), floor, is_flat=False)

    pending = sorted({root.name for root in problem.roots} & graph.pins.keys())
    for name in pending:
        released = catalogue.project(name).days[graph.pins[name]]
        is_dated_pin = name in eras.pinned and released
        eras.of[name] = max(released, floor) if is_dated_pin else default
        eras.origin[name] = name if is_dated_pin else ""
    # Eras only ever get older here, so this ends even on a cycle.
    for name in pending:
        released = catalogue.project(name).days[graph.pins[name]]
        era = eras.handed_down(name, released, eras.of[name])
        for child in graph.children(name):
            if child not in eras.of or era < eras.of[child]:
                eras.of[child] = era
                eras.origin[child] = eras.origin[name] if era == eras.of[name] else name
                pending.append(child)
    return eras


def default_era(catalogue: Catalogue, graph: Graph) -> tuple[str, str]:
    """The date of the user's unpinned requirements, before the Python's floor, and why."""
    fallback = catalogue.problem.dating.fallback
    committed = fallback.isoformat() if fallback else NOW
    roots = {root.name for root in catalogue.problem.roots}
    pins = sorted(roots & pinned_names(catalogue) & graph.pins.keys())
    below = {name: graph.below(name) for name in pins}
    needed = {child for name in pins for child in below[name] if name not in below.get(child, ())}
    telling, idle = [], []
    for name in pins:
        project, position = catalogue.project(name), graph.pins[name]
        if name in needed or not (day := project.days[position]):
            continue
        evidence = (day, f"the day of {name} {project.versions[position]}")
        if any(each.is_exact for each in catalogue.said[name]):
            telling.append(evidence)
        elif project.ordinary >> catalogue.user_mask(name).bit_length():
            # A cap cannot make the file younger than its last commit.
            telling.append(min(evidence, (committed, "the source's last commit")))
        else:
            idle.append(evidence)  # a cap that holds nothing back says little of the date
    if telling:
        # One late lower bound may be a security fix. Two show that the file is younger.
        return max([*telling, *_lower_bounds(catalogue, roots - needed - set(pins))[:-1]])
    if fallback:
        return committed, "the source's last commit"
    return max(idle, default=(NOW, "nothing is pinned, and the source has no commit date"))


def _lower_bounds(catalogue: Catalogue, names: set[str]) -> list[tuple[str, str]]:
    """The day from which each of the user's lower bounds could be met, oldest first."""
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
