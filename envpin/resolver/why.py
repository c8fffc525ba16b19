"""Which pin, date or rule chose a version, in words."""

from __future__ import annotations

from collections.abc import Sequence

from envpin.model.claim import Claims
from envpin.resolver.catalogue import Want
from envpin.resolver.project import NEWEST, NOW
from envpin.resolver.solve import Solution
from envpin.resolver.versions import span


def is_past_its_era(solution: Solution, name: str) -> bool:
    released = solution.catalogue.project(name).days[solution.graph.pins[name]]
    is_pinned = any(each.is_exact for each in solution.catalogue.said.get(name, ()))
    return released > solution.eras.to_choose(name) and not is_pinned


def why(
    solution: Solution, name: str, incoming: Sequence[tuple[str, Want]], claims: Claims, kept: str
) -> str:
    """Say what chose a version. `kept` is the answer for one that was merely preferred."""
    catalogue, position = solution.catalogue, solution.graph.pins[name]
    project, era = catalogue.project(name), solution.eras.to_choose(name)
    if name in catalogue.problem.newest:
        era = NEWEST
    if project.is_direct:
        return "the version at the given address"
    evidence = {c.requirement: c.reason for c in claims if c.kind == "hint" and c.package == name}
    demands = [
        (f"{each} from {evidence[each]}" if each in evidence else f"your {each}", each)
        for each in catalogue.said.get(name, ())
    ]
    demands += [(f"{each} from {who}", each) for each, who in catalogue.problem.limits]
    demands += [
        (f"{w.requirement} from {f'the rule {w.rule}' if w.rule else parent}", w.requirement)
        for parent, w in incoming
    ]
    demands = [(text, each) for text, each in demands if each.name == name]
    if exact := next((text for text, each in demands if each.is_exact), None):
        return f"pinned by {exact}"

    dated = ""
    if era not in (NOW, NEWEST):
        origin = solution.eras.origin.get(name)
        dated = f" {era}" + (f" (the era of {origin})" if origin else "")
    is_late = project.days[position] > era
    text = f"the first release after{dated}" if is_late else "the newest release"
    text += f" as of{dated}" if dated and not is_late else ""

    passed = project.ordinary & project.until(era) & (-1 if is_late else ~span(0, position + 1))
    best = next(project.usable(passed), None)
    is_kept = catalogue.kept(name) == position
    if best is None:
        return f"{text} that this target can install" if is_late or passed else text
    limits = [text for text, each in demands if not catalogue.mask(each) >> best & 1]
    for _, each in demands:
        passed &= catalogue.mask(each)
    if is_kept and next(project.usable(passed & project.listing.with_wheels), None) is not None:
        return kept
    if limits:
        return f"{text} that meets {' and '.join(dict.fromkeys(limits[:3]))}"
    if rule := next((effect.rule for mask, effect in project.avoided if mask >> best & 1), None):
        return f"{text} that the rule {rule} does not avoid"
    if era != NOW and project.offer(best).is_sdist and not project.offer(position).is_sdist:
        return f"{text} with a wheel for this target"
    return f"{text} that fits with the other packages"


def holding_rules(
    solution: Solution, name: str, incoming: Sequence[tuple[str, Want]]
) -> tuple[str, ...]:
    """Return the rules that forbid or avoid the release which its era would have chosen."""
    catalogue, project = solution.catalogue, solution.catalogue.project(name)
    newer = ~span(0, solution.graph.pins[name] + 1)
    era = solution.eras.to_choose(name)
    best = next(project.usable(project.ordinary & project.until(era) & newer), None)
    if best is None:
        return ()
    caps = [w.rule for _, w in incoming if w.rule and not catalogue.mask(w.requirement) >> best & 1]
    avoiding = [effect.rule for mask, effect in project.avoided if mask >> best & 1]
    return tuple(sorted({*caps, *avoiding}))
