"""Requirements that are guesses: imports, and hints. They are loosened or dropped, never fatal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from envpin.distributions.modules import provides
from envpin.knowledge.import_map import is_well_known
from envpin.locking.blockers import Solver, loosened, repeated, with_every_blocker
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.release import Contents
from envpin.model.requirement import parse
from envpin.model.spec import Import, Need, Spec
from envpin.model.target import Target
from envpin.resolver.solve import Solution

if TYPE_CHECKING:
    from envpin.locking.placing import Placer

ContentsOf = Callable[[Solution], dict[str, Contents]]


@dataclass
class Settled:
    """A solution, once guessed requirements are kept or dropped."""

    solution: Solution
    needs: list[Need]
    findings: list[Finding] = field(default_factory=list)
    placed: tuple[Import, ...] = ()  # the imports that only the table or the index could place


def all_imports(spec: Spec) -> list[Import]:
    return [*spec.imports, *(spec.usage.implied if spec.usage else ())]


def import_needs(spec: Spec, imports: Sequence[Import]) -> list[Need]:
    """The requirements of these imports, less what the user has spoken of."""
    named = {need.name for need in spec.requirements} | {*spec.without, ""}
    needs = (
        Need(
            name_of(each.requirement),
            each.requirement,
            each.where,
            optional=True,
            is_hint=each.is_hint or each.is_doubtful,
            is_doubtful=each.is_doubtful,
        )
        for each in imports
    )
    return [need for need in needs if need.name not in named]


def settle(
    spec: Spec, target: Target, solve: Solver, contents_of: ContentsOf, placer: Placer | None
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
    imports = [each for each in all_imports(spec) if _applies(each, target)]
    if not imports:
        return declared
    missing = _missing(placer.split(imports) if placer else imports, declared, contents_of)
    unknown = {each.module for each in missing if not each.requirement}
    if placer:
        missing = placer.place(missing, target, doubtful=False)
    settled = _with_imports(spec, declared, missing, solve, contents_of)
    if placer and (left := _missing(missing, settled, contents_of)):
        found = {each.module: each for each in placer.last_resorts(left, target)}
        missing = [found.get(each.module, each) for each in missing]
        if found:
            settled = _with_imports(spec, declared, missing, solve, contents_of)
    absent = _missing(missing, settled, contents_of)
    asked = {need.name: need for need in settled.needs if need not in declared.needs}
    settled.findings += [
        _not_locked(each) if each in absent else _added(each, asked[name_of(each.requirement)])
        for each in missing
        if (each in absent or name_of(each.requirement) in asked)
        and name_of(each.requirement or each.module) not in spec.without
    ]
    settled.placed = tuple(each for each in missing if each.requirement and each.module in unknown)
    return settled


def _with_imports(
    spec: Spec, declared: Settled, imports: list[Import], solve: Solver, contents_of: ContentsOf
) -> Settled:
    added = import_needs(spec, imports)
    while added:
        settled = _solve_leniently([*declared.needs, *added], solve, declared.needs)
        settled.findings += declared.findings
        # A name is trusted only once its files show that it has the module.
        absent = _missing(imports, settled, contents_of)
        useful = {
            name_of(each.requirement)
            for each in imports
            if each not in absent and not _is_a_burden(each, spec, settled, declared)
        }
        if all(need.name in useful for need in added if need.name in settled.solution.graph.pins):
            return settled
        added = [need for need in added if need.name in useful]
    return replace(declared, findings=list(declared.findings))


def _is_a_burden(imported: Import, spec: Spec, settled: Settled, declared: Settled) -> bool:
    """A build that may fail is too high a price for what only a stray script imports."""
    name, is_rare = name_of(imported.requirement), spec.usage and imported.module in spec.usage.rare
    graph = settled.solution.graph
    if not is_rare or name not in graph.pins or is_well_known(name):
        return False
    brought = {name, *graph.below(name)} - declared.solution.graph.pins.keys()
    return any(_compiles(settled.solution, each) for each in brought)


def _compiles(solution: Solution, name: str) -> bool:
    position = solution.graph.pins.get(name)
    return (
        position is not None and solution.catalogue.release(name, position).metadata.needs_compiler
    )


def _applies(imported: Import, target: Target) -> bool:
    return not imported.requirement or parse(imported.requirement).applies(target)


def _missing(imports: Sequence[Import], settled: Settled, contents_of: ContentsOf) -> list[Import]:
    contents = contents_of(settled.solution)

    def is_provided(imported: Import) -> bool:
        name = name_of(imported.requirement)
        # An sdist does not show the modules that it has yet to compile.
        if name in contents and provides(contents[name], imported.module):
            return True
        if _compiles(settled.solution, name):
            return True
        return any(provides(each, imported.module) for each in contents.values())

    return [imported for imported in imports if not is_provided(imported)]


def _solve_leniently(needs: list[Need], solve: Solver, solvable: Sequence[Need] = ()) -> Settled:
    """`solvable` are those of the needs that are known to have a solution."""
    findings: list[Finding] = []
    while True:
        try:
            return Settled(solve(needs), needs, findings)
        except NoSolution as error:
            guesses = [need for need in needs if need.optional and need.name in error.roots]
            if solvable and not guesses:
                guesses = [need for need in needs if need.optional and need not in solvable]
            guesses.sort(key=lambda need: (not parse(need.text).specifier, need.text))
            if not guesses:
                raise
            for need in guesses if error.is_blocked else guesses[:1]:
                # Where conda's version is not on the index, the name there may be a stranger's.
                is_trusted = not error.is_blocked or need.reason or is_well_known(need.name)
                is_kept = bool(parse(need.text).specifier and is_trusted and not need.is_doubtful)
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
    reason = imported.reason or f"the code imports {imported.module}"
    message = f"added {requirement}, because {reason}"
    message += f" (the version is from {imported.evidence})" if is_hinted else ""
    if imported.listed_in:
        message += f"; it is little known today, but was much downloaded in {imported.listed_in}"
    elif imported.is_doubtful:
        message += "; it is little known, but years old, and its wheel has the names in use"
    else:
        return Finding("import", "note", message, (requirement.name,), where=imported.where)
    hint = f"make sure that it is the one that you mean, or give --without {need.name}"
    return Finding("doubtful-import", "warning", message, (need.name,), hint, imported.where)


def _not_locked(imported: Import) -> Finding:
    return Finding(
        "unresolved-import",
        "warning",
        f"the code imports {imported.module}, which nothing in the lock provides",
        hint="if you know which distribution has it, add that with --with",
        where=imported.where,
    )
