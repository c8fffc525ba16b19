"""Takes a requirement from conda-forge where the index lacks it, or it would be compiled."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.distributions.modules import provides
from envpin.knowledge.conda_names import ONLY_ON_CONDA_FORGE, conda_name_of
from envpin.knowledge.import_map import is_well_known
from envpin.knowledge.native import SLOW_TO_BUILD
from envpin.locking.context import Context
from envpin.locking.native.needs import FROM_FILE
from envpin.locking.plan import Assessment, Plan, Proposal
from envpin.model.claim import Claim, Claims, Strength
from envpin.model.errors import SurroundingsError
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.native import CHANNEL, CondaFile, NativeNeed
from envpin.model.requirement import Requirement, admits, parse
from envpin.model.target import Target
from envpin.resolver.problem import Problem
from envpin.resolver.project import Project
from envpin.resolver.solve import Solution


class Reviewer:
    def __init__(self, context: Context) -> None:
        self._context = context

    def __call__(self, plan: Plan) -> Assessment:
        # The channel is asked about one Python, so it has one say in a lock.
        if plan.from_conda:
            return Assessment((0,))
        found, findings = stand_ins(self._context, plan.target, plan.solution)
        python = Claim.of_python(plan.target.python, "code", plan.python.reason)
        return Assessment((len(found),), [Proposal((*found, python))] if found else [], findings)


def stand_ins(
    context: Context, target: Target, solution: Solution | None
) -> tuple[Claims, list[Finding]]:
    """Return a claim for each package that the channel can give, and what it could not be asked.

    `solution` is the index's own.
    """
    if context.options.native == "never":
        return (), []
    found, unasked, cause = {}, set(), ""
    for name, need, strength in _candidates(context, target, solution):
        try:
            is_given = name not in found and _is_on_channel(need, target, context)
        except SurroundingsError as error:
            is_given, cause = False, context.channels.excuse(error)
            unasked.add(name)
        if is_given:
            channels = " or ".join([CHANNEL, *(context.options.channels or ())])
            note = Finding(
                "native", "note", f"{name} comes from {channels}, for {need.by}", (name,)
            )
            found[name] = Claim("conda", need.spec, strength, need.by, name, note=note)
    names = tuple(sorted(unasked))
    message = f"{CHANNEL} cannot be reached ({cause}), so it was not asked for {', '.join(names)}"
    hint = "name a mirror in CONDA_CHANNEL_ALIAS, or do without it by --native never"
    findings = [Finding("native", "warning", message, names, hint)] if names else []
    return tuple(found.values()), findings


def _candidates(
    context: Context, target: Target, solution: Solution | None
) -> Iterator[tuple[str, NativeNeed, Strength]]:
    """Yield each distribution that is in want of a stand-in, with the specs to try in turn."""
    spec, pins = context.spec, solution.graph.pins if solution else {}

    def is_provided(module: str) -> bool:
        return bool(
            solution and any(provides(c, module) for c in context.contents(solution).values())
        )

    for each in spec.imports:
        conda = ONLY_ON_CONDA_FORGE.get(each.module)
        if conda and name_of(conda) not in spec.without and not is_provided(each.module):
            yield name_of(conda), NativeNeed(conda, f"the import of {each.module}"), "code"
    # A package that the source gives a place of its own is never taken from another.
    if spec.indexes.no_index or spec.indexes.index_url:
        return
    tied = {*dict(spec.indexes.tied), *context.directs}
    wanted: list[tuple[Requirement, str, Strength]] = [
        (
            parse(need.text),
            FROM_FILE if spec.conda and need.optional else "the source",
            need.strength,
        )
        for need in spec.requirements
        if need.name not in tied
    ]
    wanted += [
        (parse(each.requirement), f"the import of {each.module}", "code")
        for each in context.imports
        if context.may_add(name := name_of(each.requirement)) and name not in pins
        if not is_provided(each.module)
    ]
    entries = {entry.distribution: entry.spec for entry in (spec.conda or CondaFile()).entries}
    for requirement, by, strength in (each for each in wanted if each[0].applies(target)):
        name, entry = requirement.name, entries.get(requirement.name)
        version = solution.version(name) if solution and name in pins else ""
        is_met = bool(version) and admits(requirement.specifier, version)
        is_left_out = entry and solution and not version
        is_compiled = solution and solution.compiles(name)
        if entry and (is_compiled or _is_of_another_channel(name, entry, target, context)):
            yield name, NativeNeed(entry, FROM_FILE), strength
        elif is_left_out or (not is_met and _index_lacks(requirement, target, context)):
            as_asked = f"{conda_name_of(name)} {requirement.specifier}".strip()
            yield name, NativeNeed(entry or as_asked, by), strength
            if entry and not version:  # then any version is better than none
                yield name, NativeNeed(entry.partition(" ")[0], by), strength
    for name in SLOW_TO_BUILD:
        if (
            solution
            and solution.compiles(name)
            and name not in tied
            and _is_unasked(name, solution)
        ):
            pin = f"{conda_name_of(name)} =={solution.version(name)}"
            yield name, NativeNeed(pin, "want of a wheel"), "code"


def _is_unasked(name: str, solution: Solution) -> bool:
    """Tell whether nobody asked for the build, as `--no-binary` does."""
    return solution.catalogue.problem.no_binary.isdisjoint((name, ":all:"))


def _is_of_another_channel(name: str, spec: str, target: Target, context: Context) -> bool:
    """Tell whether a `--channel` has it, so that the index's package may be only a namesake."""
    if not context.options.channels or is_well_known(name):
        return False
    from envpin.conda.channel import locked, spec_name

    packages = [p for p in context.earlier.native(target).packages if p.name == spec_name(spec)]
    if not packages:
        packages = list(map(locked, context.channels.of(target).records([spec_name(spec)])))
    return bool(packages) and all(package.channel for package in packages)


def _index_lacks(wanted: Requirement, target: Target, context: Context) -> bool:
    project = Project(wanted.name, Problem(target, ()), context.index)
    return next(project.usable(project.matching(wanted.specifier)), None) is None


def _is_on_channel(need: NativeNeed, target: Target, context: Context) -> bool:
    from envpin.conda.layer import can_solve

    before = context.earlier.native(target)
    if before.packages and need in before.needs and need.spec not in before.unmet:
        return True
    return can_solve(context.channels.of(target), [f"python={target.python}", need.spec])
