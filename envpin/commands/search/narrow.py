"""Shrinks a set of changes that passes: fewer of them, and each as loose as it can be."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from packaging.version import Version

from envpin.commands.search.change import Change, merged, without
from envpin.commands.search.releases import Releases, halfway, risk
from envpin.commands.search.trials import Lab, Trial
from envpin.model.lock import Package

_CERTAIN = 1000.0


@dataclass(frozen=True)
class Mend:
    """One change that is needed, with the evidence."""

    change: Change
    good: Package
    bad: Package | None  # the nearest release that fails; None if any will do
    failed: Trial  # with that release, else without the package
    undone: Trial  # without this change
    is_exact: bool  # no release between `good` and `bad` went untried


def narrowed(lab: Lab, releases: Releases, passing: Trial) -> tuple[Trial, list[Mend]]:
    """Taking any one change from the result was tried, and failed."""
    best = _fewest(lab, passing)
    failed: dict[tuple[str, str], Trial] = {}
    # A release that cannot be locked beside one pin may fit once that pin has moved.
    pending = {change.slot for change in best.changes}
    while pending:
        before, blocked = best.changes, set()
        for change in reversed(best.changes):
            if change.slot in pending:
                bisection = _Bisection(lab, releases, best, change)
                best = bisection.run()
                failed |= {change.slot: bisection.bad} if bisection.bad else {}
                blocked |= {change.slot} if bisection.skipped else set()
        pending = blocked if len(before) > 1 and best.changes != before else set()
    for change in best.changes:
        best = _as_range(lab, best, change, failed.get(change.slot))
    best = _fewest(lab, best)

    mends = []
    for change in best.changes:
        undone = lab.trial(without(best.changes, change)) or lab.history[0]
        trial = failed.get(change.slot, undone) if change.specifier else undone
        if good := change.subject(best.resolution):
            bad = change.subject(trial.resolution) if change.specifier else None
            untried = bad and releases.between(change, (good, bad), may_compile=True)
            mends.append(Mend(change, good, bad, trial, undone, is_exact=not untried))
    return best, mends


def _fewest(lab: Lab, best: Trial) -> Trial:
    """Drops halves, then quarters, and so on, until no single change can go."""
    size = len(best.changes)
    while True:
        size, changes = max(size // 2, 1), best.changes
        for start in range(0, len(changes), size):
            trial = lab.trial(without(best.changes, *changes[start : start + size]))
            best = trial if trial and trial.passed else best
        if size == 1 and best.changes == changes:
            return best


class _Bisection:
    """Moves one package from a release that passes towards the one that the lock would take."""

    def __init__(self, lab: Lab, releases: Releases, good: Trial, change: Change) -> None:
        self._lab, self._releases, self._good, self._change = lab, releases, good, change
        self.bad: Trial | None = None
        self.skipped = False

    def run(self) -> Trial:
        change, changes = self._change, self._good.changes
        free = merged(changes, change.limited(""))
        loose = self._lab.trial(without(changes, change) if change.kind == "cap" else free)
        if not loose or loose.passed:
            return loose or self._good
        self.bad = bad = loose
        start, end = change.subject(self._good.resolution), change.subject(loose.resolution)
        if not (start and end):
            return self._good
        first, last = Version(start.version), Version(end.version)
        # Builds are slow and often fail, unless the one that passed shows otherwise.
        between = self._releases.between(change, (start, end), may_compile=start.from_source)
        line = [first, *sorted(between, reverse=last < first), last]
        while len(line) > 2:
            at = self._next(line, first)
            trial = self._lab.trial(merged(changes, change.limited(f"=={line[at]}")))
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
        change = self._change
        for at, version in enumerate(line[1:-1], 1):
            known = self._lab.known(merged(self._good.changes, change.limited(f"=={version}")))
            if known or str(version) == change.likely_bad:
                return at
        risks = [risk(*step) for step in pairwise(line)]
        if line[0] == first:
            # A rule's range ends where its author saw the break; a date's often does.
            risks[0] += 1 if change.specifier.startswith("==") else _CERTAIN
        return halfway(risks) + 1


def _as_range(lab: Lab, best: Trial, change: Change, failed: Trial | None) -> Trial:
    """The widest wording of the change that still gives the environment which passed."""
    good, bad = change.subject(best.resolution), failed and change.subject(failed.resolution)
    if not (change.specifier and good and bad):
        return best
    passes, fails = Version(good.version), Version(bad.version)
    if passes < fails:
        specifiers = [f"<{fails.public}", f"<={passes.public}"]
    else:
        specifiers = [f">={passes.public}"]
    for specifier in specifiers:
        planned = lab.plan(merged(best.changes, change.limited(specifier)))
        if planned and planned.digest == best.digest:
            return planned
    return best
