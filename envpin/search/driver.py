"""The one search: it keeps the trial that got furthest, and asks each pass in turn for better."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from envpin.model.change import Change, Changes, merged
from envpin.search import budgets
from envpin.search.fault import Fault
from envpin.search.lab import Lab
from envpin.search.progress import is_further
from envpin.search.scope import Scope
from envpin.search.trial import Trial


class Pass(NamedTuple):
    """One way to mend a fault."""

    # It yields what to try, likeliest first: one change, or several that go together.
    propose: Callable[[Fault], Iterable[Change | Changes]]
    trials: int = budgets.REMEDIES
    # A remedy is what the error calls for. A bisection runs trials of its own to find a change.
    kind: Literal["remedy", "guess", "bisection"] = "remedy"
    when: Callable[[Fault], bool] = lambda _: True
    overrules: bool = False  # it is a last resort, which changes the source's own requirements


def search(lab: Lab, start: Trial, scope: Scope, passes: Sequence[Pass]) -> Trial:
    """Return a trial that passes, or else the one that got furthest."""
    driver = _Driver(lab, scope, start)
    while driver.best.failure and driver.improve(driver.best, passes, budgets.UNLIMITED):
        pass
    return driver.best


class _Driver:
    def __init__(self, lab: Lab, scope: Scope, start: Trial) -> None:
        self._lab, self._scope = lab, scope
        self.best = start
        self._mended: set[tuple[object, ...]] = set()  # faults that are behind it
        self._explored: set[tuple[object, ...]] = set()  # faults, with the passes that they had

    def improve(self, trial: Trial, passes: Sequence[Pass], trials: int) -> bool:
        """Try the passes on a failed trial, and return whether one of them got further."""
        history = self._lab.history
        self._explored.add((_fault(trial), *passes))
        end = len(history) + trials
        faults = {
            False: Fault(trial, self._lab, self._scope),
            True: Fault(trial, self._lab, self._scope.overruling),
        }
        for step in passes:
            fault, limit = faults[step.overrules], min(len(history) + step.trials, end)
            if len(history) >= end or not step.when(fault):
                continue
            for changes in islice(self._proposals(step, fault), budgets.PROPOSALS):
                tried = self._lab.trial(changes, may_predict=True)
                spent = len(history)
                if tried and (self._accept(tried) or self._detour(tried, step, passes, end)):
                    return True
                if step.kind == "remedy":  # its detour is not at the cost of its other proposals
                    limit = min(limit + len(history) - spent, end)
                if len(history) >= limit:
                    break
        return False

    def _proposals(self, step: Pass, fault: Fault) -> Iterable[Changes]:
        for proposal in step.propose(fault):
            new = (proposal,) if isinstance(proposal, Change) else proposal
            changes = merged(fault.trial.changes, *new)
            if not (new and all(map(fault.scope.allows, new))):
                continue
            # A last resort spends no trial on what an earlier pass could have tried.
            if not step.overrules or any(c.overrules for c in new) or self._lab.known(changes):
                yield changes

    def _accept(self, tried: Trial) -> bool:
        """Take a trial as the best if it got further. This is the only place that does."""
        if _fault(tried) in self._mended or not is_further(tried, self.best):
            return False
        self._mended.add(_fault(self.best))
        self.best = tried
        return True

    def _detour(self, tried: Trial, step: Pass, passes: Sequence[Pass], end: int) -> bool:
        """Try to mend a trial that is no further: its change may have uncovered the new error."""
        if step.kind == "remedy":
            further = [each for each in passes if each.kind != "bisection"]
            trials = budgets.DETOUR_AFTER_REMEDY
        else:
            remedies = (each for each in passes if each.kind == "remedy")
            further = [each for each in remedies if step.overrules or not each.overrules]
            trials = budgets.DETOUR_AFTER_GUESS
        trials = min(trials, end - len(self._lab.history))
        is_met = _fault(tried) in (_fault(self.best), *self._mended)
        is_met |= (_fault(tried), *further) in self._explored
        # A bisection has surely mended something, even if that leaves the same error.
        return (step.kind == "bisection" or not is_met) and self.improve(tried, further, trials)


def _fault(trial: Trial) -> tuple[object, ...]:
    """Return what tells a trial's fault from another."""
    return (trial.part, trial.failure.signature) if trial.failure else ()
