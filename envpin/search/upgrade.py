"""One run of `upgrade`: move everything to today, then repair that with the fewest limits."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from packaging.version import Version

from envpin.knowledge.stdlib import python_key
from envpin.locking import pipeline
from envpin.model.errors import InputError, NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import Remedy, StoredLock
from envpin.model.names import name_of
from envpin.model.requirement import admits, parse
from envpin.model.settings import Settings
from envpin.search import report
from envpin.search.adjustment import as_of
from envpin.search.drafts import Drafter
from envpin.search.ending import Found, final_draft, telling_trials, unrepaired
from envpin.search.eras import USABLE_PYTHONS, day_of
from envpin.search.explore import TRIALS_FOR_ONE_FAULT, Explorer
from envpin.search.freedom import Freedom
from envpin.search.holds import held_back, python_held_back
from envpin.search.narrow import Mend, mends_of, narrowed
from envpin.search.smoke import Smoke
from envpin.search.trials import Bounds, Lab, OutOfBounds, Trial, open_lab

_MOVED = "moved by `envpin upgrade`, and the test passes"


def upgrade(
    stored: StoredLock, smoke: Smoke, bounds: Bounds, settings: Settings, *, python: bool = False
) -> Found:
    """The lock is written once, at the end, and only as it passed the test."""
    if python and len(stored.lock.pythons) > 1:
        message = "--newest-python needs a lock for one Python, and this is for several"
        raise InputError(message, where=str(stored.folder), hint="add one with lock --python")
    with (
        open_lab(Drafter.of_lock(stored, settings), smoke, bounds, settings) as lab,
        telling_trials(lab),
    ):
        old = lab.begin(Trial(stored))
        if old.failure:
            hint = f"make it pass first: envpin revive {shlex.quote(str(stored.folder))} -- COMMAND"
            raise unrepaired(lab, old, "nothing was upgraded", hint)
        search = _Upgrade(lab, old)
        try:
            search.newest_versions()
            if python:
                search.newest_python()
        except OutOfBounds as error:
            search.settle_for_less(error)
        best, mends = search.best, search.mends
        findings = [*search.findings, *held_back(best, mends, lab.releases(best))]
        if best.digest == old.digest:
            return Found(len(lab.history), old, None, mends, findings)
        made = search.final_draft()
    return Found(len(lab.history), best, pipeline.save(made)[0], mends, findings)


class _Upgrade:
    def __init__(self, lab: Lab, old: Trial) -> None:
        self._lab, self._freedom = lab, Freedom.to_repair(lab.drafter.request)
        self._drafter = replace(lab.drafter, remedies=self._let_go(old), keeps_pins=False)
        self.best, self._stage = old, len(lab.history)
        self.mends: Sequence[Mend] = ()
        self.findings: list[Finding] = []

    def _let_go(self, old: Trial) -> tuple[Remedy, ...]:
        """Today's date, no earlier limit, and each pin of the source as a floor."""
        drafter, remedies = self._lab.drafter, [Remedy("date", str(date.today()), _MOVED)]
        for each in drafter.remedies:
            if each.kind == "add":
                remedies.append(replace(each, requirement=name_of(each.requirement)))
            elif each.kind not in ("cap", "date", "replace"):
                remedies.append(each)
        for package in old.resolution.packages:
            said = [r for r in map(parse, drafter.declared) if r.name == package.name]
            is_capped = any(each.is_capped for each in (*said, *map(parse, package.asked)))
            if is_capped and package.name not in self._freedom.given and not package.origin:
                floor = Version(package.version).public
                remedy = Remedy("replace", f"{package.name}>={floor}", _MOVED)
                remedies.append(drafter.with_what_it_replaces(remedy))
        return tuple(remedies)

    def newest_versions(self) -> None:
        """On the Python of `best`, which is the fallback."""
        lab, explorer = self._lab, Explorer(self._lab, self._freedom)
        self._stage = len(lab.history)
        lab.start_from(self._drafter, "the newest of everything")
        newest = lab.trial(self.best.adjustments) or lab.trial(())
        passing = newest and explorer.by_suspects(newest, lab.bounds.trials // 4)
        if not passing:
            day = day_of(self.best)
            passing = explorer.by_dates(replace(self.best, adjustments=as_of(day)))
        if passing:
            self.best, self.mends = narrowed(lab, passing)
        else:
            message = "no newer set of releases could be both locked and tested"
            self.findings.append(Finding("not-upgraded", "warning", message))

    def newest_python(self) -> None:
        """Tries the newest first and then bisects, moving as few packages as each allows."""
        current = python_key(self.best.resolution.target.minor)
        line = [python for python in USABLE_PYTHONS if python_key(python) > current]
        start, obstacle, at = self.best, None, len(line) - 1
        found: tuple[Drafter, Trial] | None = None
        while line:
            python = Remedy("python", line[at], _MOVED)
            kept = [each for each in self._drafter.remedies if each.kind != "python"]
            drafter = replace(self._drafter, remedies=(*kept, python))
            result = self._on_python(drafter, start)
            if isinstance(result, Trial):
                found, line = (drafter, result), line[at + 1 :]
            else:
                obstacle, line = python_held_back(line[at], result), line[:at]
            at = len(line) // 2
        self.findings += [obstacle] if obstacle else []
        if found:
            self._drafter, self.best = found
            self.mends = mends_of(self._lab, self.best, {})
            self.newest_versions()

    def _on_python(self, drafter: Drafter, start: Trial) -> Trial | str:
        """A trial that passes, or else what stands in the way."""
        lab, python = self._lab, drafter.remedies[-1].requirement
        lab.start_from(
            replace(drafter, kept=start.stored.lock, keeps_pins=True), f"Python {python}"
        )
        obstacle = ""
        for adjustments in dict.fromkeys((start.adjustments, ())):
            try:
                planned = Trial(lab.draft([each.remedy("") for each in adjustments]).stored)
            except NoSolution as error:
                obstacle = obstacle or error.message
                continue
            if new := planned.lost_wheels(start):
                obstacle = obstacle or f"{new[0].name} {new[0].version} has no wheel for it"
            elif tried := lab.trial(adjustments):
                passing = Explorer(lab, self._freedom).by_suspects(tried, TRIALS_FOR_ONE_FAULT)
                return passing or obstacle or f"the test {tried.verdict}"
        return obstacle or "it cannot be installed here"

    def settle_for_less(self, error: OutOfBounds) -> None:
        """Takes the newest lock that has passed."""
        message = f"{error.message}, so newer releases may pass too"
        self.findings.append(Finding("partial-upgrade", "warning", message, hint=error.hint))
        lab = self._lab
        lab.start_from(self._drafter)
        passed = [trial for trial in lab.history[self._stage :] if trial.passed]
        for trial in sorted(passed, key=_mean_day, reverse=True):
            planned = lab.plan(trial.adjustments)
            if (
                planned
                and planned.digest == trial.digest
                and _mean_day(trial) > _mean_day(self.best)
            ):
                self.best, self.mends = trial, mends_of(lab, trial, {})
                return

    def final_draft(self) -> pipeline.UnsavedLock:
        """A pin of the source that the result still meets is not recorded as moved."""
        lab, versions = self._lab, self.best.resolution.versions
        drafter = replace(self._drafter, kept=self.best.stored.lock, keeps_pins=True)

        def is_needed(remedy: Remedy) -> bool:
            name = name_of(remedy.requirement)
            said = [each for each in map(parse, drafter.declared) if each.name == name]
            if remedy.kind != "replace" or not said or name not in versions:
                return True
            return not all(admits(each.specifier, versions[name]) for each in said)

        lab.start_from(replace(drafter, remedies=tuple(filter(is_needed, drafter.remedies))))
        return final_draft(lab, self.best, report.remedies(self.mends))


def _mean_day(trial: Trial) -> float:
    days = [p.released.toordinal() for p in trial.resolution.packages if p.released]
    return sum(days) / max(len(days), 1)
