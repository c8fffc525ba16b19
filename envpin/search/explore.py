"""Looks for limits under which the lock's own date and Python pass: by suspects, then by date."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, pairwise

from packaging.version import Version

from envpin.knowledge.error_shapes import Family
from envpin.search.adjustment import (
    Adjustment,
    Adjustments,
    as_of,
    differences,
    merged,
    undated,
)
from envpin.search.elimination import Elimination
from envpin.search.eras import days_to_bisect_from, newest_day
from envpin.search.freedom import Freedom
from envpin.search.ideas import Ideas
from envpin.search.releases import halfway, risk
from envpin.search.trials import Lab, Trial

TRIALS_FOR_ONE_FAULT = 4
_TRIALS_FOR_ONE_BUILD = 8  # no date changes a build's tools, so these are its only chance
_MOST_IDEAS = 24
_FEW_ENOUGH = 2  # packages between two dates, to take them all as suspects


class Explorer:
    def __init__(self, lab: Lab, freedom: Freedom) -> None:
        self._lab, self._freedom = lab, freedom
        self._elimination = Elimination(lab, freedom)
        # The faults that have had their suspects tried, each with the first idea that moved it.
        self._met: dict[str, list[Adjustments]] = {}
        self._added: Adjustments = ()

    def passing(self, start: Trial) -> Trial | None:
        assert start.failure
        if found := self.by_suspects(start, self._lab.bounds.trials // 3 + 1):
            return found
        # A file may be missing because some release no longer writes it.
        if self._ideas(start).may_be_drift or start.failure.family == Family.DATA:
            for day in days_to_bisect_from(start):
                if good := self._on(day):
                    return self.by_dates(good)
        return None

    def by_suspects(self, trial: Trial, most_trials: int) -> Trial | None:
        return self._follow(trial, len(self._lab.history) + most_trials)

    def by_dates(self, good: Trial) -> Trial | None:
        """Hold back what broke first, then what broke next, until the lock's own date passes."""
        lab, held = self._lab, undated(good.adjustments)
        while bad := lab.trial(held):
            if found := self.by_suspects(bad, TRIALS_FOR_ONE_FAULT):
                return found
            good, first_bad = self._bisect(good, bad)
            more = merged(held, *differences(good.resolution, first_bad.resolution))
            if more == held:
                break
            held = more
        if not (plain := lab.plan(())):
            return None
        everything = differences(good.resolution, plain.resolution)
        last_resort = lab.trial(merged(undated(good.adjustments), *everything))
        return last_resort if last_resort and last_resort.passed else None

    def _ideas(self, trial: Trial) -> Ideas:
        return Ideas(trial, self._lab, self._freedom)

    def _follow(self, trial: Trial, until: int) -> Trial | None:
        """An idea that turns one fault into another may have uncovered it, so it is followed."""
        if not trial.failure:
            return trial
        fault, history = trial.failure.signature, self._lab.history
        ideas: Iterable[Adjustments]
        if fault in self._met:
            slots = {each.slot for each in trial.adjustments}
            ideas = [i for i in self._met[fault] if slots.isdisjoint(each.slot for each in i)]
        else:
            new = self._ideas(trial)
            ideas = islice(chain(new.direct(), new.speculative()), _MOST_IDEAS)
        cures = self._met.setdefault(fault, [])
        left = _TRIALS_FOR_ONE_BUILD if trial.failure.sdist else TRIALS_FOR_ONE_FAULT
        for idea in ideas:
            before = len(history)
            if before >= until or not left:
                break
            tried = self._elimination.trial(merged(trial.adjustments, *idea))
            left -= len(history) - before
            if tried and tried.failure and tried.failure.signature != fault and not cures:
                cures.append(idea)
            if tried and (found := self._follow(tried, until)):
                return found
        return None

    def _on(self, day: str) -> Trial | None:
        """That date's trial if it passes, once any missing modules are added."""
        trial = self._elimination.trial(as_of(day, self._added))
        while trial and trial.failure:
            fault, ideas = trial.failure.signature, self._ideas(trial).additions()
            added = merged(self._added, *(each.limited("") for each in next(ideas, ())))
            if added == self._added:
                return None
            trial = self._elimination.trial(as_of(day, added))
            if trial and trial.failure and trial.failure.signature == fault:
                return None
            self._added = added if trial else self._added
        return trial

    def _bisect(self, good: Trial, bad: Trial) -> tuple[Trial, Trial]:
        """The two environments nearest in date of which one passes and the other fails."""
        held, skipped = bad.adjustments, {good.day}
        while len(moved := differences(good.resolution, bad.resolution)) > _FEW_ENOUGH:
            risks = self._risks(moved, bad)
            end = bad.day or newest_day(bad)
            days = sorted(day for day in risks.keys() - skipped if good.day < day < end)
            if not days:
                break
            rest = sum(each for day, each in risks.items() if day >= end)
            day = days[halfway([*(risks[day] for day in days), rest])]
            trial = self._lab.trial(as_of(day, held))
            if not trial or trial.is_beside_the_point(bad):
                skipped.add(day)
            elif trial.passed:
                good = trial
            else:
                bad = trial
        return good, bad

    def _risks(self, moved: Adjustments, bad: Trial) -> Counter[str]:
        """For each day, how likely its releases of these packages are to have broken the test."""
        risks: Counter[str] = Counter()
        releases = self._lab.releases(bad)
        for each in (each for each in moved if each.likely_bad):
            low, high = Version(each.specifier[2:]), Version(each.likely_bad)
            for before, release in pairwise(releases.of(Adjustment("cap", each.name))):
                if low < release.version <= high:
                    risks[release.day] += round(10 * risk(before.version, release.version))
        return risks
