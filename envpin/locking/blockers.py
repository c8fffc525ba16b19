"""Looks past a failure for those that it hides, so that one message can name them all."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from envpin.locking.loosening import loosen
from envpin.locking.plan import Plan
from envpin.model.change import Change, Changes
from envpin.model.claim import Claim, Claims
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.resolver.solve import Solution


def with_every_blocker(
    first: NoSolution, claims: Claims, solve: Callable[[Claims], Plan]
) -> NoSolution:
    """Return `first` with the failures that it hides, and with flags that are known to solve."""
    firm = [claim for claim in claims if claim.kind == "requirement" and not claim.is_optional]
    pinned = {claim.package for claim in firm if claim.requirement.specifier}

    def attempt(changes: Changes) -> Solution:
        dropped = {each.name for each in changes if each.kind == "drop"}
        pins = {each.name: each.specifier for each in changes}
        changed = (
            replace(claim, allows=claim.requirement.respecified(pins[claim.package]))
            if claim.kind == "requirement" and claim.package in pins
            else claim
            for claim in claims
            if claim.package not in dropped
        )
        return solve(tuple(changed)).solution

    def allows(change: Change) -> bool:
        return change.kind == "drop" or bool(change.specifier) or change.name in pinned

    def weight(solution: Solution, name: str) -> int:
        return len(solution.graph.below(name)) if name in solution.graph.pins else 0

    first.findings += _repeated(firm, first.roots)
    changes, solution, errors = loosen(first, attempt, allows, weight)
    hint, moved = first.hint, None
    if solution:
        hint, moved = f"try {_flags(changes, solution)}", {each.name for each in changes}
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


def _flags(changes: Changes, solution: Solution) -> str:
    """Return the flags of `lock` that give this solution."""
    roots = {root.name: root for root in solution.catalogue.problem.roots}
    moved = sorted(each.name for each in changes if each.kind == "replace" and each.name in roots)
    pins = (roots[name]._replace(specifier=f"=={solution.version(name)}") for name in moved)
    flags = [f"--with {shlex.quote(str(pin))}" for pin in pins]
    return " ".join([*flags, *sorted(f"--without {c.name}" for c in changes if c.kind == "drop")])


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
    """Leave out the failures that only loosening caused. `moved` is None if nothing solved."""
    told = errors[:1]
    for error in errors[1:]:
        known = {name for each in told for name in each.roots}
        if error.roots.isdisjoint(known) if moved is None else (error.roots - known) & moved:
            told.append(error)
    return told
