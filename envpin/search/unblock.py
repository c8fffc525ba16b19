"""Finds the least that lets a source be locked, when its pins have left the index or clash."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from packaging.version import Version

from envpin.locking.loosening import loosen
from envpin.model.change import Change, Changes, merged, without
from envpin.model.errors import NoSolution
from envpin.model.pythons import USABLE_PYTHONS
from envpin.model.requirement import admits
from envpin.releases.bisection import bisect
from envpin.resolver.problem import Problem, Unsolvable
from envpin.resolver.project import Project
from envpin.search import budgets
from envpin.search.lab import Lab
from envpin.search.pythons import nearest_to
from envpin.search.scope import Scope
from envpin.search.trial import Trial


def on_another_python(lab: Lab, scope: Scope, error: NoSolution) -> Trial | None:
    """Return the nearest Python's lock that has every blocked pin, and nothing to compile."""
    if not (isinstance(error, Unsolvable) and error.is_blocked and "python" in scope.kinds):
        return None
    pins = [pin for name in error.roots for pin in lab.drafter.declared_of(name)]

    def has_every_pin(python: str) -> bool:
        problem = Problem(replace(error.target, python=python), ())
        projects = ((Project(pin.name, problem, lab.index), pin.specifier) for pin in pins)
        return all(project.any_usable(project.matching(wanted)) for project, wanted in projects)

    allowed = (python for python in USABLE_PYTHONS if scope.allows(Change("python", python)))
    pythons = filter(has_every_pin, nearest_to(error.target.minor, allowed))
    for python in islice(pythons, budgets.PYTHONS):
        planned = lab.plan((Change("python", python),))
        if planned and not any(package.compiles for package in planned.resolution.packages):
            return planned
    return None


def with_pins_moved(lab: Lab, scope: Scope, kept: Changes = ()) -> Trial | None:
    """Return the lock with the changes `kept` that moves the fewest pins, each the least way."""

    def allows(change: Change) -> bool:
        is_kept = any(change.slot == each.slot for each in kept)
        is_sacrifice = bool(kept) and change.kind == "drop"
        return scope.overruling.allows(change) and not is_kept and not is_sacrifice

    def weight(trial: Trial, name: str) -> int:
        package = trial.resolution.package(name)
        return len(package.requires) if package else 0

    try:
        return lab.lock(kept)
    except NoSolution as error:
        if kept and error.is_blocked:
            return None
        loose = loosen(error, lambda more: lab.lock(merged(kept, *more)), allows, weight).result
    for each in without(loose.changes, *kept) if loose else ():
        loose = _nearest_pin(lab, loose, each) if loose and each.kind == "replace" else loose
    return loose


def _nearest_pin(lab: Lab, loose: Trial, change: Change) -> Trial:
    """Pin a package that was let go to the release nearest the source's pin that can be locked."""
    locked, said = loose.release(change), lab.drafter.declared_of(change.name)
    clauses = [clause for each in said for clause in each.clauses]
    if not (locked and clauses):
        return loose
    wanted, fits = Version(clauses[0].lstrip("<>=!~").removesuffix(".*")), Version(locked.version)
    versions = [each.version for each in lab.releases(loose).of(change)]
    others = [v for v in versions if not admits(",".join(clauses), str(v))]
    newer, older = [v for v in others if v >= wanted], [v for v in others if v < wanted][::-1]

    def plan(version: Version) -> Trial | None:
        return lab.plan(merged(loose.changes, change.limited(f"=={version}")))

    # A neighbour of the same series is the least step; then one that is merely next.
    neighbours = sorted(newer[:1] + older[:1], key=lambda v: v.release[:2] != wanted.release[:2])
    if found := next(filter(None, map(plan, neighbours)), None):
        return found
    low, high = sorted((fits, wanted))
    between = sorted((v for v in others if low < v < high), reverse=fits > wanted)
    return plan(bisect([fits, *between, wanted], lambda v: bool(plan(v)))[0]) or loose
