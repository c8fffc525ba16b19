"""Looks for any environment that passes: first among the suspects, then by date."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import islice, pairwise

from packaging.version import Version

from envpin.commands.search.change import Change, Changes, differences, merged
from envpin.commands.search.releases import Releases, halfway, risk
from envpin.commands.search.suspects import YEAR, Suspects
from envpin.commands.search.trials import Lab, Trial
from envpin.knowledge.rules.book import RuleBook
from envpin.model.requirement import parse
from envpin.resolver.eras import python_floor

_TRIALS_FOR_ONE_FAULT = 4
_TRIALS_FOR_ONE_BUILD = 8  # no date changes a build's tools, so these are its only chance
_MOST_IDEAS = 24
_STEPS_BACK = (timedelta(days=60), YEAR, 2 * YEAR, 4 * YEAR, 8 * YEAR)
_FEW_ENOUGH = 2  # packages between two dates, to take them all as suspects


class Explorer:
    def __init__(self, lab: Lab, releases: Releases, rules: RuleBook) -> None:
        self._lab, self._releases, self._rules = lab, releases, rules
        # The faults that have had their suspects tried, each with the first idea that moved it.
        self._met: dict[str, list[Changes]] = {}
        self._added: Changes = ()

    def passing(self, start: Trial) -> Trial | None:
        """A trial that passes under the lock's own date."""
        if found := self._by_suspects(start, self._lab.bounds.trials // 3 + 2):
            return found
        for day in self._days(start):
            if good := self._on(day):
                return self._by_dates(good)
        return None

    def _suspects(self, trial: Trial) -> Suspects:
        assert trial.failure
        return Suspects(trial.failure, trial.resolution, self._releases, self._rules)

    def _by_suspects(self, trial: Trial, until: int) -> Trial | None:
        """A change that turns one fault into another may have uncovered it, so it is followed."""
        if not trial.failure:
            return trial
        fault, history = trial.failure.signature, self._lab.history
        ideas: Iterable[Changes]
        if fault in self._met:
            slots = {change.slot for change in trial.changes}
            ideas = [i for i in self._met[fault] if slots.isdisjoint(each.slot for each in i)]
        else:
            ideas = islice(self._suspects(trial).ideas(), _MOST_IDEAS)
        cures = self._met.setdefault(fault, [])
        left = _TRIALS_FOR_ONE_BUILD if trial.failure.sdist else _TRIALS_FOR_ONE_FAULT
        for idea in ideas:
            before = len(history)
            if before >= until or not left:
                break
            tried = self._lab.trial(merged(trial.changes, *idea))
            left -= len(history) - before
            if tried and tried.failure and tried.failure.signature != fault and not cures:
                cures.append(idea)
            if tried and (found := self._by_suspects(tried, until)):
                return found
        return None

    def _days(self, start: Trial) -> Iterator[str]:
        """Dates at which the stack may have worked, the likeliest first."""
        packages = [package for package in start.resolution.packages if package.released]
        if not packages:
            return
        frames = start.failure.frames if start.failure else ()
        pins = [p for p in packages if any(parse(text).is_capped for text in p.asked)]
        telling = [str(p.released) for p in (*pins, *(p for p in packages if p.name in frames))]
        newest = date.fromisoformat(_newest_day(start))
        days = [min(telling), max(telling[: len(pins)] or telling)] if telling else []
        days += [str(newest - step) for step in _STEPS_BACK]
        floor = min(python_floor(start.resolution.target), *telling, str(newest))
        yield from dict.fromkeys(max(day, floor) for day in days)
        if start.stored.lock.request.as_of != "now":  # the lock may be too old for the test
            yield from (str(newest + YEAR), str(date.today()))

    def _on(self, day: str) -> Trial | None:
        """That date's trial if it passes, once any missing modules are added."""
        trial = self._lab.trial(self._added, day)
        while trial and trial.failure:
            fault, ideas = trial.failure.signature, self._suspects(trial).additions()
            added = merged(self._added, *(each.limited("") for each in next(ideas, ())))
            if added == self._added:
                return None
            trial = self._lab.trial(added, day)
            if trial and trial.failure and trial.failure.signature == fault:
                return None
            self._added = added if trial else self._added
        return trial

    def _by_dates(self, good: Trial) -> Trial | None:
        """Hold back what broke first, then what broke next, until the lock's own date passes."""
        lab, held = self._lab, good.changes
        while bad := lab.trial(held):
            if found := self._by_suspects(bad, len(lab.history) + _TRIALS_FOR_ONE_FAULT):
                return found
            good, first_bad = self._bisect(good, bad)
            more = merged(held, *differences(good.resolution, first_bad.resolution))
            if more == held:
                break
            held = more
        lock = lab.history[0].resolution
        last_resort = lab.trial(merged(good.changes, *differences(good.resolution, lock)))
        return last_resort if last_resort and last_resort.passed else None

    def _bisect(self, good: Trial, bad: Trial) -> tuple[Trial, Trial]:
        """The two environments nearest in date of which one passes and the other fails."""
        held, skipped = bad.changes, {good.day}
        while len(moved := differences(good.resolution, bad.resolution)) > _FEW_ENOUGH:
            risks = self._risks(moved)
            end = bad.day or _newest_day(bad)
            days = sorted(day for day in risks.keys() - skipped if good.day < day < end)
            if not days:
                break
            rest = sum(each for day, each in risks.items() if day >= end)
            day = days[halfway([*(risks[day] for day in days), rest])]
            trial = self._lab.trial(held, day)
            if not trial or trial.is_beside_the_point(bad):
                skipped.add(day)
            elif trial.passed:
                good = trial
            else:
                bad = trial
        return good, bad

    def _risks(self, moved: Changes) -> Counter[str]:
        """For each day, how likely its releases of these packages are to have broken the test."""
        risks: Counter[str] = Counter()
        for change in (change for change in moved if change.likely_bad):
            good, bad = Version(change.specifier[2:]), Version(change.likely_bad)
            for before, release in pairwise(self._releases.of(Change("cap", change.name))):
                if good < release.version <= bad:
                    risks[release.day] += round(10 * risk(before.version, release.version))
        return risks


def _newest_day(trial: Trial) -> str:
    return str(max(package.released or date.min for package in trial.resolution.packages))
