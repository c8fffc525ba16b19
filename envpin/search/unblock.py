"""The least that lets a source be locked, when its pins have left the index or contradict."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from packaging.version import Version

from envpin.model.errors import NoSolution
from envpin.model.requirement import admits, parse
from envpin.resolver.explain import Unsolvable
from envpin.resolver.problem import Problem
from envpin.resolver.project import Project
from envpin.search.adjustment import Adjustment, Adjustments, merged, without
from envpin.search.eras import USABLE_PYTHONS, nearest_first
from envpin.search.freedom import Freedom
from envpin.search.trials import Lab, Trial

_MOST_PYTHONS = 3
_MOST_ROUNDS = 12


def unblocked(lab: Lab, freedom: Freedom, error: NoSolution) -> Trial:
    """Another Python if that is enough, or else other pins. Raises `error` if nothing helps."""
    if isinstance(error, Unsolvable) and error.is_blocked and "python" in freedom.kinds:
        found = _on_another_python(lab, error)
        if found:
            return found
    return _with_pins_moved(lab, freedom, error, ())


def with_room_for(lab: Lab, freedom: Freedom, adjustments: Adjustments) -> Trial | None:
    """For adjustments that the source's pins forbid, the lock that moves the fewest of those."""
    try:
        lab.draft([each.remedy("") for each in adjustments])
    except NoSolution as error:
        with suppress(NoSolution):
            return None if error.is_blocked else _with_pins_moved(lab, freedom, error, adjustments)
    return None


def _with_pins_moved(lab: Lab, freedom: Freedom, error: NoSolution, kept: Adjustments) -> Trial:
    loose = _loosened(lab, freedom.as_last_resort, error, kept)
    # Of two pins that clash, the one with more below it stays.
    below = {package.name: len(package.requires) for package in loose.resolution.packages}
    for each in sorted(without(loose.adjustments, *kept), key=lambda e: -below.get(e.name, 0)):
        loose = lab.plan(without(loose.adjustments, each)) or loose
    for each in without(loose.adjustments, *kept):
        loose = _nearest_pin(lab, loose, each) if each.kind == "replace" else loose
    return loose


def _on_another_python(lab: Lab, blocked: Unsolvable) -> Trial | None:
    """Of those that have a release for each blocked pin, the nearest with nothing to compile."""
    pins = [each for each in map(parse, lab.drafter.declared) if each.name in blocked.roots]

    def has_every_pin(python: str) -> bool:
        problem = Problem(replace(blocked.target, python=python), ())
        projects = ((Project(pin.name, problem, lab.index), pin.specifier) for pin in pins)
        return all(project.any_usable(project.matching(wanted)) for project, wanted in projects)

    pythons = filter(has_every_pin, nearest_first(USABLE_PYTHONS, blocked.target.minor))
    for python in islice(pythons, _MOST_PYTHONS):
        planned = lab.plan((Adjustment("python", python),))
        if planned and not any(package.compiles for package in planned.resolution.packages):
            return planned
    return None


def _loosened(lab: Lab, freedom: Freedom, first: NoSolution, kept: Adjustments) -> Trial:
    """Lets go of each pin that an error names, and drops what even then has no release."""
    adjustments, error = kept, first
    for _ in range(_MOST_ROUNDS):
        loose = {each.name for each in adjustments}
        steps = [Adjustment("replace", name) for name in sorted(error.roots - loose)]
        if not steps and error.is_blocked and not kept:
            steps = [Adjustment("drop", name) for name in sorted(error.roots)]
        more = merged(adjustments, *filter(freedom.allows, steps))
        if more == adjustments:
            break
        adjustments = more
        try:
            return Trial(lab.draft([each.remedy("") for each in more]).stored, more)
        except NoSolution as another:
            error = another
    raise first


def _nearest_pin(lab: Lab, loose: Trial, adjustment: Adjustment) -> Trial:
    """The release nearest to the source's pin that can be locked."""
    locked = adjustment.subject(loose.resolution)
    said = [r.specifier for r in map(parse, lab.drafter.declared) if r.name == adjustment.name]
    clauses = [clause for specifier in said for clause in specifier.split(",") if clause]
    if not (locked and clauses):
        return loose
    wanted = Version(clauses[0].lstrip("<>=!~").removesuffix(".*"))
    versions = [each.version for each in lab.releases(loose).of(adjustment)]
    others = [v for v in versions if not all(admits(each, str(v)) for each in said)]
    newer, older = [v for v in others if v >= wanted], [v for v in others if v < wanted][::-1]

    def plan(version: Version) -> Trial | None:
        return lab.plan(merged(loose.adjustments, adjustment.limited(f"=={version}")))

    # A neighbour of the same series is the least step; then one that is merely next.
    neighbours = sorted(newer[:1] + older[:1], key=lambda v: v.release[:2] != wanted.release[:2])
    if found := next(filter(None, map(plan, neighbours)), None):
        return found
    fits = Version(locked.version)
    line = [
        v for v in (newer if fits >= wanted else older) if min(fits, wanted) < v < max(fits, wanted)
    ]
    best, low, high = plan(fits) or loose, 0, len(line)
    while low < high:
        middle = (low + high) // 2
        if found := plan(line[middle]):
            best, high = found, middle
        else:
            low = middle + 1
    return best
