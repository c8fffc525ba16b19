"""Shrinks a set of adjustments that passes: fewer of them, and each as slight as it can be."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from packaging.version import Version

from envpin.model.lock import Package
from envpin.search.adjustment import Adjustment, Kind, merged, without
from envpin.search.releases import halfway, risk
from envpin.search.trials import Lab, Trial

_CERTAIN = 1000.0
_Slot = tuple[str, ...]


@dataclass(frozen=True)
class Mend:
    """One adjustment that is needed, with the evidence."""

    adjustment: Adjustment
    good: Package | None = None  # None if the adjustment does not choose a release
    bad: Package | None = None  # the nearest release that fails; None if any will do
    failed: Trial | None = None  # with that release, else without the adjustment
    undone: Trial | None = None  # without the adjustment; None if that has no lock
    was_bisected: bool = False
    is_exact: bool = False  # there is no release between `good` and `bad`


def narrowed(
    lab: Lab, passing: Trial, bisected: Collection[Kind] = ("cap", "add", "build")
) -> tuple[Trial, list[Mend]]:
    """Taking any one adjustment from the result was tried, and failed."""
    best = _fewest(lab, passing)
    failed: dict[_Slot, Trial] = {}
    # A release that cannot be locked beside one pin may fit once that pin has moved.
    pending = {each.slot for each in best.adjustments if each.kind in bisected}
    while pending:
        before, blocked = best.adjustments, set()
        for each in reversed(best.adjustments):
            if each.slot in pending:
                bisection = _Bisection(lab, best, each)
                best = bisection.run()
                failed |= {each.slot: bisection.bad} if bisection.bad else {}
                blocked |= {each.slot} if bisection.skipped else set()
        pending = blocked if len(before) > 1 and best.adjustments != before else set()
    for each in best.adjustments:
        best = _as_range(lab, best, each, failed.get(each.slot))
    best = _fewest(lab, best)
    return best, mends_of(lab, best, failed)


def mends_of(lab: Lab, best: Trial, bisected: Mapping[_Slot, Trial]) -> list[Mend]:
    """From the trials so far. `bisected` has, for a slot, the nearest release that failed."""
    mends, releases = [], lab.releases(best)
    for each in best.adjustments:
        undone = lab.known(without(best.adjustments, each)) or _last_without(lab, each)
        good = each.subject(best.resolution)
        mend = Mend(each, good, None, undone, undone)
        failed = bisected.get(each.slot, undone)
        if good and failed and each.specifier and (bad := each.subject(failed.resolution)):
            is_exact = not releases.between(each, (good, bad), may_compile=True)
            mend = Mend(each, good, bad, failed, undone, each.slot in bisected, is_exact)
        mends.append(mend)
    return mends


def _last_without(lab: Lab, adjustment: Adjustment) -> Trial | None:
    failed = (trial for trial in reversed(lab.history) if trial.failure)
    return next((t for t in failed if adjustment.slot not in [a.slot for a in t.adjustments]), None)


def _fewest(lab: Lab, best: Trial) -> Trial:
    """Drops halves, then quarters, and so on, until no single adjustment can go."""
    size = len(best.adjustments)
    while True:
        size, adjustments = max(size // 2, 1), best.adjustments
        for start in range(0, len(adjustments), size):
            trial = lab.trial(without(best.adjustments, *adjustments[start : start + size]))
            best = trial if trial and trial.passed else best
        if size == 1 and best.adjustments == adjustments:
            return best


class _Bisection:
    """Moves one package from a release that passes towards the one that the lock would take."""

    def __init__(self, lab: Lab, good: Trial, adjustment: Adjustment) -> None:
        self._lab, self._good, self._adjustment = lab, good, adjustment
        self.bad: Trial | None = None
        self.skipped = False

    def run(self) -> Trial:
        moved, others = self._adjustment, self._good.adjustments
        is_addition = moved.kind in ("add", "build")
        loose = self._lab.trial(
            merged(others, moved.limited("")) if is_addition else without(others, moved)
        )
        if not loose or loose.passed:
            return loose or self._good
        self.bad = bad = loose
        start, end = moved.subject(self._good.resolution), moved.subject(loose.resolution)
        if not (start and end):
            return self._good
        first, last = Version(start.version), Version(end.version)
        # Builds are slow and often fail, unless the one that passed shows otherwise.
        releases = self._lab.releases(self._good)
        between = releases.between(moved, (start, end), may_compile=start.from_source)
        line = [first, *sorted(between, reverse=last < first), last]
        while len(line) > 2:
            at = self._next(line, first)
            trial = self._lab.trial(merged(others, moved.limited(f"=={line[at]}")))
            if not trial or trial.is_beside_the_point(loose):
                self.skipped = True
                del line[at]
            elif trial.passed:
                self._good, line = trial, line[at:]
            else:
                bad, line = trial, line[: at + 1]
        self.bad = bad
        return self._good

    def _next(self, line: list[Version], first: Version) -> int:
        """What is known already comes first, then what is expected to fail."""
        moved = self._adjustment
        for at, version in enumerate(line[1:-1], 1):
            known = self._lab.known(merged(self._good.adjustments, moved.limited(f"=={version}")))
            if known or str(version) == moved.likely_bad:
                return at
        risks = [risk(*step) for step in pairwise(line)]
        if line[0] == first:
            # A rule's range ends where its author saw the break; a date's often does.
            risks[0] += 1 if moved.specifier.startswith("==") else _CERTAIN
        return halfway(risks) + 1


def _as_range(lab: Lab, best: Trial, adjustment: Adjustment, nearest: Trial | None) -> Trial:
    """The widest wording of a limit that still gives the environment which passed."""
    failed = nearest or lab.known(without(best.adjustments, adjustment))
    good = adjustment.subject(best.resolution)
    bad = failed and adjustment.subject(failed.resolution)
    if adjustment.kind == "replace" or not (adjustment.specifier and good and bad):
        return best
    passes, fails = Version(good.version), Version(bad.version)
    if passes > fails:
        specifiers = [f">={passes.public}"]
    elif nearest:
        specifiers = [f"<{fails.public}", f"<={passes.public}"]
    else:
        specifiers = [f"<={passes.public}"]
    for specifier in specifiers:
        planned = lab.plan(merged(best.adjustments, adjustment.limited(specifier)))
        if planned and planned.digest == best.digest:
            return planned
    return best
