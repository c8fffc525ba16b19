"""Says in a few plain lines why there is no solution, and what to try."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from envpin.model.platforms import PLATFORMS
from envpin.model.pythons import PYTHONS
from envpin.model.requirement import Requirement, admits
from envpin.model.target import Target
from envpin.resolver.catalogue import split_node
from envpin.resolver.problem import Unsolvable
from envpin.resolver.project import Project
from envpin.resolver.search import NOTHING, Search
from envpin.resolver.versions import descending, span

if TYPE_CHECKING:
    from envpin.resolver.pubgrub import Proof

_MOST_LINES = 14


def blocked_roots(search: Search, blocked: Sequence[Requirement]) -> Unsolvable:
    """Explain every requirement that no release can meet, all at once."""
    lines, flags, pins = [], [], []
    for root in blocked:
        project = search.catalogue.project(root.name)
        line = f"{_who_needs(search)} {root}, but {_why_none(search, project, root)}"
        if since := _taken_over_since(search, project, root):
            line, nearest = f"{line} (the name has been another project's since {since})", []
        else:
            nearest = _nearest(project, root)
        lines.append(line + (f" (nearest usable: {', '.join(nearest)})" if nearest else ""))
        fitting = [each for each in nearest if _suits_the_rest(search, root.name, each)] or nearest
        pin = root._replace(specifier=f"=={fitting[-1]}") if fitting else None
        flags.append(f"--with {shlex.quote(str(pin))}" if pin else f"--without {root.name}")
        pins += [(pin.name, pin.specifier)] if pin else []
    hints = [*_other_targets(search, blocked), " ".join(flags)]
    error = Unsolvable(
        search.problem.target, lines, "try " + ", or ".join(hints), (r.name for r in blocked)
    )
    error.is_blocked, error.nearest = True, tuple(pins)
    return error


def conflict(search: Search, proof: Proof) -> Unsolvable:
    catalogue, problem = search.catalogue, search.problem
    roots = {split_node(node)[0] for node in proof.roots}
    lines = [f"{_who_needs(search)} {root}" for root in search.roots if root.name in roots]
    involved = roots | {split_node(edge.node)[0] for _, _, edge in proof.dependencies}
    lines += [f"you limit {each}" for each in problem.constraints if each.name in involved]
    lines += [f"{who} limits {each}" for each, who in problem.limits if each.name in involved]

    needs: dict[tuple[str, str], dict[Requirement, int]] = {}
    refused: dict[tuple[str, str], int] = {}
    for node, position, edge in proof.dependencies:
        if edge.want:
            group = needs.setdefault((node, edge.want.requirement.name), {})
            group[edge.want.requirement] = group.get(edge.want.requirement, 0) | 1 << position
        elif edge.node == NOTHING:
            name = split_node(node)[0]
            key = name, catalogue.release(name, position).refusal
            refused[key] = refused.get(key, 0) | 1 << position
    dead_ends = []
    for (node, name), group in sorted(needs.items(), key=lambda item: search.priority(item[0][0])):
        owner, project = catalogue.project(split_node(node)[0]), catalogue.project(name)
        newest_first = sorted(group, key=group.__getitem__, reverse=True)
        for requirement in newest_first[:2]:
            line = f"{node} {_versions(owner, group[requirement])} needs {requirement}"
            allowed = catalogue.mask(requirement) & catalogue.opened_by([requirement], name)
            if next(project.usable(allowed), None) is None:
                line += f", but {_why_none(search, project, requirement)}"
                dead_ends.append(requirement)
            lines.append(line)
        if rest := sum(group[each] for each in newest_first[2:]):
            lines.append(f"{node} {_versions(owner, rest)} needs other versions of {name}")
    for (name, refusal), mask in refused.items():
        lines.append(f"{name} {_versions(catalogue.project(name), mask)}: {refusal}")
    for node, mask in proof.exhausted.items():
        project = catalogue.project(split_node(node)[0])
        mask &= catalogue.user_mask(project.name) & ~project.listing.prereleases
        if mask and all(each.name != project.name for each in dead_ends):
            lines.append(f"{project.name} cannot be another release: {_dropped(project, mask)}")

    lines = list(dict.fromkeys(lines))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more such facts"]
    pinned = sorted({r.name for r in search.roots if r.name in roots and r.specifier})
    hints = [*_other_targets(search, dead_ends[:1])]
    hints += [f"--with {name} to loosen it" for name in pinned[-3:]]
    spare = [each.name for each in dead_ends] or sorted({name for _, name in needs} - roots)
    hints += [f"--without {name} to leave it out" for name in (spare or sorted(roots))[:1]]
    return Unsolvable(search.problem.target, lines, "try " + ", or ".join(hints), roots, involved)


def _who_needs(search: Search) -> str:
    return "it needs" if search.problem.for_build else "you need"


def _versions(project: Project, mask: int) -> str:
    positions = list(descending(mask))[::-1]
    names = [project.versions[at] for at in positions]
    return ", ".join(names) if len(names) <= 2 else f"{names[0]} to {names[-1]}"


def _why_none(search: Search, project: Project, requirement: Requirement) -> str:
    if not project.versions:
        is_quarantined = project.listing.status == "quarantined"
        return f"{project.name} is {'quarantined' if is_quarantined else 'not on the index'}"
    if mask := search.catalogue.mask(requirement):
        return f"no match can be used: {_dropped(project, mask)}"
    return f"no such release is listed, only {_versions(project, project.everything)}"


def _dropped(project: Project, mask: int) -> str:
    reasons: dict[str, int] = {}
    for at in descending(mask):
        offer = project.offer(at)
        yanked = next((f"yanked ({file.yanked})" for file in offer.files if file.yanked), "")
        is_prerelease = project.listing.prereleases >> at & 1
        reason = offer.refusal or yanked or ("a pre-release" if is_prerelease else "ruled out")
        reasons[reason] = reasons.get(reason, 0) | 1 << at
    shown = [f"{_versions(project, group)}: {reason}" for reason, group in reasons.items()]
    return "; ".join(shown[:3]) + ("; and more" if len(shown) > 3 else "")


def _taken_over_since(search: Search, project: Project, pin: Requirement) -> str:
    """Return the day on which a name began again below the pin, if that is after the source's."""
    day, first = (
        search.problem.dating.day or search.problem.dating.fallback,
        min(project.days or [""]),
    )
    is_below = pin.is_exact and not project.ordinary & ~_below(project, pin)
    return first if day and is_below and first > str(day) else ""


