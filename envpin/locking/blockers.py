"""Looks past a failure for those that it hides, so that one message can name them all."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from envpin.model.errors import NoSolution
from envpin.model.spec import Need
from envpin.resolve.requirement import Requirement, parse
from envpin.resolve.solve import Solution

Solver = Callable[[Sequence[Need]], Solution]

MOST_ROUNDS = 12


def loosened(need: Need) -> Need:
    looser = parse(need.text)._replace(specifier="")
    return replace(need, text=str(looser) + f"; {looser.marker}" * bool(looser.marker))


def with_every_blocker(first: NoSolution, needs: Sequence[Need], solve: Solver) -> NoSolution:
    """`first` if it is the only failure; else all of them, with flags that are known to solve."""
    pinned = {need.name for need in needs if parse(need.text).specifier and not need.optional}

    def attempt(opened: Collection[str], dropped: Collection[str]) -> Solution:
        kept = (need for need in needs if need.name not in dropped)
        return solve([loosened(need) if need.name in opened else need for need in kept])

    errors, solution = [first], None
    opened: set[str] = set()
    dropped: set[str] = set()
    while solution is None and len(errors) <= MOST_ROUNDS:
        error = errors[-1]
        hopeless = error.roots - (pinned - opened) if error.is_blocked else frozenset()
        if not hopeless and not (error.roots & pinned) - opened:
            break
        dropped |= hopeless
        opened |= error.roots & pinned
        try:
            solution = attempt(opened, dropped)
        except NoSolution as another:
            errors.append(another)

    if len(errors) == 1:
        return first
    hint, moved = first.hint, None
    if solution:
        unlisted = {name for error in errors if error.is_blocked for name in error.roots}
        pins = _fewest(solution, opened - dropped, unlisted, lambda names: attempt(names, dropped))
        flags = [f"--with {shlex.quote(str(pin))}" for pin in pins]
        hint = "try " + " ".join([*flags, *(f"--without {name}" for name in sorted(dropped))])
        moved = {pin.name for pin in pins} | dropped
    told = _distinct(errors, moved)
    if len(told) == 1 and not dropped:
        return first
    lines = dict.fromkeys(line for error in told for line in error.message.split("\n"))
    merged = NoSolution("\n".join(lines), hint=hint, findings=first.findings)
    merged.roots = frozenset(name for error in told for name in error.roots)
    return merged


def _distinct(errors: list[NoSolution], moved: set[str] | None) -> list[NoSolution]:
    """Without the failures that only the loosening caused. `moved` is None if nothing solved."""
    told = errors[:1]
    for error in errors[1:]:
        known = {name for each in told for name in each.roots}
        if error.roots.isdisjoint(known) if moved is None else (error.roots - known) & moved:
            told.append(error)
    return told


def _fewest(
    solution: Solution, opened: set[str], unlisted: set[str], solve: Callable[[set[str]], Solution]
) -> list[Requirement]:
    """The pins that have to move. Of two that clash, the one with more below it stays."""
    graph = solution.graph
    suspects = sorted(opened & graph.pins.keys() - unlisted)
    for name in sorted(suspects, key=lambda name: -len(graph.below(name))):
        try:
            solution = solve(opened - {name})
        except NoSolution:
            continue
        opened = opened - {name}
    roots = {root.name: root for root in solution.catalogue.problem.roots if root.name in opened}
    return [roots[name]._replace(specifier=f"=={solution.version(name)}") for name in sorted(roots)]
