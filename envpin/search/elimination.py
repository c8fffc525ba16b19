"""Remembers what each failure depends on, so that no trial repeats what another has ruled out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from envpin.knowledge.error_shapes import Family
from envpin.search.adjustment import Adjustments
from envpin.search.freedom import Freedom
from envpin.search.ideas import Ideas
from envpin.search.trials import Lab, Trial

_MISSING = (Family.MODULE, Family.NAME)


class Elimination:
    def __init__(self, lab: Lab, freedom: Freedom) -> None:
        self._lab, self._freedom = lab, freedom
        self._bearings: dict[str, Sequence[str] | None] = {}  # by the digest of a failed trial

    def trial(self, adjustments: Adjustments) -> Trial | None:
        """As the lab's, but a lock that must fail as an earlier one did is not even installed."""
        planned = self._lab.plan(adjustments)
        if planned is None:
            return None
        for earlier in self._lab.history:
            if earlier.failure and self._must_fail_as(planned, earlier):
                return replace(planned, failure=earlier.failure)
        return self._lab.trial(adjustments)

    def _must_fail_as(self, planned: Trial, failed: Trial) -> bool:
        assert failed.failure
        # A release that lacks a name lacks it on every Python.
        is_about_name = failed.failure.owner and failed.failure.family in _MISSING
        if _setting(planned) != _setting(failed) and (failed.failure.sdist or not is_about_name):
            return False
        if sdist := failed.resolution.package(failed.failure.sdist):
            again = planned.resolution.package(sdist.name)
            pins = [[p.pin for p in (each, *each.build)] for each in (sdist, again) if each]
            return pins[0] in pins[1:]
        if failed.digest not in self._bearings:
            self._bearings[failed.digest] = Ideas(failed, self._lab, self._freedom).bearing()
        names = self._bearings[failed.digest]
        then, now = failed.resolution.versions, planned.resolution.versions
        is_same = names is not None and all(then.get(name) == now.get(name) for name in names)
        return is_same and _additions(planned) <= _additions(failed)


def _setting(trial: Trial) -> object:
    resolution = trial.resolution
    return resolution.target, resolution.system.env, resolution.native.needs


def _additions(trial: Trial) -> set[str]:
    return {each.name for each in trial.adjustments if each.kind in ("add", "drop")}
