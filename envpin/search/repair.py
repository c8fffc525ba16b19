"""One run of `repair`: reproduce, explore, narrow, confirm, and only then write the lock."""

from __future__ import annotations

from envpin.knowledge.error_shapes import Family
from envpin.locking import pipeline
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings
from envpin.search import report
from envpin.search.clues import Clues
from envpin.search.drafts import Drafter
from envpin.search.ending import Found, final_draft, furthest, telling_trials, unrepaired
from envpin.search.explore import Explorer
from envpin.search.freedom import Freedom
from envpin.search.narrow import Mend, narrowed
from envpin.search.smoke import Smoke
from envpin.search.trials import Bounds, Lab, Trial, open_lab

_ROUNDS_AGAINST_CHANCE = 3


def repair(stored: StoredLock, smoke: Smoke, bounds: Bounds, settings: Settings) -> Found:
    """Whatever it raises before its last step, the lock is as it was."""
    with (
        open_lab(Drafter.of_lock(stored, settings), smoke, bounds, settings) as lab,
        telling_trials(lab),
    ):
        first = lab.begin(Trial(stored))
        if not first.failure:
            return Found(len(lab.history), first)
        best, mends = _search(lab, first, first.failure)
        made = final_draft(lab, best, report.remedies(mends))
    return Found(len(lab.history), best, pipeline.save(made)[0], mends)


def _search(lab: Lab, first: Trial, failure: Clues) -> tuple[Trial, list[Mend]]:
    if not (failure.sdist or failure.family == Family.PYTHON):
        lab.repeat(first)
    passing = Explorer(lab, Freedom.to_repair(lab.drafter.request)).passing(first)
    if passing is None:
        last = furthest(lab.history)
        assert last.failure
        raise unrepaired(lab, last, "nothing that was tried makes it pass", _hint(last.failure))
    best, mends = narrowed(lab, passing)
    lab.repeat(best)
    for _ in range(0 if failure.is_steady else _ROUNDS_AGAINST_CHANCE - 1):
        lab.repeat(first)
        lab.repeat(best)
    return best, mends


def _hint(failure: Clues) -> str:
    if failure.cause and failure.family == Family.MODULE and not failure.owner:
        module = failure.cause.module
        return f"if you know the package that provides {module}, lock again with --with"
    if failure.frames or failure.sdist:
        return "your own pins and Python were kept: `envpin revive` may change those too"
    if failure.family == Family.PYTHON:
        return (
            "the fault is in the test itself, unless it is for another Python: see `envpin revive`"
        )
    return "no package is in the traceback, so the fault may be in the test itself"
