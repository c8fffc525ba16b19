"""Adds the groups for tests, notebooks and examples to a plan, around the program's own pins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envpin.checks.overlaps import Distribution, find_overlaps
from envpin.distributions.modules import provides
from envpin.locking.claims import claim_of_import
from envpin.locking.context import Context
from envpin.locking.plan import Plan
from envpin.locking.reviews.inherited import inherited_usage
from envpin.locking.solver import Solver
from envpin.model.claim import Claim, Claims, Strength
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.spec import Group, Usage
from envpin.model.words import counted
from envpin.resolver.solve import Solution

_LARGE = 50 * 1024 * 1024


def with_groups(program: Plan, solver: Solver) -> Plan:
    """Return the plan with what the groups need.

    What the groups list comes first, then what they import and still lack, and last what those
    imports need in turn.
    """
    context, solver = solver.context, replace(solver, python=program.python, around=program)
    listed = (claim for group in context.spec.groups for claim in group.claims)
    plan = _extended(program, tuple(c for c in listed if _is_new(c, program, context)), solver)
    groups = context.spec.groups
    plan = _extended(plan, tuple(_import_claims(plan, groups, context)), solver)
    further = [
        Group(each.name, imports=inherited_usage(Usage(each.uses), plan.solution, context).implied)
        for each in groups
        if each.uses
    ]
    return _extended(plan, tuple(_import_claims(plan, further, context)), solver)


def _is_new(claim: Claim, program: Plan, context: Context) -> bool:
    is_locked = claim.package in program.solution.graph.pins and not claim.requirement.extras
    is_barred = claim.package in (
        *context.spec.without,
        *context.spec.provides,
        *program.from_conda,
    )
    return not (is_locked or is_barred)


def _extended(plan: Plan, claims: Claims, solver: Solver) -> Plan:
    """Solve with more claims. One that is a burden loses its version, and then its place."""
    program, heard, given_up = solver.around, (*plan.claims, *claims), dict(plan.given_up)
    assert program
    own = [replace(claim, is_optional=False) for claim in program.standing]
    wanted = [claim for claim in (*plan.standing, *claims) if claim.purpose != "run"]
    while claims:
        plan = solver.solve((*own, *wanted))
        burdens = dict(_burdens(program, plan, solver.context))
        given_up |= {**plan.given_up, **burdens}
        if not burdens:
            return replace(plan, claims=heard, given_up=given_up)
        wanted = [
            claim for claim in plan.standing if claim.purpose != "run" and claim not in burdens
        ]
        wanted += [c.unpinned for c in burdens if c.requirement.specifier and c.kind != "import"]
    return plan


def _import_claims(plan: Plan, groups: Sequence[Group], context: Context) -> Iterator[Claim]:
    contents = context.contents(plan.solution).values()
    finder = context.finder_for(Usage())
    refused = {claim.package for claim in plan.given_up}
    for group in groups:
        missing = [i for i in group.imports if not any(provides(c, i.module) for c in contents)]
        for each in finder.place(missing, plan.target, doubtful=False):
            name = name_of(each.requirement)
            if name and name not in refused and not each.listed_in:
                strength: Strength = "guess" if each.module in group.rare else "code"
                claim = replace(
                    claim_of_import(each), strength=strength, purpose=group.name, note=None
                )
                yield from [claim] if _is_new(claim, plan, context) else ()


def _burdens(program: Plan, plan: Plan, context: Context) -> Iterator[tuple[Claim, str]]:
    """Yield each claim of a group that could spoil the install or the program, with the cause."""
    solution, own = plan.solution, program.solution.graph.pins
    added = solution.graph.pins.keys() - own.keys()
    causes = {name: "would have to be compiled" for name in added if solution.compiles(name)}
    contents = context.contents(solution)
    every = [Distribution(name, solution.version(name), files) for name, files in contents.items()]
    for overlap in find_overlaps(every, plan.target, lambda name, path: None):
        if overlap.harmful and len(newcomers := added.intersection(overlap.names)) == 1:
            causes[min(newcomers)] = f"would overwrite {min(own.keys() & set(overlap.names))}"
    # These are worth their price only if the group's code is sure to need them.
    costs = {name: cost for name in added if (cost := _cost(solution, name))}
    imports = ((each, group) for group in context.spec.groups for each in group.imports)
    sure = {name_of(each.requirement) for each, group in imports if each.module not in group.rare}
    for claim in plan.standing:
        if claim.purpose != "run" and claim.package in solution.graph.pins:
            known = causes if claim.strength == "code" or claim.package in sure else costs | causes
            if brought := known.keys() & {claim.package, *solution.graph.below(claim.package)}:
                name = claim.package if claim.package in brought else min(brought)
                through = "" if name == claim.package else f"needs {name}, which "
                yield claim, through + known[name]


def _cost(solution: Solution, name: str) -> str:
    effects = solution.catalogue.release(name, solution.graph.pins[name]).effects
    if any(need.kind != "apt" for effect in effects for need in effect.system.needs):
        return "would need a native layer"
    is_large = any(file.size > _LARGE for file in solution.offer(name).files[:1])
    return "is a large download" if is_large else ""


def groups_of(program: Plan, plan: Plan, context: Context) -> dict[str, tuple[str, ...]]:
    """Return the groups that bring each package which the program does not need."""
    graph, contents = plan.solution.graph, context.contents(plan.solution)
    found: dict[str, set[str]] = {}
    for group in context.spec.groups:
        roots = {claim.package for claim in plan.standing if claim.purpose == group.name}
        roots |= {n for i in group.imports for n in contents if provides(contents[n], i.module)}
        for root in roots & graph.pins.keys():
            for name in {root, *graph.below(root)}:
                found.setdefault(name, set()).add(group.name)
    everyone = {group.name for group in context.spec.groups}
    added = graph.pins.keys() - program.solution.graph.pins.keys()
    return {name: tuple(sorted(found.get(name, everyone))) for name in added}


def group_findings(plan: Plan) -> Iterator[Finding]:
    """Yield one note for each group that lacks something which it asked for."""
    lacking: dict[str, dict[str, str]] = {}
    for claim, cause in plan.given_up.items():
        if claim.purpose != "run" and not plan.chosen(claim):
            lacking.setdefault(claim.purpose, {})[claim.package] = cause
    for group, causes in lacking.items():
        listed = "; ".join(f"{name} {cause}" for name, cause in sorted(causes.items()))
        message = f"the group `{group}` goes without {counted(len(causes), 'package')}: {listed}"
        yield Finding("group", "note", message, tuple(sorted(causes)), "to lock one, use --with")
