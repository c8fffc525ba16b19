"""The pass that finds a date on which the test passes, and holds back what broke it since."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

from packaging.version import Version

from envpin.knowledge.error_shapes import Family
from envpin.model.change import Change, Changes, merged
from envpin.releases.bisection import bisect, halfway
from envpin.search.fault import YEAR, Fault, is_capped
from envpin.search.lab import Lab
from envpin.search.passes import missing
from envpin.search.releases import risk
from envpin.search.trial import Trial

_STEPS_BACK = (timedelta(days=60), YEAR, 2 * YEAR, 4 * YEAR, 8 * YEAR)
_FEW_ENOUGH = 2  # packages that differ between two dates, to hold them all back


def bisection(fault: Fault) -> Iterator[Changes]:
    """Yield caps on what broke first, then on what broke next too, and at last on everything."""
    lab = fault.lab
    if not (good := _known_good(fault) or _good_date(fault)):
        return
    yield good.changes  # the date itself, if the command may change it
    held = merged(fault.trial.changes, *(each for each in good.changes if each.kind == "add"))
    while (bad := lab.trial(held, may_predict=True)) and bad.failure:
        good, first_bad = _bisect(lab, good, bad)
        more = merged(held, *_differences(good, first_bad))
        if more == held:
            break
        yield (held := more)
    yield held
    yield merged(held, *_differences(good, fault.trial))


def _known_good(fault: Fault) -> Trial | None:
    """Return the lock that an upgrade began with, or another that passed on these Pythons."""
    pythons = fault.trial.stored.lock.pythons
    passed = (each for each in reversed(fault.lab.history) if each.passed)
    return next((replace(t, changes=()) for t in passed if t.stored.lock.pythons == pythons), None)


def _good_date(fault: Fault) -> Trial | None:
    """Return the first likely date's trial that passes, once any missing modules are added."""
    # A file may be missing because some release no longer writes it.
    if not (fault.failure.may_be_drift or fault.failure.family == Family.DATA):
        return None
    lab = fault.lab
    for day in _likely_days(fault):
        trial = lab.trial(_on(str(day), fault.trial.changes), may_predict=True)
        while trial and trial.failure:
            added = next(missing.packages(Fault(trial, lab, fault.scope)), None)
            more = merged(trial.changes, added.limited("")) if added else trial.changes
            trial = lab.trial(more, may_predict=True) if more != trial.changes else None
        if trial:
            return trial
    return None


def _likely_days(fault: Fault) -> Iterator[date]:
    """Yield dates at which the stack may have worked, on the same Python."""
    dated = {p.name: p.released for p in fault.resolution.packages if p.released}
    if not dated:
        return
    pins = [dated[p.name] for p in fault.locked(dated) if is_capped(p)]
    telling = pins + [dated[name] for name in fault.failure.packages if name in dated]
    newest = max(dated.values())
    days = [min(telling), max(pins or telling)] if telling else []
    days += [newest - step for step in _STEPS_BACK]
    floor = min(fault.resolution.target.python_settled, *telling, newest)
    yield from dict.fromkeys(max(day, floor) for day in days)
    if fault.trial.stored.lock.request.as_of != "now":  # the lock may be too old for the test
        yield from (newest + YEAR, fault.lab.today)


def _on(day: str, changes: Changes) -> Changes:
    """Return the changes at another date. A pin that they chose may not have existed then."""
    bounds = (
        each.limited(each.specifier.replace("==", "<=").partition("+")[0])
        for each in changes
        if each.kind in ("cap", "add") and "*" not in each.specifier
    )
    return merged(changes, *bounds, Change("date", day))


def _bisect(lab: Lab, good: Trial, bad: Trial) -> tuple[Trial, Trial]:
    """Return the two locks nearest in date of which one passes and the other fails."""
    tried = (lab.known(_on(each.day, bad.changes)) for each in lab.history if each.day > good.day)
    failed = [bad, *(each for each in tried if each and each.verdict_on(bad) is False)]
    first = min(failed, key=lambda each: each.newest_day)
    risks, start, end = _risks(lab, good, first), good.day, first.newest_day
    if not "" < start < end:
        return good, first
    trials = {start: good, end: first}

    def choose(days: Sequence[str]) -> int | None:
        if len(_differences(trials[days[0]], trials[days[-1]])) <= _FEW_ENOUGH:
            return None
        return halfway([risks[day] for day in days[1:]])

    def is_good(day: str) -> bool | None:
        if trial := lab.trial(_on(day, bad.changes)):
            trials[day] = trial
        return trial.verdict_on(bad) if trial else None

    days = sorted(day for day in risks if start < day < end)
    last_good, first_bad = bisect([start, *days, end], is_good, choose)
    return trials[last_good], trials[first_bad]


def _risks(lab: Lab, good: Trial, bad: Trial) -> Counter[str]:
    """Return for each day how likely its releases are to have broken the test."""
    risks: Counter[str] = Counter()
    releases = lab.releases(bad)
    for each in (each for each in _differences(good, bad) if each.likely_bad):
        low, high = Version(each.specifier.removeprefix("==")), Version(each.likely_bad)
        for before, release in pairwise(releases.of(each)):
            if low < release.version <= high:
                risks[release.day] += round(10 * risk(before.version, release.version))
    return risks


def _differences(good: Trial, bad: Trial) -> Changes:
    """Return what would give `bad` the versions of `good`. Additions, seldom needed, come first."""
    theirs = bad.resolution.versions
    found = (
        Change("cap" if p.name in theirs else "add", p.pin, likely_bad=theirs.get(p.name, ""))
        for p in good.beside(bad).resolution.packages
        if p.version != theirs.get(p.name) and not p.origin
    )
    return tuple(sorted(found, key=lambda each: each.kind))
