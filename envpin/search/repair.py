"""One run of `repair`: reproduce the failure, search, narrow, and only then write the lock."""

from __future__ import annotations

from envpin.environments.stage import TestOptions
from envpin.locking import pipeline
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings
from envpin.search import passes
from envpin.search.drafts import Drafter
from envpin.search.driver import search
from envpin.search.ending import Found, final_draft, unrepaired, untested
from envpin.search.fault import Fault
from envpin.search.lab import Bounds, open_lab
from envpin.search.narrowing import narrowed
from envpin.search.scope import Scope
from envpin.search.trial import Trial


def repair(stored: StoredLock, test: TestOptions, bounds: Bounds, settings: Settings) -> Found:
    """Make a lock pass with the fewest limits. If this raises, the lock is as it was."""
    with open_lab(Drafter.of_lock(stored, settings), test, bounds, settings) as lab:
        first, scope = lab.begin(Trial(stored)), Scope.to_repair(lab.drafter.request)
        if not first.failure:
            return Found(len(lab.history), first, findings=[*untested(lab, first)])
        if first.failure.may_be_chance:
            lab.repeat(first)
        lab.start_from(lab.drafter.recording(test.to_record))
        best = search(lab, lab.trial(()) or first, scope, passes.REPAIR)
        if best.failure:
            raise unrepaired(Fault(best, lab, scope))
        best, repairs = narrowed(lab, best)
        made = final_draft(lab, best, repairs)
    return Found(len(lab.history), best, pipeline.save(made)[0], repairs, [*untested(lab, best)])
