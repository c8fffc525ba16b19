"""One run of `revive`: lock, test, and search with a free hand until the test passes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envpin.knowledge.error_shapes import Family
from envpin.locking import pipeline
from envpin.locking.remedies import said_of
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.settings import Settings
from envpin.search import report
from envpin.search.blame import is_probably_own, is_surely_own
from envpin.search.drafts import Drafter
from envpin.search.ending import Found, Unrepaired, final_draft, telling_trials, unrepaired
from envpin.search.freedom import Freedom
from envpin.search.narrow import Mend, mends_of, narrowed
from envpin.search.pursuit import Pursuit
from envpin.search.smoke import Smoke
from envpin.search.trials import Bounds, Lab, OutOfBounds, Trial, open_lab
from envpin.search.unblock import unblocked


def revive(
    drafter: Drafter, smoke: Smoke, bounds: Bounds, settings: Settings, *, strict: bool = False
) -> Found:
    """If the test never passes, an earlier lock stays; with none, `lock`'s own is written."""
    smoke = replace(smoke, writes_bytecode=False)  # it would land among the project's files
    freedom = Freedom.to_revive(drafter.request)
    with open_lab(drafter, smoke, bounds, settings) as lab, telling_trials(lab):
        plain = None
        try:
            plain = drafter.first(settings)
        except NoSolution as error:
            settings.progress.step("It cannot be locked as it is, so looking for the least change")
            start = unblocked(lab, freedom, error)
        else:
            start = Trial(plain.stored)
            lab.start_from(replace(drafter, kept=plain.stored.lock))
        lab.begin(start)
        pursuit = Pursuit(lab, freedom)
        passing = pursuit.passing()
        if passing is None:
            error_to_show = _why_not(lab, pursuit.furthest)
            if plain and not drafter.job.previous and not strict:
                folder = pipeline.save(plain)[0].folder
                message = f"{folder} now holds what `envpin lock` gives, which fails the test"
                error_to_show.findings += (Finding("locked", "note", message),)
            raise error_to_show
        best, mends = _narrowed(lab, passing)
        made = plain if plain and not mends else final_draft(lab, best, report.remedies(mends))
    locked, _ = pipeline.save(made, strict=strict)
    return Found(len(lab.history), best, locked, mends, tuple(_overruled(mends, drafter)))


def _narrowed(lab: Lab, passing: Trial) -> tuple[Trial, list[Mend]]:
    """Only the source's own pins are worth the trials that finding the least step takes."""
    try:
        return narrowed(lab, passing, bisected={"replace"})
    except OutOfBounds:
        last = next(trial for trial in reversed(lab.history) if trial.passed)
        return last, mends_of(lab, last, {})


def _overruled(mends: Sequence[Mend], drafter: Drafter) -> Iterator[Finding]:
    for mend in mends:
        adjustment = mend.adjustment
        said = said_of(adjustment.name, drafter.declared)
        if said and adjustment.kind in ("replace", "drop"):
            is_moved = adjustment.kind == "replace"
            done = f"moved to {adjustment.requirement}" if is_moved else "left out"
            message = f"the source's own {said} was {done}: {report.reason(mend)}"
            hint = "the lock records this; to make it for everyone, change the source"
            yield Finding("pin-moved", "warning", message, (adjustment.name,), hint)


def _why_not(lab: Lab, trial: Trial) -> Unrepaired:
    failure = trial.failure
    assert failure
    if failure.is_overtime:
        hint = "if it is meant to run for long, --pass-after SECONDS counts that as passing"
        return unrepaired(lab, trial, "it did not end in time", hint)
    if failure.family == Family.DATA:
        return unrepaired(lab, trial, "the fault is in its data, not in the environment", "")
    if failure.family and failure.family.is_beyond_packages:
        return unrepaired(lab, trial, "no choice of packages can mend that", "")
    place = f" at {failure.places[-1]}" if failure.places else ""
    if is_surely_own(failure):
        why = f"the fault is in the project's own code{place}"
        return unrepaired(lab, trial, why, "mend the code, and run this again")
    asks_for_name = failure.family == Family.NAME and not failure.is_raised_by_package
    if is_probably_own(failure) or (place and (asks_for_name or not failure.cause)):
        why = f"no other environment that was tried helps, so the fault may be in the code{place}"
        return unrepaired(lab, trial, why, "if that code once worked, `envpin repair` searches on")
    return unrepaired(lab, trial, "nothing that was tried makes it pass", "")
