"""Gives a resolution its conda packages, and says what the channel could not give."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from envpin.checks.collisions import collision_findings
from envpin.checks.overlaps import Distribution, find_overlaps
from envpin.conda.archives import Archives
from envpin.conda.channel import is_match, spec_name
from envpin.conda.layer import Wanted, solve_layer
from envpin.distributions.modules import importable_modules
from envpin.knowledge.conda_names import distribution_of
from envpin.knowledge.native import COMPILERS, toolchain
from envpin.locking.context import Context
from envpin.locking.job import Earlier
from envpin.locking.plan import Plan
from envpin.model.errors import NoSolution, SurroundingsError
from envpin.model.finding import Finding, Severity
from envpin.model.lock import Resolution
from envpin.model.names import name_of, normalise
from envpin.model.native import CHANNEL, CondaPackage, Native
from envpin.model.release import Contents
from envpin.model.requirement import admits, parse
from envpin.model.target import Target


class _Shortage(NamedTuple):
    """Why the channel gave less than was needed."""

    words: str
    severity: Severity = "warning"
    hint: str = ""


_NO_COMPILER = _Shortage("has no compiler", "note")
_MIRROR = "lock again where it can be reached, or name a mirror in CONDA_CHANNEL_ALIAS"


def with_conda_packages(
    resolution: Resolution, plan: Plan, context: Context
) -> tuple[Resolution, list[Finding]]:
    """Solve the needs of a resolution on the channel, unless the earlier layer still fits."""
    target, needs = resolution.target, resolution.native.needs
    earlier, channels, settings = context.earlier, context.channels, context.settings
    before = earlier.native(target)
    wanted, foreign = _wanted(resolution, plan.solution.eras.default)
    if foreign and not (wanted.to_run or wanted.to_build or context.options.native):
        return _with(resolution, Native(needs, (), foreign), _NO_COMPILER, {})
    kept = [package for package in before.packages if package.name not in earlier.upgrades]
    archives, why = Archives(settings), _Shortage("has no build")
    try:
        if (
            not channels.refresh
            and before.needs == needs
            and _still_fits(before, resolution, earlier)
        ):
            native = before
        else:
            settings.progress.step(f"Solving on {CHANNEL} for {target.platform}")
            layer = solve_layer(channels.of(target), wanted._replace(kept=kept))
            asked = (need.spec for need in needs)
            unmet = (*foreign, *(spec for spec in asked if spec in layer.unmet))
            native = Native(needs, tuple(_labelled(p, archives) for p in layer.packages), unmet)
        files = {p.provides: archives.contents(p) for p in native.to_run if p.provides}
    except (NoSolution, SurroundingsError) as error:
        why = _Shortage(f"has no Python {target.python}")
        if isinstance(error, SurroundingsError):
            was = earlier.lock and earlier.lock.for_platform(target.platform)
            would_lose = bool(was and was.native.packages and not before.packages)
            cause = channels.excuse(error, is_needed=would_lose)
            why = _Shortage(f"cannot be reached ({cause})", hint=_MIRROR)
        had = [need for need in before.needs if before.packages and need.spec not in before.unmet]
        missing = (need.spec for need in needs if need.kind != "apt" and need not in had)
        native, files = Native(needs, before.packages, tuple(dict.fromkeys(missing))), {}
    return _with(resolution, native, why, files and context.contents(plan.solution) | files)


def _still_fits(before: Native, resolution: Resolution, earlier: Earlier) -> bool:
    """Tell whether the earlier layer can stay: no wheel that a conda package uses has moved."""
    was = earlier.lock.for_platform(resolution.target.platform) if earlier.lock else None
    names = {package.name for package in before.packages}
    if not (was and names) or before.unmet or names & earlier.upgrades:
        return False
    used = {distribution_of(name) for p in before.packages for name in p.depends} - names
    python = next(package.version for package in before.packages if package.name == "python")
    return all(was.versions.get(name) == resolution.versions.get(name) for name in used) and all(
        admits(package.requires_python, python) for package in resolution.packages
    )


def _wanted(resolution: Resolution, as_of: str) -> tuple[Wanted, tuple[str, ...]]:
    """Return the conda specs to solve, and the compilers that the host must supply."""
    target = resolution.target
    day = None if as_of == "now" else date.fromisoformat(as_of)
    # An old Python has only old packages to compile, whatever the lock's date.
    compiler_day = min(
        day or date.max, target.python_released.replace(target.python_released.year + 4)
    )
    specs: dict[str, list[str]] = {"run": [], "build": [], "apt": []}
    foreign = []
    for need in resolution.native.needs:
        if need.spec not in COMPILERS:
            specs[need.kind].append(need.spec)
            continue
        compilers, libraries = toolchain(need.spec, target, compiler_day)
        specs[need.kind] += compilers
        specs["run"] += libraries
        foreign += [] if compilers else [need.spec]
    everything = [each for p in resolution.packages for each in (p, *p.build)]
    everything += resolution.project_build
    floors = re.findall(r">=? ?(\d[\d.]*\d)", ",".join(p.requires_python for p in everything))
    patches = sorted({f">={floor}" for floor in floors if floor.startswith(f"{target.minor}.")})
    python = ",".join([f"python {target.python}.*", *patches])
    limits: dict[str, list[str]] = {}
    for wanted in (parse(t) for p in resolution.packages for t in (*p.asked, *p.requires)):
        limits.setdefault(wanted.name, []).extend(wanted.clauses)
    found = Wanted(python, specs["run"], specs["build"], day, resolution.versions, limits)
    return found, tuple(dict.fromkeys(foreign))


def _labelled(package: CondaPackage, archives: Archives) -> CondaPackage:
    """Add the distribution that a package provides. Its files tell: GLib only runs Python."""
    if package.build_only or not {"python", "python_abi"} & set(package.depends):
        return package
    contents = archives.contents(package)
    tops = {path.partition("/")[0] for path in contents.files}
    named = [
        normalise(t.partition("-")[0]) for t in tops if t.endswith((".dist-info", ".egg-info"))
    ]
    guess = distribution_of(package.name)
    if guess in named or (not named and importable_modules(contents)):
        return replace(package, provides=guess)
    return replace(package, provides=min(named, default=""))


def _with(
    resolution: Resolution, native: Native, why: _Shortage, contents: Mapping[str, Contents]
) -> tuple[Resolution, list[Finding]]:
    """Put the layer into the resolution, in place of any distribution that it provides."""
    provided = native.provided
    findings = [*_unmet(native, why, resolution.target), *_displaced(resolution, provided)]
    packages = tuple(each for each in resolution.packages if each.name not in provided)
    resolution = replace(resolution, packages=packages, native=native)
    distributions = [Distribution(n, resolution.versions[n], c) for n, c in contents.items()]
    overlaps = find_overlaps(distributions, resolution.target, lambda name, path: None)
    mixed = [o for o in overlaps if o.harmful and len(provided.keys() & set(o.names)) == 1]
    return resolution, [*findings, *collision_findings(distributions, mixed, ())]


def _unmet(native: Native, why: _Shortage, target: Target) -> Iterator[Finding]:
    if missing := [need for need in native.needs if need.spec in native.unmet]:
        listed = ", ".join(f"{need.spec} (for {need.by})" for need in missing)
        message = f"{CHANNEL} {why.words} for {target.platform}, so the host must supply {listed}"
        users = tuple(sorted({need.by for need in missing if name_of(need.by) == need.by}))
        yield Finding("native", why.severity, message, users, why.hint)
    for need in native.needs:
        locked = next((p for p in native.packages if p.name == spec_name(need.spec)), None)
        if locked and need.kind != "apt" and not is_match(need.spec, locked):
            message = f"{CHANNEL} has no {need.spec} that fits, so {locked.version} is locked"
            yield Finding("native", "note", message)


def _displaced(resolution: Resolution, provided: Mapping[str, str]) -> Iterator[Finding]:
    for package in resolution.packages:
        for wanted in map(parse, (*package.asked, *package.requires)):
            if wanted.name in provided and not admits(wanted.specifier, provided[wanted.name]):
                who = "you ask for" if wanted.name == package.name else f"{package.name} needs"
                message = f"{who} {wanted}, but {CHANNEL}'s packages need {provided[wanted.name]}"
                yield Finding("native", "warning", message, (wanted.name,))
