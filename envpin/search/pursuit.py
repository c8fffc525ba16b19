"""The search of `revive`: mend one fault after another, and know when the rest is not ours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from envpin.knowledge.error_shapes import Family
from envpin.knowledge.stdlib import python_key
from envpin.search.adjustment import Adjustment, Adjustments, merged, without
from envpin.search.blame import is_for_the_user, patience
from envpin.search.elimination import Elimination
from envpin.search.eras import days_around, other_pythons, python_of
from envpin.search.freedom import Freedom
from envpin.search.ideas import Ideas
from envpin.search.moves import in_turns
from envpin.search.places import headway
from envpin.search.trials import Lab, Trial
from envpin.search.unblock import with_room_for

_DIRECT_TRIALS = 5
_TRIALS_OF_PINS = 2  # for guesses among the source's own pins
_TRIALS_FOR_A_SETBACK = 2
_MOST_IDEAS = 24
_MOST_DETOURS = 2
_ADDITIONS = ("add", "build", "native", "native-build", "variable")


class _DeadEnd(Exception):
    """The test got further, and met a fault that nothing mends. Going back would not help."""


class Pursuit:
    def __init__(self, lab: Lab, freedom: Freedom) -> None:
        self._lab, self._freedom = lab, freedom
        self._elimination = Elimination(lab, freedom)
        self._met: set[str] = set()  # the faults that have had all their ideas
        self.furthest = lab.history[0]

    def passing(self) -> Trial | None:
        try:
            return self._mend(self.furthest, _MOST_DETOURS)
        except _DeadEnd:
            return None

    def _mend(self, trial: Trial, detours: int) -> Trial | None:
        """What the error calls for, then guesses, and only then the source's own pins."""
        failure, history = trial.failure, self._lab.history
        if not failure:
            return trial
        self._met.add(failure.signature)
        ideas = Ideas(trial, self._lab, self._freedom)
        bolder = Ideas(trial, self._lab, self._freedom.as_last_resort)
        begun = len(history)
        until = begun + patience(failure)
        if found := self._try(trial, ideas.direct(), _DIRECT_TRIALS, detours):
            return found
        if found := self._try(trial, self._crowded_out(trial, ideas), 1, detours):
            return found
        if is_for_the_user(failure) or ideas.is_misspelt():
            return self._try(trial, _overruling(bolder.direct()), _DIRECT_TRIALS, detours)

        is_pointed_to = failure.sdist or (failure.cause and (failure.named or failure.frames))
        for_pins = _TRIALS_OF_PINS if is_pointed_to and self._has_pins(trial) else 0
        return (
            self._try(trial, self._guesses(trial, ideas), until - len(history) - for_pins)
            or self._try(trial, _overruling(bolder.direct()), _DIRECT_TRIALS, detours)
            or self._try(trial, _overruling(bolder.speculative()), for_pins)
            or self._try(trial, bolder.leaving_out(), 1)
            or self._past_a_pin(history[begun:])
        )

    def _past_a_pin(self, guesses: Iterable[Trial]) -> Trial | None:
        """A guess may have mended its fault, only to meet one that calls for another pin."""
        for tried in guesses:
            if tried.failure and tried.failure.signature not in self._met:
                bolder = Ideas(tried, self._lab, self._freedom.as_last_resort)
                if idea := next(_overruling(bolder.direct()), None):
                    return self._try(tried, [idea], 1)
        return None

    def _try(
        self, trial: Trial, ideas: Iterable[Adjustments], most_trials: int, detours: int = 0
    ) -> Trial | None:
        """While `detours` are left, a new error that is no nearer the end gets a full search."""
        history = self._lab.history
        until = len(history) + most_trials
        for idea in islice(ideas, _MOST_IDEAS if most_trials > 0 else 0):
            tried = self._elimination.trial(merged(trial.adjustments, *idea))
            if tried and not tried.failure:
                return tried
            if tried and self._is_new(tried, trial, idea):
                if self._is_headway(tried, trial, idea):
                    return self._go_on_from(tried)
                before = len(history)
                if detours:
                    found = self._mend(tried, detours - 1)
                    until += len(history) - before
                else:  # a setback that the idea caused may have an obvious remedy
                    direct = Ideas(tried, self._lab, self._freedom).direct()
                    found = self._try(tried, direct, min(_TRIALS_FOR_A_SETBACK, until - before))
                if found:
                    return found
            if len(history) >= until:
                break
        return None

    def _go_on_from(self, trial: Trial) -> Trial:
        self.furthest = trial
        if found := self._mend(trial, _MOST_DETOURS):
            return found
        raise _DeadEnd

    def _is_new(self, tried: Trial, trial: Trial, idea: Adjustments) -> bool:
        assert tried.failure and trial.failure
        is_left_out = [each.kind for each in idea] == ["drop"]
        if is_left_out and tried.failure.family == Family.MODULE:
            return False  # the test does use it
        return tried.failure.signature not in {*self._met, trial.failure.signature}

    def _is_headway(self, tried: Trial, trial: Trial, idea: Adjustments) -> bool:
        before, after = self.furthest.failure, tried.failure
        assert before and after
        if bool(before.sdist) != bool(after.sdist):
            return not after.sdist
        if step := headway(before.reach, after.reach):
            return step > 0
        # At the same line: adding something seldom does harm, and the user's faults come last.
        is_addition = trial is self.furthest and any(each.kind in _ADDITIONS for each in idea)
        return is_addition or (is_for_the_user(after) and not after.is_overtime)

    def _crowded_out(self, trial: Trial, ideas: Ideas) -> Iterator[Adjustments]:
        """A missing package that the source's pins keep out, which no guess can bring in."""
        lab, bold = self._lab, self._freedom.as_last_resort
        plans = {idea: lab.plan(merged(trial.adjustments, *idea)) for idea in ideas.additions()}
        is_shut_out = not any(plans.values())
        for idea, planned in plans.items():
            if planned:
                moves = bold.heeding_rules([each.name for each in idea], planned.resolution)
                yield from _overruling([(*idea, *moves)])
            elif is_shut_out:
                roomy = with_room_for(lab, self._freedom, merged(trial.adjustments, *idea))
                if roomy:
                    yield without(roomy.adjustments, *trial.adjustments)

    def _has_pins(self, trial: Trial) -> bool:
        last_resort = self._freedom.as_last_resort
        movers = (last_resort.mover(name, trial.resolution) for name in self._freedom.declared)
        return any(mover.kind == "replace" for mover in movers)

    def _guesses(self, trial: Trial, ideas: Ideas) -> Iterator[Adjustments]:
        """A date varies every release at once, and so says the most about an unknown fault."""
        failure = trial.failure
        assert failure
        is_open = ideas.may_be_drift or failure.sdist
        days = days_around(trial) if is_open else []
        pythons = other_pythons(trial) if is_open or failure.family == Family.MODULE else []
        eras = in_turns(
            (self._era(day, trial) for day in days),
            ((Adjustment("python", python),) for python in pythons),
        )
        usable = (idea for idea in eras if self._is_within_reach(trial, idea))
        if failure.named or failure.is_raised_by_package or failure.sdist:
            return in_turns(ideas.speculative(), usable)
        return chain(usable, ideas.speculative())

    def _era(self, day: str, trial: Trial) -> Adjustments:
        """That date, with an older Python if the lock's had no wheels then."""
        date, python = Adjustment("date", day), Adjustment("python", python_of(day))
        is_too_new = python_key(trial.resolution.target.minor) > python_key(python.name)
        return (date, python) if is_too_new and self._freedom.allows(python) else (date,)

    def _is_within_reach(self, trial: Trial, idea: Adjustments) -> bool:
        """A mere guess is not worth compiling a package that has a wheel now."""
        if not all(map(self._freedom.allows, idea)):
            return False
        planned = self._lab.plan(merged(trial.adjustments, *idea))
        return bool(planned and not planned.lost_wheels(trial))


def _overruling(ideas: Iterable[Adjustments]) -> Iterator[Adjustments]:
    return (idea for idea in ideas if any(each.kind in ("replace", "drop") for each in idea))
