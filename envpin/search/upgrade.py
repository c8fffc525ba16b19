"""One run of `upgrade`: move everything to today, then repair that with the fewest limits."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from packaging.version import Version

from envpin.environments.stage import TestOptions
from envpin.knowledge.cuda import device_label
from envpin.knowledge.stdlib import python_key
from envpin.locking import pipeline
from envpin.locking.job import check_upgrades
from envpin.locking.remedies import group_texts, said_of
from envpin.locking.request import read_again
from envpin.model.change import Change, Changes
from envpin.model.errors import InputError, NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.names import normalise
from envpin.model.pythons import USABLE_PYTHONS
from envpin.model.requirement import Requirement, admits, parse
from envpin.model.settings import Settings
from envpin.model.words import counted
from envpin.releases.bisection import bisect, middle
from envpin.resolver.solve import SETUPTOOLS
from envpin.search import passes, report
from envpin.search.drafts import Drafter
from envpin.search.driver import search
from envpin.search.ending import Found, final_draft, unrepaired, untested
from envpin.search.fault import Fault, is_capped
from envpin.search.lab import Bounds, Lab, OutOfBounds, open_lab
from envpin.search.narrowing import Repair, narrowed, repairs_of
from envpin.search.scope import Scope
from envpin.search.trial import Trial
from envpin.search.writing import files_to_write, write_source

_MOVED = "moved by `envpin upgrade`, and the test passes"


class Upgrading(NamedTuple):
    """What the user asked of an upgrade."""

    python: bool = False  # the Python moves too
    only: tuple[str, ...] = ()  # the packages that move; none stands for all
    write: bool = False  # the source is edited


def upgrade(
    stored: StoredLock, test: TestOptions, bounds: Bounds, settings: Settings, how: Upgrading
) -> Found:
    """Move a lock forward. It is written at the end, and only as it passed the test."""
    if how.python and how.only:
        raise InputError("--newest-python may move any package, and --upgrade-package only some")
    if how.python and len(stored.lock.pythons) > 1:
        message = "--newest-python needs a lock for one Python, and this is for several"
        raise InputError(message, where=str(stored.folder), hint="add one with lock --python")
    check_upgrades(only := frozenset(map(normalise, how.only)), stored.lock)
    drafter, spec = Drafter.of_lock(stored, settings), read_again(stored)
    if how.write:
        files_to_write(stored, spec)
    with open_lab(drafter, test, bounds, settings) as lab:
        old, scope = lab.begin(Trial(stored)), Scope.to_repair(lab.drafter.request)
        if old.failure:
            hint = f"make it pass first: envpin revive {shlex.quote(str(stored.folder))} -- COMMAND"
            raise unrepaired(Fault(old, lab, scope), "nothing was upgraded", hint)
        lab.start_from(lab.drafter.recording(test.to_record))
        lab.with_wheels = old if how.python else None
        if only:
            scope = _Some(**vars(scope), staying=frozenset(old.resolution.versions) - only)
        run = _Upgrade(lab, scope, old, only, group_texts(spec))
        try:
            run.newest_versions()
            if how.python:
                run.newest_python()
        except OutOfBounds as error:
            run.settle_for_less(error)
        findings = [*run.findings, *run.held_back(), *untested(lab, run.best)]
        unneeded = run.unneeded() if how.write else []
        made = None if run.best.digest == old.digest else run.final_draft()
    locked, saved = pipeline.save(made) if made else (None, stored)
    found = Found(len(lab.history), run.best if made else old, locked, run.repairs, findings)
    if not how.write:
        return found
    # An old pin that the search never got past is no reason for a new bound.
    is_stuck = not made and any(each.severity == "warning" for each in run.findings)
    held = () if is_stuck else only or {n for r in saved.lock.resolutions for n in r.versions}
    written = write_source(saved, settings, held=held, unneeded=unneeded)
    if written.locked:
        locked = written.locked._replace(changes=locked.changes if locked else ())
    return replace(
        found, locked=locked, findings=[*findings, *written.findings], written=written.files
    )


@dataclass(frozen=True)
class _Some(Scope):
    """The scope of an upgrade of some packages, in which the others keep their versions."""

    staying: frozenset[str] = frozenset()

    def allows(self, change: Change) -> bool:
        return super().allows(change) and (bool(change.package) or change.name not in self.staying)


class _Upgrade:
    def __init__(
        self, lab: Lab, scope: Scope, old: Trial, only: frozenset[str], of_groups: Sequence[str]
    ) -> None:
        self._lab, self._scope, self._only, self._of_groups = lab, scope, only, of_groups
        changes = self._let_go(old)
        self._drafter = replace(lab.drafter, changes=changes, keeps_pins=bool(only), moving=only)
        self.best, self._stage = old, len(lab.history)
        self.repairs: Sequence[Repair] = ()
        self.findings: list[Finding] = []

    def _moves(self, name: str) -> bool:
        return not self._only or name in self._only

    def _said_of(self, name: str) -> str:
        """Return what the source says of a package, or else what its groups do."""
        return said_of(name, self._lab.drafter.declared) or said_of(name, self._of_groups)

    def _declared_of(self, name: str) -> list[Requirement]:
        of_groups = [each for each in map(parse, self._of_groups) if each.name == name]
        return self._lab.drafter.declared_of(name) or of_groups

    def _let_go(self, old: Trial) -> Changes:
        """Return today's date, no earlier limit, and each pin of the source as a floor."""
        changes = [] if self._only else [Change("date", str(self._lab.today), _MOVED)]
        for each in self._lab.drafter.changes:
            if not self._moves(each.name):
                changes.append(each)
            elif each.kind not in ("cap", "date", "replace"):
                changes.append(each.limited("") if each.kind == "add" else each)
        parts = [replace(old, part=part).resolution for part in range(len(old.stored.lock.pythons))]
        packages = [package for part in parts for package in part.packages if not package.origin]
        for name in filter(self._moves, dict.fromkeys(each.name for each in packages)):
            locked, said = [each for each in packages if each.name == name], self._declared_of(name)
            if not self._lab.drafter.declared_of(name) and not locked[0].groups:
                said = []  # a group has no say in what the program needs
            is_pinned = any(each.is_capped for each in said) or any(map(is_capped, locked))
            # A floor cannot name a device, so a pin such as `+cpu` would lose it.
            has_device = any(device_label(each.specifier) for each in said)
            if is_pinned and not has_device and name not in self._scope.given:
                floor = min(Version(each.version) for each in locked).public
                was = self._said_of(name) if said else ""
                changes.append(Change("replace", f"{name}>={floor}", _MOVED, replaces=was))
        return tuple(changes)

    def newest_versions(self) -> None:
        """Move the packages as far as they go on the Python of `best`, which is the fallback."""
        lab, self._stage = self._lab, len(self._lab.history)
        lab.start_from(
            self._drafter, f"the newest of {', '.join(sorted(self._only)) or 'everything'}"
        )
        newest = lab.trial(self.best.changes) or lab.trial(())
        if newest and (found := search(lab, newest, self._scope, passes.REPAIR)).passed:
            self.best, self.repairs = narrowed(lab, found)
        else:
            message = "no newer set of releases could be both locked and tested"
            self.findings.append(Finding("not-upgraded", "warning", message))

    def newest_python(self) -> None:
        """Try the newest Python and then bisect, moving as few packages as each allows."""
        start, current = self.best, self.best.resolution.target.minor
        later = [python for python in USABLE_PYTHONS if python_key(python) > python_key(current)]
        results: dict[str, Trial | str] = {}

        def is_good(python: str) -> bool:
            results[python] = self._on_python(python, start)
            return isinstance(results[python], Trial)

        line = [current, *later, ""]  # the last stands for one that is not out yet
        good, bad = bisect(line, is_good, lambda left: middle(left) if results else len(later))
        if bad:
            message = f"Python {bad} is out of reach: {results[bad]}"
            self.findings.append(Finding("python-held-back", "note", message))
        if isinstance(found := results.get(good), Trial):
            self._drafter, self.best = self._drafter_on(good), found
            self.repairs = repairs_of(self._lab, found, {})
            self.newest_versions()

    def _drafter_on(self, python: str) -> Drafter:
        kept = (each for each in self._drafter.changes if each.kind != "python")
        return replace(self._drafter, changes=(*kept, Change("python", python, _MOVED)))

    def _on_python(self, python: str, start: Trial) -> Trial | str:
        """Return a trial that passes on a Python, or else what stands in the way."""
        lab, obstacle = self._lab, ""
        drafter = replace(self._drafter_on(python), kept=start.stored.lock, keeps_pins=True)
        lab.start_from(drafter, f"Python {python}")
        for changes in dict.fromkeys((start.changes, ())):
            try:
                compiled = lab.lock(changes).lost_wheels(start)
            except NoSolution as error:
                obstacle = obstacle or error.message
                continue
            if compiled:
                obstacle = (
                    obstacle or f"{compiled[0].name} {compiled[0].version} has no wheel for it"
                )
            elif tried := lab.trial(changes):
                found = search(lab, tried, self._scope, passes.WITHOUT_BISECTING)
                return found if found.passed else obstacle or f"the test {tried.verdict}"
        return obstacle or "it cannot be installed here"

    def settle_for_less(self, error: OutOfBounds) -> None:
        """Take the newest lock that has passed."""
        message = f"{error.message}, so newer releases may pass too"
        self.findings.append(Finding("partial-upgrade", "warning", message, hint=error.hint))
        lab = self._lab
        lab.start_from(self._drafter)
        passed = [trial for trial in lab.history[self._stage :] if trial.passed]
        for trial in sorted(passed, key=_mean_day, reverse=True):
            planned = _mean_day(trial) > _mean_day(self.best) and lab.plan(trial.changes)
            if planned and planned.digest == trial.digest:
                self.best, self.repairs = trial, repairs_of(lab, trial, {})
                return

    def held_back(self) -> Iterator[Finding]:
        """Yield why each package is not at its newest release, first those that the test holds."""
        resolution, releases = self.best.resolution, self._lab.releases(self.best)
        tested = {r.change.name: r for r in self.repairs if r.bad and not r.change.package}
        for name, repair in tested.items():
            yield Finding("held-by-test", "note", report.reason(repair), (name,))
        at_their_last = []
        packages = (each for each in resolution.packages if self._moves(each.name))
        for package in (each for each in packages if each.name not in tested and not each.origin):
            project, locked = releases.project(package.name), Version(package.version)
            usable = next(project.usable(project.ordinary), None)
            if usable is not None and Version(newest := project.versions[usable]) > locked:
                rules = {each.reason for each in resolution.rules if each.rule in package.held_by}
                why = " ".join([f"{package.why}.", *sorted(rules)])
                message = f"{package.name} stops at {locked}, below {newest}: {why}"
                yield Finding("held-back", "note", message, (package.name,))
            elif project.ordinary and usable != project.ordinary.bit_length() - 1:
                at_their_last.append(package.name)
        if names := tuple(at_their_last):
            message = f"{counted(len(names), 'package')} can go no further on Python "
            message += f"{resolution.target.minor}: {', '.join(names)}"
            yield Finding("held-by-python", "note", message, names)

    def unneeded(self) -> list[str]:
        """Return setuptools, which every dated lock gets, unless the test fails without it."""
        package = self.best.resolution.package(SETUPTOOLS.name)
        if not package or package.asked or package.via:
            return []
        self._lab.start_from(replace(self._drafter, kept=self.best.stored.lock, keeps_pins=True))
        with suppress(OutOfBounds):
            tried = self._lab.trial((*self.best.changes, Change("drop", package.name)))
            return [package.name] if tried and tried.passed else []
        return []

    def final_draft(self) -> pipeline.UnsavedLock:
        """Return the lock to save. A pin of the source that it still meets is not called moved."""
        drafter = replace(self._drafter, kept=self.best.stored.lock, keeps_pins=True)
        resolutions = self.best.stored.lock.resolutions

        def is_needed(change: Change) -> bool:
            said = (
                self._declared_of(change.name)
                if change.replaces and change.kind == "replace"
                else []
            )
            versions = [r.versions[change.name] for r in resolutions if change.name in r.versions]
            is_met = all(admits(each.specifier, version) for each in said for version in versions)
            return not (said and versions and is_met)

        self._lab.start_from(replace(drafter, changes=tuple(filter(is_needed, drafter.changes))))
        return final_draft(self._lab, self.best, self.repairs)


def _mean_day(trial: Trial) -> float:
    days = [p.released.toordinal() for p in trial.resolution.packages if p.released]
    return sum(days) / max(len(days), 1)