def _below(project: Project, requirement: Requirement) -> int:
    bound = requirement.clauses[0].lstrip("<>=!~").removesuffix(".*").partition("+")[0]
    return project.matching(f"<{bound}")


def _nearest(project: Project, requirement: Requirement) -> list[str]:
    """Return the usable releases on either side of what was asked for."""
    if not requirement.specifier:
        return []
    below = _below(project, requirement)
    above = project.ordinary & ~span(0, below.bit_length())
    older = next(project.usable(below & project.ordinary), None)
    newer = next((at for at in sorted(descending(above)) if not project.offer(at).refusal), None)
    return [project.versions[at] for at in (older, newer) if at is not None]


def _suits_the_rest(search: Search, name: str, version: str) -> bool:
    """Tell whether the user's other pins, and the rules about them, allow a release."""
    catalogue = search.catalogue
    for root in search.roots:
        if root.name != name and root.is_exact:
            at = next(catalogue.project(root.name).usable(catalogue.mask(root)), None)
            wants = catalogue.wants(root.name, at) if at is not None else ()
            limits = (want.requirement for want in wants if want.requirement.name == name)
            if not all(admits(limit.specifier, version) for limit in limits):
                return False
    return True


def _other_targets(search: Search, blocked: Sequence[Requirement]) -> list[str]:
    """Return the nearest Python, or else a platform, for which all of these have a release."""
    problem, target = search.problem, search.problem.target

    def works(other: Target) -> bool:
        for requirement in blocked:
            project = Project(requirement.name, replace(problem, target=other), source)
            mask = project.matching(requirement.specifier)
            mask &= -1 if requirement.is_exact else ~project.listing.yanked
            if next(project.usable(mask), None) is None:
                return False
        return bool(blocked)

    source = search.catalogue.source
    pythons = sorted(PYTHONS, key=lambda each: abs(PYTHONS[each].released - target.python_released))
    if python := next((each for each in pythons if works(replace(target, python=each))), None):
        return [f"--python {python}"]
    others = (Target.parse(target.python, platform) for platform in PLATFORMS)
    return [f"--platform {other.platform}" for other in others if works(other)][:1]
