"""One run of `revive`: lock a source, test it, and search with a free hand until it passes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envpin.environments.stage import TestOptions
from envpin.locking import pipeline
from envpin.model.errors import DeadPlace, NoSolution
from envpin.model.finding import Finding
from envpin.model.settings import Settings
from envpin.search import passes, report
from envpin.search.drafts import Drafter
from envpin.search.driver import search
from envpin.search.ending import Found, final_draft, unrepaired, untested
from envpin.search.fault import Fault
from envpin.search.lab import Bounds, OutOfBounds, open_lab
from envpin.search.narrowing import Repair, narrowed, repairs_of
from envpin.search.scope import Scope
from envpin.search.trial import Trial
from envpin.search.unblock import on_another_python, with_pins_moved

_NEEDS_LOGIN = (401, 407)  # such a place, or its proxy, is alive


def revive(
    drafter: Drafter, test: TestOptions, bounds: Bounds, settings: Settings, *, strict: bool = False
) -> Found:
    """Write a lock that passes. Failing that, an earlier lock stays, or `lock`'s is written."""
    try:
        return _revive(drafter, test, bounds, settings, strict=strict)
    except DeadPlace as dead:
        dropped = drafter.given.without_places or ()
        if dead.http_status in _NEEDS_LOGIN or dead.place in dropped:
            raise
        settings.progress.step(f"Going on without a dead place: {dead.message}")
        given = replace(drafter.given, without_places=(*dropped, dead.place))
    drafter = Drafter.of_source(drafter.source, given, drafter.out, drafter.how, settings)
    return revive(drafter, test, bounds, settings, strict=strict)


def _revive(
    drafter: Drafter, test: TestOptions, bounds: Bounds, settings: Settings, *, strict: bool
) -> Found:
    scope, plain = Scope.to_revive(drafter.request, drafter.job.spec.requires_python), None
    with open_lab(drafter, test, bounds, settings) as lab:
        try:
            plain = drafter.first(settings)
            start: Trial | None = Trial(plain.stored)
            lab.start_from(replace(drafter, kept=plain.stored.lock))
        except NoSolution as error:
            settings.progress.step("It cannot be locked as it is, so looking for the least change")
            if not (start := on_another_python(lab, scope, error) or with_pins_moved(lab, scope)):
                raise
        assert start
        best = search(lab, lab.begin(start), scope, passes.REVIVE)
        if best.failure:
            refusal = unrepaired(Fault(best, lab, scope))
            if plain and not drafter.job.previous and not strict:
                folder = pipeline.save(plain)[0].folder
                message = f"{folder} now holds what `envpin lock` gives, which fails the test"
                refusal.findings += (Finding("locked", "note", message),)
            raise refusal
        try:
            # Only the source's own pins are worth the trials that finding the least step takes.
            best, repairs = narrowed(lab, best, bisected={"replace"})
        except OutOfBounds:
            best = next(trial for trial in reversed(lab.history) if trial.passed)
            repairs = repairs_of(lab, best, {})
        made = plain if plain and not repairs else final_draft(lab, best, repairs)
    findings = [*_overruled(repairs, drafter), *untested(lab, best)]
    return Found(len(lab.history), best, pipeline.save(made, strict=strict)[0], repairs, findings)


def _overruled(repairs: Sequence[Repair], drafter: Drafter) -> Iterator[Finding]:
    for repair in repairs:
        change = drafter.with_what_it_replaces(repair.change)
        if change.replaces:
            done = f"moved to {change.requirement}" if change.kind == "replace" else "left out"
            message = f"the source's own {change.replaces} was {done}: {report.reason(repair)}"
            hint = "the lock records this; to make it for everyone, change the source"
            yield Finding("pin-moved", "warning", message, (change.name,), hint)
