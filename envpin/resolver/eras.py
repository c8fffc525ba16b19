"""The era rule: which date each package is chosen by. docs/locking.md states it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from envpin.resolver.catalogue import Catalogue
from envpin.resolver.dating import capped_names, day_of_pin, default_era
from envpin.resolver.graph import Graph
from envpin.resolver.project import NEWEST, NOW
from envpin.resolver.ties import Tie, held_back


@dataclass
class Eras:
    """The day by which each package is chosen."""

    default: str = NOW  # of the user's unpinned requirements
    reason: str = ""
    pinned: frozenset[str] = frozenset()  # these take their newest match
    floor: str = ""
    is_flat: bool = True
    unlifted: str = NOW  # what `default` would be, were it not for the Python's floor
    of: dict[str, str] = field(default_factory=dict)
    origin: dict[str, str] = field(default_factory=dict)  # the package that an era came from
    pin_days: dict[str, str] = field(default_factory=dict)  # the day that each pin stands for

    def to_choose(self, name: str) -> str:
        return NEWEST if name in self.pinned else self.of.get(name, self.default)

    def handed_down(self, name: str, released: str, inherited: str) -> str:
        """Return the era that a package gives its dependencies."""
        if self.is_flat:
            return self.default
        if name in self.pinned and released:
            return min(inherited, max(self.pin_days.get(name, released), self.floor))
        return max(inherited, released)

    @property
    def oldest(self) -> str:
        return min([self.default, *self.of.values()])


def pinned_names(catalogue: Catalogue) -> frozenset[str]:
    dating = catalogue.problem.dating
    return capped_names(catalogue) | dating.held if dating.auto else frozenset()


def eras_of(catalogue: Catalogue, graph: Graph, following: Mapping[str, Tie] | None = None) -> Eras:
    """Give each package its era.

    `following` holds those that have followed a dependency past theirs.
    """
    problem = catalogue.problem
    if not problem.dating.auto:
        return Eras(problem.dating.day.isoformat() if problem.dating.day else NOW)
    floor = str(problem.target.python_settled)
    default, reason = unlifted = default_era(catalogue, graph)
    if default < floor:
        default, reason = floor, f"90 days after Python {problem.target.minor} came out"
    eras = Eras(default, reason, pinned_names(catalogue), floor, False, unlifted[0])
    pending = sorted({root.name for root in problem.roots} & graph.pins.keys())

    def give(name: str, era: str, origin: str) -> bool:
        era, origin = max(Tie(era, origin), (following or {}).get(name, Tie("", "")))
        if name in problem.dating.own_days:
            era, origin = max(problem.dating.own_days[name], floor), ""
        is_older = name not in eras.of or era < eras.of[name]
        if is_older:
            eras.of[name], eras.origin[name] = era, origin
        return is_older

    for name in pending:
        if name in eras.pinned and (day := day_of_pin(catalogue, graph, name, default)):
            eras.pin_days[name] = day
            give(name, max(day, floor), name)
        else:
            give(name, default, "")
    for name, (day, origin) in held_back(catalogue, graph, eras.pinned):
        day = max(day, eras.pin_days.get(origin, ""))
        if give(name, min(max(day, floor), default), origin):
            pending.append(name)
    # Eras only ever get older here, so this ends even on a cycle.
    for name in pending:
        released = catalogue.project(name).days[graph.pins[name]]
        era = eras.handed_down(name, released, eras.of[name])
        origin = eras.origin[name] if era == eras.of[name] else name
        pending += [child for child in graph.children(name) if give(child, era, origin)]
    return eras
