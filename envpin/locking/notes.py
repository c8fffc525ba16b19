"""Tells which claims stood and which gave way, from the plan that is locked."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from envpin.knowledge.build_tools import DEFAULT_TOOLS
from envpin.locking.plan import Plan
from envpin.model.claim import Claim, rank, strongest_first
from envpin.model.finding import Finding, Severity
from envpin.model.lock import SettledClaim
from envpin.resolver.project import NOW


def claim_findings(plan: Plan) -> Iterator[Finding]:
    """Yield a finding for each claim that the user did not make, and should know the fate of."""
    for claim in plan.claims:
        if not claim.package:
            continue
        if claim in plan.given_up:
            yield _given_up(plan, claim)
        elif not plan.meets(claim):
            yield from _outweighed(plan, claim)
        elif claim.note and (plan.chosen(claim) or claim.kind == "conda"):
            yield claim.note
        elif claim.kind == "hint" and plan.chosen(claim):
            message = f"`{claim.allows}` was taken from {claim.reason}"
            hint = f"to overrule it, add --with '{claim.package}==VERSION'"
            yield Finding("version-hint", "note", message, (claim.package,), hint, claim.where)


def _given_up(plan: Plan, claim: Claim) -> Finding:
    outcome = "its version was left open" if plan.chosen(claim) else "it was left out"
    message = f"{claim.requirement} ({claim.reason}) {plan.given_up[claim]}, so {outcome}"
    hint = f"to choose for yourself, use --with or --without {claim.package}"
    return Finding("guess", "warning", message, (claim.package,), hint, claim.where)


def _outweighed(plan: Plan, claim: Claim) -> Iterator[Finding]:
    """Report a claim that lost. For the code's that is a warning, and for a guess it is no news."""
    if claim.strength != "guess" and (version := plan.chosen(claim)):
        message = f"{claim.reason} points to {claim.requirement}, but the lock has {version}: "
        message += _why_lost(plan, claim)
        names, flag = (claim.package,), f"--with {shlex.quote(claim.allows)}"
        if claim.strength == "prose":
            yield Finding("version-hint", "note", message, names, where=claim.where)
        else:
            hint = f"if it fails, add {flag}"
            yield Finding("version-hint", "warning", message, names, hint, claim.where)


def source_findings(findings: Iterable[Finding], locked: Collection[str]) -> Iterator[Finding]:
    """Yield the source's findings, but call nothing left out that the lock has after all."""
    for each in findings:
        missing = tuple(name for name in each.packages if name not in locked)
        if each.code != "optional-import" or missing == each.packages:
            yield each
        elif missing:
            message = f"{each.message.rpartition(': ')[0]}: {', '.join(missing)}"
            yield replace(each, message=message, packages=missing)


def python_findings(plan: Plan, given: Iterable[Claim]) -> Iterator[Finding]:
    """Yield what the source says against the lock's Python. Naming one overrules in silence."""
    lost = [c for c in given if c.kind == "python" and c.strength != "guess" and not plan.meets(c)]
    if rank(plan.python.strength) > rank("declaration"):
        lost = [claim for claim in lost if not claim.named_python]
    for is_grave in (True, False):
        if group := [claim for claim in lost if (claim.strength != "prose") == is_grave]:
            said = ", ".join(f"{c.named_python or c.allows} ({c.reason})" for c in group[:4])
            message = f"Python {plan.target.python} ({plan.python.reason}) outweighs {said}"
            severity: Severity = "warning" if is_grave else "note"
            yield Finding("python", severity, message, hint="--python changes it")


def date_findings(plan: Plan, *, is_project: bool) -> Iterator[Finding]:
    """Yield what to know of a project with no date, or of a date that its Python has moved."""
    solution, eras = plan.solution, plan.solution.eras
    roots = {root.name for root in solution.catalogue.problem.roots} - {
        *eras.pinned,
        *DEFAULT_TOOLS,
    }
    roots = {name for name in roots & solution.graph.pins.keys() if solution.offer(name).files}
    if eras.default == NOW and not eras.is_flat and is_project and roots:
        message = "nothing shows when the project was written, so it gets today's releases"
        yield Finding("no-date", "note", message, hint="if it is older, give --as-of YYYY-MM-DD")
    if eras.unlifted >= eras.default or plan.python.strength == "guess":
        return
    crossed = {}
    for name in sorted(roots):
        project = solution.catalogue.project(name)
        if then := (project.ordinary & project.until(eras.unlifted)).bit_length():
            was, now = project.versions[then - 1], solution.version(name)
            # A year is no major version.
            if len(major := was.partition(".")[0]) < 4 and major != now.partition(".")[0]:
                crossed[name] = f"{name} from {was} to {now}"
    if crossed:
        message = (
            f"Python {plan.target.python} is younger than the project ({eras.unlifted}), which "
            f"takes {', '.join(crossed.values())}"
        )
        yield Finding("era-lifted", "warning", message, tuple(crossed), "try an older --python")


def date_claim(plan: Plan) -> Claim:
    """Return the claim that decided the date. Unless one was named, it is the era rule's."""
    eras = plan.solution.eras
    exact = [c for c in plan.claims if c.kind == "date" and c.allows[2:] == eras.default]
    deciding = (c for c in strongest_first(exact) if eras.is_flat or c.reason == eras.reason)
    return next(deciding, Claim("date", f"=={eras.default}", "guess", eras.reason))


def settled_claims(plan: Plan, unheard: Iterable[Claim]) -> tuple[SettledClaim, ...]:
    """Return the claims for the lock to record. Of the `unheard`, only those that lost count."""
    found = set()
    is_named = any(c.allows == plan.python.allows for c in plan.claims if c.kind == "python")
    ranked = () if is_named else (plan.python,)
    for claim in (
        *ranked,
        date_claim(plan),
        *plan.claims,
        *(c for c in unheard if not plan.meets(c)),
    ):
        is_met = plan.meets(claim)
        is_plain = claim.kind == "requirement" and claim.strength == "declaration"
        is_plain &= claim.purpose == "run"
        is_moot = claim.package and claim.kind != "conda" and not plan.chosen(claim)
        if not (is_met and (is_plain or is_moot)):
            lost = "" if is_met else _why_lost(plan, claim)
            facts = claim.allows, claim.strength, claim.reason, claim.purpose
            found.add(SettledClaim(claim.subject, *facts, lost))
    return tuple(
        sorted(
            found, key=lambda c: (c.subject, bool(c.lost), -rank(c.strength), c.allows, c.reason)
        )
    )


def _why_lost(plan: Plan, claim: Claim) -> str:
    if claim in plan.given_up:
        return f"it {plan.given_up[claim]}"
    if not claim.package:
        winner = plan.python if claim.kind == "python" else date_claim(plan)
        return f"it is {plan.chosen(claim)}: {winner.reason}"
    rivals = (c for c in plan.standing if c.package == claim.package and c.requirement.specifier)
    if rival := next(iter(strongest_first(rivals)), None):
        return f"{rival.requirement} from {rival.reason} outweighs it"
    return "no plan that meets it was better"
