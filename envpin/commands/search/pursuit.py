"""The search of `revive`: mend one fault after another, and know when the rest is not ours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from envpin.commands.doctor.shapes import Family
from envpin.commands.search.adjustment import Adjustment, Adjustments, merged
from envpin.commands.search.blame import is_surely_own, patience
from envpin.commands.search.elimination import Elimination
from envpin.commands.search.eras import days_around, other_pythons, python_of
from envpin.commands.search.freedom import Freedom
from envpin.commands.search.ideas import Ideas
from envpin.commands.search.places import headway
from envpin.commands.search.trials import Lab, Trial
from envpin.knowledge.stdlib import python_key

_DIRECT_TRIALS = 5
_LAST_RESORT_TRIALS = 4
_MOST_IDEAS = 24
_MOST_SETBACKS = 2


class _DeadEnd(Exception):
    """The test got further, and met a fault that nothing mends. Going back would not help."""


class Pursuit:
    def __init__(self, lab: Lab, freedom: Freedom) -> None:
        self._lab, self._freedom = lab, freedom
        self._elimination = Elimination(lab, freedom)
        self._cures: dict[str, Adjustments | None] = {}  # for each fault that was met
        self.furthest = lab.history[0]

    def passing(self) -> Trial | None:
        try:
            return self._mend(self.furthest, setbacks=0)
        except _DeadEnd:
            return None

    def _mend(self, trial: Trial, setbacks: int) -> Trial | None:
        """After a setback, which an idea of ours may have caused, only direct ideas are tried."""
        failure = trial.failure
        if not failure:
            return trial
        if failure.signature in self._cures:
            cure, slots = self._cures[failure.signature], {a.slot for a in trial.adjustments}
            is_new = cure and slots.isdisjoint(each.slot for each in cure)
            return self._try(trial, [cure], 1, setbacks) if cure and is_new else None
        self._cures[failure.signature] = None
        if is_surely_own(failure):
            return None
        ideas = Ideas(trial, self._lab, self._freedom)
        if setbacks:
            return self._try(trial, ideas.direct(), 1, setbacks)

        start = len(self._lab.history)
        if found := self._try(trial, ideas.direct(), _DIRECT_TRIALS, 0):
            return found
        left = patience(failure) - (len(self._lab.history) - start)
        if found := self._try(trial, self._guesses(trial, ideas), left, 1):
            return found
        bolder = Ideas(trial, self._lab, self._freedom.as_last_resort)
        last_ideas = bolder.direct()
        if failure.sdist or (failure.cause and failure.named):
            last_ideas = chain(last_ideas, bolder.speculative())
        return self._try(trial, filter(_overrules_source, last_ideas), _LAST_RESORT_TRIALS, 0)

    def _try(
        self, trial: Trial, ideas: Iterable[Adjustments], most_trials: int, doubt: int
    ) -> Trial | None:
        """`doubt` is 0 for ideas that the error calls for, whose new errors count as headway."""
        assert trial.failure
        history, spent = self._lab.history, 0
        for idea in islice(ideas, _MOST_IDEAS if most_trials > 0 else 0):
            before = len(history)
            tried = self._elimination.trial(merged(trial.adjustments, *idea))
            if tried and not (tried.failure and tried.failure.signature == trial.failure.signature):
                found = self._follow(trial, tried, idea, doubt, most_trials - spent - 1)
                if found:
                    return found
            spent += len(history) - before
            if spent >= most_trials:
                break
        return None

    def _follow(
        self, trial: Trial, tried: Trial, idea: Adjustments, doubt: int, spare: int
    ) -> Trial | None:
        assert trial.failure
        if not tried.failure:
            return tried
        if tried.failure.family == Family.MODULE and [each.kind for each in idea] == ["drop"]:
            return None  # the test does use it
        step = _headway(trial, tried)
        if step > 0 or (step == 0 and not doubt):
            self._cures[trial.failure.signature] = idea
            if _headway(self.furthest, tried) > 0 or (trial is self.furthest and step > 0):
                self.furthest = tried
                if found := self._mend(tried, 0):
                    return found
                raise _DeadEnd
            return self._mend(tried, 0 if trial is self.furthest or step > 0 else 1)
        is_worth_it = doubt <= _MOST_SETBACKS and (spare > 0 or not doubt)
        return self._mend(tried, doubt + 1) if is_worth_it else None

    def _guesses(self, trial: Trial, ideas: Ideas) -> Iterator[Adjustments]:
        """A date varies every release at once, and so says the most about an unknown fault."""
        assert trial.failure
        dates: Iterable[Adjustments] = ()
        pythons: Iterable[Adjustments] = ()
        if ideas.may_be_drift or trial.failure.sdist:
            dates = (self._era(day, trial) for day in days_around(trial))
        if ideas.may_be_drift or trial.failure.sdist or trial.failure.family == Family.MODULE:
            pythons = ((Adjustment("python", python),) for python in other_pythons(trial))
        streams = [dates, pythons]
        has_lead = trial.failure.named or trial.failure.is_raised_by_package or trial.failure.sdist
        streams.insert(0 if has_lead else 2, ideas.speculative())
        for idea in chain.from_iterable(zip_longest(*streams, fillvalue=())):
            if idea and all(map(self._freedom.allows, idea)):
                yield idea

    def _era(self, day: str, trial: Trial) -> Adjustments:
        """That date, with an older Python if the lock's had no wheels then."""
        date, python = Adjustment("date", day), Adjustment("python", python_of(day))
        is_too_new = python_key(trial.resolution.target.minor) > python_key(python.name)
        return (date, python) if is_too_new and self._freedom.allows(python) else (date,)


def _headway(before: Trial, after: Trial) -> int:
    assert before.failure and after.failure
    if before.failure.sdist or after.failure.sdist:
        return bool(before.failure.sdist) - bool(after.failure.sdist)
    return headway(before.failure.places, after.failure.places)


def _overrules_source(idea: Adjustments) -> bool:
    return any(each.kind in ("replace", "drop") for each in idea)
