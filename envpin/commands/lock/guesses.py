"""Requirements that are guesses: imports, and hints. They are loosened or dropped, never fatal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from envpin.commands.lock.blockers import Solver, loosened, repeated, with_every_blocker
from envpin.distributions.modules import provides
from envpin.knowledge.import_map import is_well_known
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.release import Contents
from envpin.model.requirement import parse
from envpin.model.spec import Import, Need, Spec
from envpin.model.target import Target
from envpin.resolver.solve import Solution


@dataclass
class Settled:
    solution: Solution
    needs: list[Need]
    findings: list[Finding] = field(default_factory=list)


def import_needs(spec: Spec, imports: Sequence[Import]) -> list[Need]:
    """What the curated map makes of these imports, less what the user has spoken of."""
    named = {need.name for need in spec.requirements} | {*spec.without, ""}
    needs = (
        Need(name_of(each.requirement), each.requirement, each.where, optional=True)
        for each in imports
    )
    return [need for need in needs if need.name not in named]


def settle(
    spec: Spec,
    target: Target,
    solve: Solver,
    contents_of: Callable[[Solution], dict[str, Contents]],
) -> Settled:
    """Solve the declared requirements, then add what the code imports and they do not provide."""
    try:
        declared = _solve_leniently(list(spec.requirements), solve)
    except NoSolution as error:
        merged = with_every_blocker(
            error, spec.requirements, lambda needs: _solve_leniently(list(needs), solve).solution
        )
        merged.findings += repeated(spec.requirements, merged.roots)
        raise merged from None
    imports = [each for each in spec.imports if _applies(each, target)]
    missing = _missing(imports, contents_of(declared.solution)) if imports else []
    added, settled = import_needs(spec, missing), declared
    while added:
        settled = _solve_leniently([*declared.needs, *added], solve)
        settled.findings += declared.findings
        # A name from the map is trusted only once its files show that it has the module.
        absent = _missing(missing, contents_of(settled.solution))
        useful = {name_of(each.requirement) for each in missing if each not in absent}
        if all(
            need.name in useful or need.name not in settled.solution.graph.pins for need in added
        ):
            break
        added, settled = [need for need in added if need.name in useful], declared
    absent = _missing(missing, contents_of(settled.solution)) if missing else []
    asked = {need.name: need for need in settled.needs if need not in declared.needs}
    settled.findings += [
        _not_locked(each) if each in absent else _added(each, asked[name_of(each.requirement)])
        for each in missing
        if (each in absent or name_of(each.requirement) in asked)
        and name_of(each.requirement) not in spec.without
    ]
    return settled


def _applies(imported: Import, target: Target) -> bool:
    return not imported.requirement or parse(imported.requirement).applies(target)


def _missing(imports: Sequence[Import], contents: dict[str, Contents]) -> list[Import]:
    def is_provided(imported: Import) -> bool:
        likely = contents.get(name_of(imported.requirement))
        if likely and provides(likely, imported.module):
            return True
        return any(provides(each, imported.module) for each in contents.values())

    return [imported for imported in imports if not is_provided(imported)]


def _solve_leniently(needs: list[Need], solve: Solver) -> Settled:
    findings: list[Finding] = []
    while True:
        try:
            return Settled(solve(needs), needs, findings)
        except NoSolution as error:
            guesses = [need for need in needs if need.optional and need.name in error.roots]
            guesses.sort(key=lambda need: (not parse(need.text).specifier, need.text))
            if not guesses:
                raise
            for need in guesses if error.is_blocked else guesses[:1]:
                # Where conda's version is not on the index, the name there may be a stranger's.
                is_trusted = not error.is_blocked or need.reason or is_well_known(need.name)
                is_kept = bool(parse(need.text).specifier and is_trusted)
                needs = [each for each in needs if each is not need]
                needs += [replace(loosened(need), reason="")] if is_kept else []
                findings.append(_given_up(need, error.is_blocked, is_kept))


def _given_up(need: Need, is_blocked: bool, is_kept: bool) -> Finding:
    source = f" ({need.reason})" if need.reason else ""
    cause = "has no usable release" if is_blocked else "conflicts with the rest"
    outcome = "its version was left open" if is_kept else "it was left out"
    message = f"{parse(need.text)}{source} {cause}, so {outcome}"
    hint = f"to choose for yourself, use --with or --without {need.name}"
    return Finding("guess", "warning", message, (need.name,), hint, need.where)


def _added(imported: Import, need: Need) -> Finding:
    requirement = parse(need.text)
    is_hinted = bool(imported.evidence and requirement.specifier)
    message = f"added {requirement}, because the code imports {imported.module}"
    message += f" (the version is from {imported.evidence})" if is_hinted else ""
    return Finding("import", "note", message, (requirement.name,), where=imported.where)


def _not_locked(imported: Import) -> Finding:
    return Finding(
        "unresolved-import",
        "warning",
        f"the code imports {imported.module}, which nothing in the lock provides",
        hint="if you know which distribution has it, add that with --with",
        where=imported.where,
    )
