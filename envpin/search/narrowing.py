"""Shrinks the changes of a trial that passes: fewer of them, and each as slight as it can be."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from packaging.version import Version

from envpin.model.change import Change, ChangeKind, merged, without
from envpin.model.lock import Package
from envpin.releases.bisection import bisect, halfway
from envpin.search import budgets
from envpin.search.lab import Lab
from envpin.search.releases import risk
from envpin.search.trial import Trial

_Slot = tuple[str, ...]


@dataclass(frozen=True)
class Repair:
    """One change that is needed, with the evidence."""

    change: Change
    good: Package | None = None  # None if the change does not choose a release
    bad: Package | None = None  # the nearest release that fails; None if any will do
    failed: Trial | None = None  # with that release, else without the change
    undone: Trial | None = None  # without the change; None if that has no lock
    was_bisected: bool = False
    is_exact: bool = False  # there is no release between `good` and `bad`


def narrowed(
    lab: Lab, passing: Trial, bisected: Collection[ChangeKind] = ("cap", "add", "build")
) -> tuple[Trial, list[Repair]]:
    """Return a trial from which no one change can be taken, and the evidence for each."""
    best = _fewest(lab, passing)
    failed: dict[_Slot, Trial] = {}
    pending = {each.slot for each in best.changes if each.kind in bisected}
    while pending:
        before, blocked = best.changes, set()
        for each in reversed(best.changes):
            if each.slot in pending:
                best, bad, has_gaps = _least_step(lab, best, each)
                failed |= {each.slot: bad} if bad else {}
                blocked |= {each.slot} if has_gaps else set()
        # A release that cannot be locked beside one pin may fit once that pin has moved.
        pending = blocked if len(before) > 1 and best.changes != before else set()
    for each in best.changes:
        best = _as_range(lab, best, each, failed.get(each.slot))
    best = _fewest(lab, best)
    repairs = repairs_of(lab, best, failed)
    _confirm(lab, best, repairs)
    return best, repairs


def repairs_of(lab: Lab, best: Trial, bisected: Mapping[_Slot, Trial]) -> list[Repair]:
    """Gather the evidence so far. `bisected` has, for a slot, the nearest trial that failed."""
    repairs = []
    for each in best.changes:
        undone = lab.known(without(best.changes, each)) or _last_without(lab, each)
        failed = bisected.get(each.slot, undone)
        good = best.beside(failed).release(each)
        repair = Repair(each, good, None, undone, undone)
        if good and failed and each.specifier and (bad := failed.release(each)):
            is_exact = not lab.releases(failed).between(each, good, bad, may_compile=True)
            repair = Repair(each, good, bad, failed, undone, each.slot in bisected, is_exact)
        repairs.append(repair)
    return repairs


def _last_without(lab: Lab, change: Change) -> Trial | None:
    failed = (trial for trial in reversed(lab.history) if trial.failure)
    return next((t for t in failed if change.slot not in [each.slot for each in t.changes]), None)


def _confirm(lab: Lab, best: Trial, repairs: Sequence[Repair]) -> None:
    """Run the test again with and without a change, if chance could have made it seem needed."""
    failed = (each.undone for each in repairs if each.undone)
    if doubtful := next((t for t in failed if t.failure and t.failure.may_be_chance), None):
        for _ in range(budgets.CONFIRMATIONS):
            lab.repeat(doubtful)
            lab.repeat(best)


def _fewest(lab: Lab, best: Trial) -> Trial:
    """Drop halves of the changes, then quarters, and so on, until no single one can go."""
    size = len(best.changes)
    while True:
        size, changes = max(size // 2, 1), best.changes
        for start in range(0, len(changes), size):
            trial = lab.trial(without(best.changes, *changes[start : start + size]))
            best = trial if trial and trial.passed else best
        if size == 1 and best.changes == changes:
            return best


def _least_step(lab: Lab, good: Trial, change: Change) -> tuple[Trial, Trial | None, bool]:
    """Move one package towards the release that the lock would take, while the test passes.

    Return the last trial that passed, the first that failed, and whether any could not be run.
    """
    others, is_addition = good.changes, change.kind in ("add", "build")
    bad = lab.trial(merged(others, change.limited("")) if is_addition else without(others, change))
    if not bad or bad.passed:
        return bad or good, None, False
    start, end = good.beside(bad).release(change), bad.release(change)
    if not (start and end) or start.version == end.version:
        return good, bad, False
    first, last = Version(start.version), Version(end.version)
    trials: dict[Version, Trial | None] = {first: good, last: bad}

    def choose(line: Sequence[Version]) -> int:
        """Choose a release that was tried already, else one that is expected to fail."""
        for at, version in enumerate(line[1:-1], 1):
            known = lab.known(merged(others, change.limited(f"=={version}")))
            if known or str(version) == change.likely_bad:
                return at
        if line[0] == first and not change.specifier.startswith("=="):
            return 1  # a rule's range ends where its author saw the break
        risks = [risk(*step) for step in pairwise(line)]
        return halfway([risks[0] + (line[0] == first), *risks[1:]])

    def is_good(version: Version) -> bool | None:
        trial = lab.trial(merged(others, change.limited(f"=={version}")))
        verdict = trial.verdict_on(bad) if trial else None
        trials[version] = None if verdict is None else trial
        return verdict

    # Builds are slow and often fail, unless the one that passed shows otherwise.
    between = lab.releases(bad).between(change, start, end, may_compile=start.from_source)
    passes, fails = bisect([first, *sorted(between, reverse=last < first), last], is_good, choose)
    return trials[passes] or good, trials[fails], None in trials.values()


def _as_range(lab: Lab, best: Trial, change: Change, nearest: Trial | None) -> Trial:
    """Give a limit the widest wording that still yields the environment which passed."""
    failed = nearest or lab.known(without(best.changes, change))
    good, bad = best.beside(failed).release(change), failed and failed.release(change)
    if change.kind == "replace" or not (change.specifier and good and bad):
        return best
    passes, fails = Version(good.version), Version(bad.version)
    if passes > fails:
        specifiers = [f">={passes.public}"]
    else:
        specifiers = [f"<{fails.public}"] * bool(nearest) + [f"<={passes.public}"]
    for specifier in specifiers:
        planned = lab.plan(merged(best.changes, change.limited(specifier)))
        if planned and planned.digest == best.digest:
            return planned
    return best
