"""Joins two sides of a merge into the earlier lock that the next one is made from.

The result is never saved. It only has to hold both sides' options, and the pins to prefer.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from packaging.version import InvalidVersion, Version

from envpin.lockfile.conflicts import Sides
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options, Package, Resolution
from envpin.model.names import name_of
from envpin.model.native import Native

T = TypeVar("T")

_ONE_PER_NAME = ("add", "conda", "platforms")


def joined(sides: Sides) -> tuple[Lock, list[Finding]]:
    """Join two sides into one lock. What only one side changed is taken from it."""
    ours, theirs, base = sides
    findings = [Finding("merge", "note", "the lock had a merge conflict; both sides were joined")]
    options = _options(sides, findings)
    is_ours_moved = not base or ours.pythons != base.pythons
    lead, other = (ours, theirs) if is_ours_moved else (theirs, ours)
    resolutions = [_resolution(each, other, base, findings) for each in lead.resolutions]
    added = [each for each in other.resolutions if _is_new(each, lead, base, options)]
    resolutions += [_resolution(each, lead, base, findings) for each in added]
    answers = tuple(dict.fromkeys((*lead.request.answers, *other.request.answers)))
    request = replace(lead.request, options=options, answers=answers, digest="")
    rendered = {**other.rendered, **lead.rendered}
    lock = replace(lead, request=request, resolutions=tuple(resolutions), rendered=rendered)
    return lock, findings


def _options(sides: Sides, findings: list[Finding]) -> Options:
    def choose(key: str, ours: T, theirs: T, base: T) -> T:
        if ours != theirs and base not in (ours, theirs) and None not in (ours, theirs):
            message = f"the two sides disagree on `{key}`: {ours} was kept, and not {theirs}"
            findings.append(Finding("merge", "warning", message, hint="give the flag to change it"))
        return theirs if ours == base or (ours is None and theirs != base) else ours

    values: dict[str, Any] = {}
    every = [vars(side.request.options if side else Options()) for side in sides]
    for key in every[0]:
        three = [each[key] for each in every]
        if any(isinstance(value, tuple) for value in three):
            items = [dict(_keyed(key, value or ())) for value in three]
            names = {**items[0], **items[1]}
            chosen = (choose(key, *(each.get(name) for each in items)) for name in names)
            values[key] = tuple(filter(None, chosen)) or None
        else:
            values[key] = choose(key, *three)
    for key in ("add", "conda"):
        for item in values[key] or ():
            if (name := name_of(item)) in (values["without"] or ()):
                is_ours = item in (every[0][key] or ())
                lost, loser = ("without", name) if is_ours else (key, item)
                values[lost] = tuple(each for each in values[lost] if each != loser) or None
                outcome = "it was kept" if is_ours else "it was left out"
                message = f"one side adds {item} and the other leaves it out; {outcome}"
                hint = f"to change that, give --with or --without {name}"
                findings.append(Finding("merge", "warning", message, (name,), hint))
    return Options(**values)


def _keyed(key: str, items: tuple[T, ...]) -> Iterator[tuple[object, T]]:
    for item in items:
        yield (key in _ONE_PER_NAME and name_of(str(item))) or item, item


def _like(resolution: Resolution, lock: Lock | None) -> Resolution | None:
    target = resolution.target
    alike = (
        each
        for each in (lock.resolutions if lock else ())
        if (each.target.minor, each.target.platform) == (target.minor, target.platform)
    )
    return next(alike, None)


def _is_new(resolution: Resolution, lead: Lock, base: Lock | None, options: Options) -> bool:
    pythons = (*lead.pythons, *(options.python or "").split(","))
    is_known = _like(resolution, lead) or _like(resolution, base)
    return resolution.target.python in pythons and not is_known


def _nearest(resolution: Resolution, lock: Lock) -> Resolution:
    same = _like(resolution, lock)
    return same or lock.for_platform(resolution.target.platform) or lock.resolution()


def _resolution(
    one: Resolution, other_side: Lock, base: Lock | None, findings: list[Finding]
) -> Resolution:
    """Join one target's packages with the other side's nearest, so that its additions stay."""
    other = _nearest(one, other_side)
    before = _nearest(one, base).versions if base else {}
    packages = {package.name: package for package in other.packages}
    for package in one.packages:
        rival = packages.get(package.name, package)
        packages[package.name] = _preferred(package, rival, before, findings)
    ordered = tuple(packages[name] for name in sorted(packages))
    is_shared = other.target == one.target
    native = _native(one.native, other.native, _like(one, base)) if is_shared else one.native
    return replace(one, packages=ordered, native=native)


def _preferred(
    one: Package, other: Package, before: Mapping[str, str], findings: list[Finding]
) -> Package:
    if one.version == other.version or other.version == before.get(one.name):
        return one
    if one.version == before.get(one.name):
        return other
    try:
        older, newer = sorted((one, other), key=lambda package: Version(package.version))
    except InvalidVersion:
        older, newer = other, one
    message = f"the sides have {older.pin} and {newer.pin}; the later is kept if it fits"
    findings.append(Finding("merge", "note", message, (one.name,)))
    return newer


def _native(one: Native, other: Native, base: Resolution | None) -> Native:
    if base and one == base.native:
        return other
    if one == other or (base and other == base.native):
        return one
    # With no needs, it is solved again, and these packages are preferred.
    packages = {package.name: package for package in (*other.packages, *one.packages)}
    return Native(packages=tuple(packages[name] for name in sorted(packages)))
