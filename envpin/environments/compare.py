"""Compares the metadata that an environment really holds with the lock."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from packaging.version import InvalidVersion, Version

from envpin.model.finding import Finding
from envpin.model.lock import Package, Resolution
from envpin.model.names import name_of, normalise
from envpin.model.release import Metadata
from envpin.model.requirement import admits, parse


def differences(resolution: Resolution, installed: Sequence[Metadata]) -> list[Finding]:
    """Distributions beyond the lock are allowed: conda and base images bring their own."""
    findings: list[Finding] = []
    for package in resolution.packages:
        found = [metadata for metadata in installed if normalise(metadata.name) == package.name]
        # A repository's or a folder's version may come from a tool that locking did not run.
        same = [m for m in found if not package.files or _is_same(m.version, package.version)]
        if same:
            findings += _unmet(package, same[0], resolution)
        else:
            what = f"{found[0].version} is installed" if found else "is not installed"
            message = f"{package.name} {what}, but the lock has {package.version}"
            findings.append(Finding("not-as-locked", "error", message, (package.name,)))
    return findings


def _unmet(package: Package, metadata: Metadata, resolution: Resolution) -> Iterator[Finding]:
    versions = resolution.versions
    # What is left out or substituted is so for all. A version departs from one package's wish.
    departed = {
        each.dependency
        for each in resolution.departures
        if each.kind in ("left-out", "substituted")
        or (each.kind == "version" and name_of(each.package) == package.name)
    }
    for requirement in map(parse, metadata.requires):
        name, extras = requirement.name, ("", *package.extras)
        if name in departed or not any(requirement.applies(resolution.target, e) for e in extras):
            continue
        if name in versions and admits(requirement.specifier, versions[name]):
            continue
        wanted = f"{name}{requirement.specifier}"
        has = f"has {versions[name]}" if name in versions else "lacks it"
        message = f"{package.name} as installed requires {wanted}, but the lock {has}"
        hint = "lock again with --allow-build" if package.from_source else ""
        yield Finding("unmet-requirement", "error", message, (package.name, name), hint)


def _is_same(installed: str, locked: str) -> bool:
    try:
        # Old PyTorch wheels have a local version in their name or their metadata, but not both.
        return Version(Version(installed).public) == Version(Version(locked).public)
    except InvalidVersion:
        return installed == locked
