"""Gives a resolution its conda packages, and says what the channel could not give."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date

from envpin.checks.collisions import collision_findings
from envpin.checks.overlaps import Distribution, find_overlaps
from envpin.conda.archives import Archives
from envpin.conda.channel import is_match, spec_name
from envpin.conda.layer import Wanted, can_solve, solve_layer
from envpin.distributions.modules import importable_modules
from envpin.knowledge.conda_names import distribution_of
from envpin.knowledge.native import COMPILERS, toolchain
from envpin.locking.channels import Channels
from envpin.locking.job import Earlier
from envpin.locking.stand_ins import Choices
from envpin.model.errors import HashMismatch, NoSolution, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Resolution
from envpin.model.names import name_of, normalise
from envpin.model.native import CHANNEL, CondaPackage, Native, NativeNeed
from envpin.model.release import Contents
from envpin.model.requirement import admits, parse
from envpin.model.target import Target


def on_channel(
    choices: Choices, target: Target, earlier: Earlier, channels: Channels
) -> dict[str, NativeNeed]:
    """The first spec of each distribution that the channel has for this Python."""
    before = _before(earlier, target)
    kept = [need for need in before.needs if before.packages and need.spec not in before.unmet]
    python, found = f"python={target.python}", {}
    for name, needs in choices.items():
        with suppress(SurroundingsError, StopIteration):  # then the index's answer stands
            found[name] = next(
                need
                for need in needs
                if need in kept or can_solve(channels.of(target), [python, need.spec])
            )
    return found


def with_layer(
    resolution: Resolution,
    lock: Lock,
    earlier: Earlier,
    contents: Callable[[], dict[str, Contents]],
    channels: Channels,
    *,
    refresh: bool,
) -> tuple[Resolution, list[Finding]]:
    """`resolution` has its needs, and no conda packages yet."""
    target, needs = resolution.target, resolution.native.needs
    before = _before(earlier, target)
    wanted, foreign = _wanted(resolution, lock)
    if foreign and not (wanted.to_run or wanted.to_build or lock.request.options.native):
        return _with(resolution, Native(needs, (), foreign), "has no compiler", {})
    kept = [package for package in before.packages if package.name not in earlier.upgrades]
    settings = channels.settings
    archives, why = Archives(settings), "has no build"
    try:
        if not refresh and before.needs == needs and _still_fits(before, resolution, earlier):
            native = before
        else:
            settings.progress.step(f"Solving on {CHANNEL} for {target.platform}")
            layer = solve_layer(channels.of(target), wanted._replace(kept=kept))
            asked = (need.spec for need in needs)
            unmet = (*foreign, *(spec for spec in asked if spec in layer.unmet))
            native = Native(needs, tuple(_labelled(p, archives) for p in layer.packages), unmet)
        files = {p.provides: archives.contents(p) for p in native.to_run if p.provides}
    except HashMismatch:
        raise
    except (NoSolution, SurroundingsError) as error:
        settings.progress.detail(error.message)
        why = f"has no Python {target.python}" if type(error) is NoSolution else "cannot be reached"
        had = [need for need in before.needs if before.packages and need.spec not in before.unmet]
        missing = (need.spec for need in needs if need.kind != "apt" and need not in had)
        native, files = Native(needs, before.packages, tuple(dict.fromkeys(missing))), {}
    return _with(resolution, native, why, files and contents() | files)


def _before(earlier: Earlier, target: Target) -> Native:
    resolution = earlier.lock.for_platform(target.platform) if earlier.lock else None
    is_kept = resolution and earlier.keeps_pins and resolution.target == target
    return resolution.native if resolution and is_kept else Native()


def _still_fits(before: Native, resolution: Resolution, earlier: Earlier) -> bool:
    """Then the channel need not be asked. A wheel that a conda package uses must not have moved."""
    was = earlier.lock.for_platform(resolution.target.platform) if earlier.lock else None
    names = {package.name for package in before.packages}
    if not (was and names) or before.unmet or names & earlier.upgrades:
        return False
    used = {distribution_of(name) for p in before.packages for name in p.depends} - names
    python = next(package.version for package in before.packages if package.name == "python")
    return all(was.versions.get(name) == resolution.versions.get(name) for name in used) and all(
        admits(package.requires_python, python) for package in resolution.packages
    )


def _wanted(resolution: Resolution, lock: Lock) -> tuple[Wanted, tuple[str, ...]]:
    """And the compilers that only the host can have."""
    target, as_of = resolution.target, lock.request.as_of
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
    floors = re.findall(r">=? ?(\d[\d.]*\d)", ",".join(p.requires_python for p in everything))
    patches = sorted({f">={floor}" for floor in floors if floor.startswith(f"{target.minor}.")})
    python = ",".join([f"python {target.python}.*", *patches])
    limits: dict[str, list[str]] = {}
    for wanted in (parse(t) for p in resolution.packages for t in (*p.asked, *p.requires)):
        limits.setdefault(wanted.name, []).extend(wanted.clauses)
    found = Wanted(python, specs["run"], specs["build"], day, resolution.versions, limits)
    return found, tuple(dict.fromkeys(foreign))


def _labelled(package: CondaPackage, archives: Archives) -> CondaPackage:
    """With the distribution that it provides. Its files tell: GLib, for one, only runs Python."""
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
    resolution: Resolution, native: Native, why: str, contents: Mapping[str, Contents]
) -> tuple[Resolution, list[Finding]]:
    """A distribution that a conda package provides is not installed from the index too."""
    provided = native.provided
    findings = [*_unmet(native, why, resolution.target), *_displaced(resolution, provided)]
    packages = tuple(each for each in resolution.packages if each.name not in provided)
    resolution = replace(resolution, packages=packages, native=native)
    distributions = [Distribution(n, resolution.versions[n], c) for n, c in contents.items()]
    overlaps = find_overlaps(distributions, resolution.target, lambda name, path: None)
    mixed = [o for o in overlaps if o.harmful and len(provided.keys() & set(o.names)) == 1]
    return resolution, [*findings, *collision_findings(distributions, mixed, ())]


def _unmet(native: Native, why: str, target: Target) -> Iterator[Finding]:
    if missing := [need for need in native.needs if need.spec in native.unmet]:
        listed = ", ".join(f"{need.spec} (for {need.by})" for need in missing)
        message = f"{CHANNEL} {why} for {target.platform}, so the host must supply {listed}"
        users = tuple(sorted({need.by for need in missing if name_of(need.by) == need.by}))
        hint = "lock again where it can be reached, or name a mirror in CONDA_CHANNEL_ALIAS"
        if why == "cannot be reached":
            yield Finding("native", "note", message, users, hint)
        else:
            yield Finding(
                "native", "note" if why == "has no compiler" else "warning", message, users
            )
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
