"""Tells when a lock must fail as an earlier one did, so that it need not be installed."""

from __future__ import annotations

from envpin.knowledge.error_shapes import Family
from envpin.search.releases import Releases
from envpin.search.trial import Trial

_OF_THE_MACHINE = (Family.PYTHON, Family.GPU, Family.LIBRARY)


def must_fail_as(planned: Trial, failed: Trial, releases: Releases) -> bool:
    """Return whether everything that the failure depends on is the same in `planned`."""
    failure, then, now = failed.failure, failed.resolution, planned.beside(failed).resolution
    if not failure:
        return False
    settings = [(each.target, each.system.env, each.native.needs) for each in (then, now)]
    if failure.sdist:
        builds = [
            (
                each.resolution.versions.get(failure.sdist),
                [p.pin for p in each.tools(failure.sdist)],
            )
            for each in (failed, planned.beside(failed))
        ]
        return settings[0] == settings[1] and builds[0] == builds[1]
    involved = (*failure.packages, failure.owner)
    is_same = all(then.versions.get(name) == now.versions.get(name) for name in involved)
    if not (failure.cause and is_same and _added(planned) <= _added(failed)):
        return False
    if failure.family in _OF_THE_MACHINE:
        return settings[0] == settings[1]
    # A release that lacks a name lacks it on every Python.
    owner, cause = then.package(failure.owner), failure.cause
    if not owner or failure.family not in (Family.MODULE, Family.NAME):
        return False
    return releases.surely_lacks(owner, cause) or releases.has_elsewhere(owner, cause)


def _added(trial: Trial) -> set[str]:
    return {each.name for each in trial.changes if each.kind in ("add", "drop")}
