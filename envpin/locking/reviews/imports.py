"""Adds the distributions for what the code imports and the plan does not provide."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from envpin.distributions.modules import provides
from envpin.knowledge.conda_names import ONLY_ON_CONDA_FORGE
from envpin.knowledge.import_map import is_well_known
from envpin.locking.claims import claim_of_import
from envpin.locking.context import Context
from envpin.locking.plan import Assessment, Plan, Proposal
from envpin.model.claim import Claim, Claims
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.requirement import parse
from envpin.model.spec import Import, Usage


class Reviewer:
    """Reviews the project's own imports; or, given a `usage`, only those that it implies."""

    def __init__(self, context: Context, usage: Usage | None = None) -> None:
        self._context, self._usage = context, usage or context.spec.usage or Usage()
        self._finder = context.finder_for(usage) if usage else context.finder
        self._imports = self._finder.split(usage.implied if usage else context.imports)
        self._module_of: dict[Claim, str] = {}  # for each claim that was proposed

    def __call__(self, plan: Plan) -> Assessment:
        added = {
            claim: self._module_of[claim] for claim in plan.standing if claim in self._module_of
        }
        missing = [
            each
            for each in self._imports
            if not each.requirement or parse(each.requirement).applies(plan.target)
            if not self._is_provided(each, plan, [c for c in added if added[c] == each.module])
        ]
        # A name is trusted only once its files show that it has the module.
        modules = {each.module for each in missing}
        useful = {claim.package for claim in added if added[claim] not in modules}
        useless = tuple(claim for claim in added if claim.package not in useful)
        without = self._context.spec.without
        told = (each for each in missing if name_of(each.requirement or each.module) not in without)
        return Assessment(
            (len(missing), len(useless)),
            self._proposals(plan, missing, useless),
            [_unresolved(each) for each in told],
        )

    def _proposals(self, plan: Plan, missing: list[Import], useless: Claims) -> Iterator[Proposal]:
        if useless:
            yield Proposal(withdraw=useless)
        placed = self._finder.place(missing, plan.target, doubtful=False)
        yield from self._adding(placed, plan)
        yield from self._adding(self._finder.last_resorts(placed, plan.target), plan)

    def _adding(self, imports: Iterable[Import], plan: Plan) -> Iterator[Proposal]:
        wanted = (each for each in imports if self._context.may_add(name_of(each.requirement)))
        claims = {claim_of_import(each): each.module for each in wanted}
        self._module_of |= claims
        if new := tuple(claim for claim in claims if claim not in plan.claims):
            yield Proposal(new)

    def _is_provided(self, imported: Import, plan: Plan, added: Sequence[Claim]) -> bool:
        contents = self._context.contents(plan.solution)
        names = {name_of(imported.requirement), *(claim.package for claim in added)}
        if plan.from_conda.keys() & {*names, name_of(ONLY_ON_CONDA_FORGE.get(imported.module, ""))}:
            return True
        if imported.module in self._usage.rare and any(_is_a_burden(c, plan) for c in added):
            return False
        likely = [contents[name] for name in names if name in contents]
        # An sdist does not show the modules that it has yet to compile.
        return any(map(plan.solution.compiles, names)) or any(
            provides(each, imported.module) for each in (*likely, *contents.values())
        )


def _is_a_burden(claim: Claim, plan: Plan) -> bool:
    """Tell whether it brings a build that may fail, too high a price for a stray script."""
    graph = plan.solution.graph
    if is_well_known(claim.package):
        return False
    declared = {c.package for c in plan.standing if c.kind == "requirement"} & graph.pins.keys()
    brought = {claim.package, *graph.below(claim.package)}.difference(
        declared, *map(graph.below, declared)
    )
    return any(map(plan.solution.compiles, brought))


def _unresolved(imported: Import) -> Finding:
    return Finding(
        "unresolved-import",
        "warning",
        f"the code imports {imported.module}, which nothing in the lock provides",
        hint="if you know which distribution has it, add that with --with",
        where=imported.where,
    )
