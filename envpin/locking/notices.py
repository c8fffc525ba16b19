"""What a solution gives reason to tell the user."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from envpin.knowledge.cuda import cuda_builds
from envpin.model.finding import Finding, Severity
from envpin.model.lock import Departure
from envpin.model.requirement import admits, parse
from envpin.model.rule import AppliedRule, Effect, RuleEffect
from envpin.resolver.catalogue import node_of
from envpin.resolver.devices import families
from envpin.resolver.project import NOW
from envpin.resolver.solve import Solution
from envpin.resolver.why import is_past_its_era


def notices(solution: Solution) -> Iterator[Finding]:
    for name in solution.graph.pins:
        yield from _about_release(solution, name)
        yield from _about_metadata(solution, name)
        yield from _about_rules(solution, name)
    yield from _about_dates(solution)
    yield from _about_devices(solution)


def _about_devices(solution: Solution) -> Iterator[Finding]:
    target, pins = solution.catalogue.problem.target, solution.graph.pins
    versions = {name: solution.version(name) for name in pins}
    for family in families(solution.catalogue, pins):
        listed = ", ".join(f"{name} {versions[name]}" for name in family)
        if len(set(family.values())) > 1:
            message = f"these are builds for different devices, and may not load together: {listed}"
            hint = "pin releases that have one build in common, with --with"
            yield Finding("mixed-builds", "warning", message, tuple(family), hint)
        elif target.gpu and "cpu" in family.values():
            hint = "name a CUDA build with --with, and its index with --extra-index-url"
            yield Finding("gpu", "warning", f"no GPU is used by {listed}", tuple(family), hint)
    for build in cuda_builds(versions, target.platform, gpu=target.gpu):
        if target.gpu or "+" in build.version:
            yield Finding("gpu-range", "note", str(build), (build.name,))


def _about_release(solution: Solution, name: str) -> Iterator[Finding]:
    project, position = solution.catalogue.project(name), solution.graph.pins[name]
    offer, label = project.offer(position), f"{name} {solution.version(name)}"
    if offer.files and offer.files[0].yanked:
        message = f"{label} was yanked ({offer.files[0].yanked}), and is locked only by its pin"
        yield Finding("yanked", "warning", message, (name,))
    if project.listing.prereleases >> position & 1:
        yield Finding("pre-release", "note", f"{label} is a pre-release", (name,))
    if offer.substitute:
        rule = offer.substitute
        message = f"{label} is locked as {rule.name}: {rule.reason} (rule {rule.rule})"
        yield Finding("known-issue", "note", message, (name, rule.name))
    for mask, effect in project.avoided:
        if mask >> position & 1:
            message = f"{label}: {effect.reason} (rule {effect.rule})"
            yield Finding("known-issue", "warning", message, (name,), effect.warning)


def _about_metadata(solution: Solution, name: str) -> Iterator[Finding]:
    catalogue, position = solution.catalogue, solution.graph.pins[name]
    metadata, label = catalogue.release(name, position).metadata, f"{name} {solution.version(name)}"
    if catalogue.project(name).offer(position).substitute:
        return
    if metadata.repairs:
        message = f"{label} has malformed metadata: {'; '.join(metadata.repairs)}"
        yield Finding("repaired-metadata", "note", message, (name,))
    if metadata.uncertain:
        message = f"the dependencies of {label} are uncertain: {metadata.uncertain}"
        hint = "--allow-build asks its build backend, which runs its code"
        severity: Severity = "note" if metadata.requires else "warning"
        yield Finding("uncertain-metadata", severity, message, (name,), hint)
    for extra in sorted(solution.graph.extras[name]):
        declared = catalogue.declared(metadata, extra)
        if extra and extra not in metadata.extras and not declared:
            is_users = any(extra in each.extras for each in catalogue.said.get(name, ()))
            message = f"{label} has no extra `{extra}`"
            yield Finding("unknown-extra", "warning" if is_users else "note", message, (name,))
        known = {*catalogue.problem.direct, *catalogue.problem.without}
        for requirement in (each for each in declared if each.url and each.name not in known):
            message = f"{label} needs {requirement.name} from an address, which is not locked"
            hint = "--with " + shlex.quote(f"{requirement.name} @ {requirement.url}")
            yield Finding("unreachable", "warning", message, (name, requirement.name), hint)


def _about_rules(solution: Solution, name: str) -> Iterator[Finding]:
    graph, label = solution.graph, f"{name} {solution.version(name)}"
    for effect in solution.catalogue.release(name, graph.pins[name]).effects:
        cause = f"{effect.reason} (rule {effect.rule})"
        if effect.warning:
            yield Finding("known-issue", "warning", f"{label}: {cause}", (name,), effect.warning)
        for text in (*effect.cap, *effect.add):
            wanted = parse(text)
            other = wanted.name
            if other in graph.pins and not admits(wanted.specifier, solution.version(other)):
                message = f"{label} needs {wanted}, but the lock has {solution.version(other)}"
                hint = f"--with {shlex.quote(str(wanted))}"
                yield Finding("known-issue", "warning", f"{message}: {cause}", (name, other), hint)
            elif other not in graph.pins and (effect.rule, other) in solution.search.set_aside:
                message = f"{label} needs {wanted}, which cannot be locked: {cause}"
                yield Finding("known-issue", "warning", message, (name, other))
        if changes := _changes_made(solution, name, effect):
            message = f"{label}: {', '.join(changes)}: {cause}"
            yield Finding("known-issue", "note", message, (name,))


def _changes_made(solution: Solution, name: str, effect: Effect) -> list[str]:
    """Return the effects that made a difference. A cap that the date already meets made none."""
    catalogue, graph, changes = solution.catalogue, solution.graph, []
    for wanted in map(parse, effect.cap):
        if wanted.name in graph.pins:
            project, mask = catalogue.project(wanted.name), catalogue.mask(wanted)
            era = solution.eras.to_choose(wanted.name)
            free = project.ordinary & project.until(era) & catalogue.user_mask(wanted.name)
            best = next(project.usable(free), None)
            if best is not None and mask >> graph.pins[wanted.name] & ~(mask >> best) & 1:
                changes.append(f"held to {wanted}")
    declared = catalogue.declared(catalogue.release(name, graph.pins[name]).metadata, "")
    names = {requirement.name for requirement in declared}
    changes += [f"added {text}" for text in effect.add if parse(text).name in graph.pins]
    return changes + [f"dropped {other}" for other in effect.drop if other in names]


def _about_dates(solution: Solution) -> Iterator[Finding]:
    catalogue, graph, eras = solution.catalogue, solution.graph, solution.eras
    late = [name for name in sorted(graph.pins) if is_past_its_era(solution, name)]
    if late:
        listed = ", ".join(
            f"{name} {solution.version(name)} ({catalogue.project(name).days[graph.pins[name]]})"
            for name in late
        )
        message = f"these were upgraded, or nothing of their era fits or has a wheel: {listed}"
        yield Finding("past-era", "note", message, tuple(late))
    undated = [
        name
        for name, position in sorted(graph.pins.items())
        if not catalogue.project(name).days[position] and not catalogue.project(name).is_direct
    ]
    if undated and (eras.default != NOW or eras.pinned):
        message = f"the index gives no upload dates, so no date could choose: {', '.join(undated)}"
        hint = "take the dates from another index or a saved file with --dates-from, or pin these"
        choices = (catalogue.project(n).ordinary & catalogue.user_mask(n) for n in undated)
        matters = catalogue.problem.dating.day or any(mask.bit_count() > 1 for mask in choices)
        yield Finding("undated", "warning" if matters else "note", message, tuple(undated), hint)


def applied_rules(solution: Solution) -> Iterator[AppliedRule]:
    for name, position in sorted(solution.graph.pins.items()):
        if rule := solution.catalogue.project(name).offer(position).substitute:
            yield AppliedRule(rule.rule, name, (RuleEffect("substitute", rule.name),), rule.reason)
        for effect in solution.catalogue.release(name, position).effects:
            if recorded := effect.recorded(solution.graph.pins):
                yield AppliedRule(effect.rule, name, recorded, effect.reason)


def departures(solution: Solution) -> Iterator[Departure]:
    """Yield each declared dependency that the lock does not meet."""
    catalogue, graph = solution.catalogue, solution.graph
    for name, position in sorted(graph.pins.items()):
        metadata = catalogue.release(name, position).metadata
        for extra in sorted(graph.extras[name]):
            for wanted in catalogue.declared(metadata, extra):
                other, needs = wanted.name, (node_of(name, extra), str(wanted))
                if other not in graph.pins:
                    yield Departure(*needs, "left-out")
                elif substitute := catalogue.project(other).offer(graph.pins[other]).substitute:
                    yield Departure(*needs, "substituted", substitute.name)
                elif not admits(wanted.specifier, solution.version(other)):
                    yield Departure(*needs, "version", solution.version(other))
