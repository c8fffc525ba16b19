"""Looks past a failure for those that it hides, so that one message can name them all."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from envpin.locking.plan import Plan
from envpin.model.claim import Claim, Claims
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.requirement import Requirement
from envpin.resolver.solve import Solution

Changes = dict[str, str]  # a requirement's name and its new specifier

MOST_ROUNDS = 12


def with_every_blocker(
    first: NoSolution, claims: Claims, solve: Callable[[Claims], Plan]
) -> NoSolution:
    """Return `first` with the failures that it hides, and with flags that are known to solve."""
    firm = [claim for claim in claims if claim.kind == "requirement" and not claim.is_optional]
    pinned = {claim.package for claim in firm if claim.requirement.specifier}
    dropped: set[str] = set()

    def attempt(changes: Changes) -> Solution:
        changed = (
            replace(claim, allows=claim.requirement.respecified(changes[claim.package]))
            if claim.kind == "requirement" and claim.package in changes
            else claim
            for claim in claims
            if claim.package not in dropped
        )
        return solve(tuple(changed)).solution

    first.findings += _repeated(firm, first.roots)
    errors, solution = [first], None
    changes: Changes = {}
    while solution is None and len(errors) <= MOST_ROUNDS:
        error = errors[-1]
        if error.is_blocked:  # go on as its own hint would
            step = {name: pin for name, pin in error.nearest if name not in changes}
            dropped |= error.roots - step.keys()
        else:
            step = {name: "" for name in error.roots & pinned if changes.get(name) != ""}
            if not step:
                break
        changes |= step
        try:
            solution = attempt(changes)
        except NoSolution as another:
            errors.append(another)

    if len(errors) == 1:
        return first
    hint, moved = first.hint, None
    if solution:
        pins = _fewest(solution, changes, attempt)
        flags = [f"--with {shlex.quote(str(pin))}" for pin in pins]
        hint = "try " + " ".join([*flags, *(f"--without {name}" for name in sorted(dropped))])
        moved = {pin.name for pin in pins} | dropped
    told = _distinct(errors, moved)
    if len(told) == 1:
        return first
    lines = dict.fromkeys(line for error in told for line in error.message.split("\n"))
    # The first error is amended, so that it keeps its type and its target.
    first.message, first.hint = "\n".join(lines), hint
    first.args = (first.message,)
    first.roots = frozenset(name for error in told for name in error.roots)
    first.is_blocked = all(error.is_blocked for error in told)
    first.nearest = tuple(pin for error in told for pin in error.nearest)
    return first


def _repeated(claims: Sequence[Claim], names: frozenset[str]) -> tuple[Finding, ...]:
    """Return the lines of each of `names` that is asked for more than once."""
    counts = Counter(claim.package for claim in claims if claim.package in names)
    message = "`{0.allows}` is not the only line for {0.package}"
    return tuple(
        Finding("repeated", "note", message.format(claim), (claim.package,), where=claim.where)
        for claim in claims
        if counts[claim.package] > 1
    )


def _distinct(errors: list[NoSolution], moved: set[str] | None) -> list[NoSolution]:
    """Without the failures that only the loosening caused. `moved` is None if nothing solved."""
    told = errors[:1]
    for error in errors[1:]:
        known = {name for each in told for name in each.roots}
        if error.roots.isdisjoint(known) if moved is None else (error.roots - known) & moved:
            told.append(error)
    return told


def _fewest(
    solution: Solution, changes: Changes, solve: Callable[[Changes], Solution]
) -> list[Requirement]:
    """The pins that have to move. Of two that clash, the one with more below it stays."""
    graph = solution.graph
    suspects = sorted(name for name in changes if not changes[name] and name in graph.pins)
    for name in sorted(suspects, key=lambda name: -len(graph.below(name))):
        fewer = {other: pin for other, pin in changes.items() if other != name}
        with suppress(NoSolution):
            solution, changes = solve(fewer), fewer
    roots = {root.name: root for root in solution.catalogue.problem.roots if root.name in changes}
    return [roots[name]._replace(specifier=f"=={solution.version(name)}") for name in sorted(roots)]
