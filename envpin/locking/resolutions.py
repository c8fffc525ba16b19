"""Locks a job for one Python: a plan for each platform, and then each plan as a Resolution."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from envpin.base.locations import relative_indexes
from envpin.index.client import Index
from envpin.knowledge.rules.loading import load_rules
from envpin.locking import notes, platforms
from envpin.locking.assemble import Assembler
from envpin.locking.builds import Builds
from envpin.locking.channels import Channels
from envpin.locking.claims import claims_of
from envpin.locking.context import Context
from envpin.locking.direct import read_directs
from envpin.locking.job import Job
from envpin.locking.native.needs import check_asked, with_native_layer
from envpin.locking.plan import Plan
from envpin.locking.planner import best_plan, load_reviews
from envpin.locking.solver import Solver
from envpin.model.claim import Claim, Claims, rank
from envpin.model.finding import Finding, in_order
from envpin.model.lock import Lock, Resolution
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.resolver.problem import Unsolvable


class Locker:
    """`job`, and the earlier lock in it, have at most one Python."""

    def __init__(self, job: Job, index: Index, settings: Settings, *, refresh: bool) -> None:
        options, earlier = job.request.options, job.earlier
        pinned = earlier.lock if earlier.keeps_pins else None
        directs = read_directs(job.spec, pinned, earlier.upgrades, options, job.folder, settings)
        spec = directs.spec
        plain = {need.name for need in spec.requirements if ";" not in need.text}
        index.expect(sorted(plain - {*directs.releases, *spec.without}))
        is_builtin = options.rules is not False
        book = load_rules(spec.rule_files, builtin=is_builtin, cache=index.cache)
        rules = book if is_builtin or spec.rule_files else None
        builds, backends = Builds(index, rules), None
        if options.allow_build:
            from envpin.locking.backends import Backends

            backends = Backends(job, index, builds, settings)
        if earlier.lock:
            was = earlier.lock.request
            spec = replace(spec, committed=was.committed, dated_by=was.dated_by)
        channels = Channels(job, settings, refresh=refresh)
        self._context = context = Context(
            spec=spec,
            options=options,
            earlier=earlier,
            settings=settings,
            index=index,
            channels=channels,
            directs=directs.releases,
            rules=rules,
            backends=backends,
        )
        self._job, self._findings = job, [*spec.findings, *directs.findings]
        self._claims, self._reviews = claims_of(spec, options), load_reviews(context)
        self._claims += context.own.claims() if context.own else ()
        self._assembler = Assembler(context, job.folder, builds)

    def lock(self) -> Lock:
        context, spec = self._context, self._context.spec
        wanted, optional = platforms.choose(context.options, spec, context.earlier.lock)
        context.index.soon(partial(context.index.listing, "pip"))
        first = self._first_plan(wanted[0])
        targets = [Solver(context, each).target(first.target.python) for each in wanted[1:]]
        plans, findings = platforms.share(
            first, targets, optional, partial(self._plan_like, first), first_stays=spec.builtin
        )
        resolutions, found = zip(*map(self._resolution, plans), strict=True)
        check_asked(resolutions, context.options)
        labels = [each.target.platform for each in resolutions]
        findings += platforms.pooled("on", dict(zip(labels, found, strict=True)))
        findings += notes.source_findings(self._findings, resolutions[0].versions)
        findings += notes.python_findings(first, self._claims)
        findings += [
            *notes.date_findings(first, is_project=bool(spec.root)),
            *self._about_options(),
        ]
        day, dating = notes.date_claim(plans[0]), first.solution.catalogue.problem.dating
        request = replace(
            self._job.request,
            python_reason=first.python.reason,
            answers=context.backends.answers(resolutions) if context.backends else (),
            as_of=plans[0].chosen(day),
            as_of_reason=day.reason,
            committed=dating.fallback,
            dated_by=spec.dated_by if dating.fallback else "",
        )
        indexes = relative_indexes(spec.indexes, self._job.folder)
        return Lock(
            spec.name,
            request,
            resolutions,
            spec.description,
            indexes,
            spec.smoke,
            in_order(findings),
            project=context.own.project(request.source) if context.own else None,
        )

    def _first_plan(self, platform: str) -> Plan:
        """Return the first platform's plan, which decides the Python."""
        context, claims, python = self._context, self._claims, self._earlier_python()
        # The evidence is weighed without the old pins, which would hide what it asks for.
        if context.spec.usage or not context.earlier.lock:
            afresh = self._plan(Solver(context, platform), claims)
            if not context.earlier.lock:
                return afresh
            if python is None or python.allows == afresh.python.allows:
                python, claims = afresh.python, afresh.claims
        return self._plan(Solver(context, platform, python, keeps_pins=True), claims)

    def _plan(self, solver: Solver, claims: Claims) -> Plan:
        """Return the best plan. What the index cannot solve, conda-forge may supply."""
        reviews = list(self._reviews.values())
        try:
            return best_plan(solver, claims, reviews)
        except Unsolvable as error:
            from envpin.locking.blockers import with_every_blocker
            from envpin.locking.reviews.conda import stand_ins

            python = Claim.of_python(error.target.python, "guess", "the requirements' first choice")
            is_asked = any(claim.kind == "conda" for claim in claims)
            supplied, unasked = (
                ((), []) if is_asked else stand_ins(self._context, error.target, None)
            )
            if supplied:
                named = (c for c in solver.pythons(claims) if c.named_python == error.target.python)
                return self._plan(replace(solver, python=next(named, python)), claims + supplied)
            failure = with_every_blocker(error, claims, replace(solver, python=python).solve)
            failure.findings += (*self._findings, *unasked)
            raise failure from None

    def _plan_like(self, first: Plan, target: Target, shared: Mapping[str, str]) -> Plan:
        """Return another platform's plan. The claims stay, but it may lack other imports."""
        solver = Solver(self._context, target.platform_option, first.python, True, shared)
        imports = [review for name, review in self._reviews.items() if name == "imports"]
        return best_plan(solver, first.claims, imports)

    def _earlier_python(self) -> Claim | None:
        """Return the earlier lock's Python, unless the evidence names one or rules it out."""
        if not (earlier := self._context.earlier.lock):
            return None
        target = earlier.resolution().target
        for claim in (claim for claim in self._claims if claim.kind == "python"):
            is_firm = rank(claim.strength) >= rank("code")
            if claim.named_python or (is_firm and not claim.allows_python(target)):
                return None
        return Claim.of_python(earlier.python, "guess", earlier.request.python_reason)

    def _resolution(self, program: Plan) -> tuple[Resolution, list[Finding]]:
        context, request = self._context, self._job.request
        before = context.earlier.kept(program.target)
        kept = "kept from the previous lock" if before else "shared with another platform"
        plan, resolution, findings = self._with_groups(program, kept)
        assessments = [review(program) for review in self._reviews.values()]
        findings += [*notes.claim_findings(program), *(f for v in assessments for f in v.findings)]
        unheard = (
            *context.spec.overruled,
            *(c for assessment in assessments for c in assessment.unmet),
        )
        of_groups = [claim for claim in notes.settled_claims(plan, ()) if claim.purpose != "run"]
        resolution = replace(
            resolution, claims=(*notes.settled_claims(program, unheard), *of_groups)
        )
        resolution, of_layer = with_native_layer(resolution, plan, context)
        asked = context.earlier.lock and context.earlier.lock.request
        is_same = asked and (asked.digest, asked.options) == (request.digest, request.options)
        if before and is_same and _pins(resolution) == _pins(before):
            # A newer release on the index is no reason to reword a choice that stands.
            pairs = zip(resolution.packages, before.packages, strict=True)
            packages = tuple(replace(new, why=was.why, held_by=was.held_by) for new, was in pairs)
            resolution = replace(resolution, packages=packages, claims=before.claims)
        return resolution, findings + of_layer

    def _with_groups(self, program: Plan, kept: str) -> tuple[Plan, Resolution, list[Finding]]:
        """Add the groups to a plan, and assemble it. What is said of the rest stays as it is."""
        context = self._context
        if not context.spec.groups:
            return program, *self._assembler.resolution(program, kept)
        from envpin.locking import groups

        solver = Solver(context, program.target.platform_option, keeps_pins=True)
        plan = groups.with_groups(program, solver)
        resolution, findings = self._assembler.resolution(plan, kept)
        own = {each.name: each for each in self._assembler.packages(program, kept)}
        labels = groups.groups_of(program, plan, context)
        packages = tuple(
            replace(each, why=was.why, held_by=was.held_by, asked=was.asked, modules=was.modules)
            if (was := own.get(each.name))
            else replace(each, groups=labels.get(each.name, ()), modules=())
            for each in resolution.packages
        )
        # What only a group's packages give reason to say must not fail `--strict`.
        findings = [
            replace(each, severity="note") if each.packages and each.packages[0] in labels else each
            for each in findings
        ]
        return (
            plan,
            replace(resolution, packages=packages),
            [*findings, *groups.group_findings(plan)],
        )

    def _about_options(self) -> Iterator[Finding]:
        options = self._context.options
        yield from platforms.host_findings(options, self._context.spec)
        if options.gpu and options.rules is False:
            message = "the rules supply the CUDA libraries, so --gpu adds none under --no-rules"
            yield Finding("gpu", "warning", message)


def _pins(resolution: Resolution) -> list[str]:
    return [resolution.target.python, *(package.pin for package in resolution.packages)]
