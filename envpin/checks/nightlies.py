"""Locked builds that their publishers may delete."""

import re
from collections.abc import Callable, Sequence
from datetime import date

from envpin.knowledge.frameworks import (
    STABLE_NAMES,
)
from envpin.model.finding import Finding
from envpin.model.lock import Package, Resolution
from envpin.model.names import is_nightly, name_of

StableVersions = Callable[[str], Sequence[tuple[str, "date | None"]]]

_DATE_STAMP = re.compile(r"(dev|a)20\d{6}")
_RELEASE = re.compile(r"\d+(\.\d+)*")


def stable_name(name: str) -> str:
    """Return the project whose releases a nightly leads up to."""
    if not is_nightly(name):
        return name
    stem = "-".join(word for word in name.split("-") if word != "nightly")
    return STABLE_NAMES.get(stem, stem or name)


def find_nightlies(resolution: Resolution, stable_versions: StableVersions) -> list[Finding]:
    """Warn of each locked nightly. `stable_versions` gives a project's releases, oldest first."""
    return [
        _finding(package, resolution, stable_versions)
        for package in resolution.packages
        if package.origin is None
        and (is_nightly(package.name) or _DATE_STAMP.search(package.version))
    ]


def _finding(nightly: Package, resolution: Resolution, stable_versions: StableVersions) -> Finding:
    stable = stable_name(nightly.name)
    nearest = _nearest(nightly, stable_versions(stable))
    message = f"{nightly.name} {nightly.version} is a nightly build, which may be deleted"
    save = "`envpin download` saves a copy"
    if owner := _released_with(nightly, resolution):
        message += f". {owner.name} {owner.version} was released with it, so it belongs here."
        hint = f"keep it, and do not add {stable} beside it; {save}"
    else:
        via = ", ".join(nightly.via)
        message += ". You asked for it." if nightly.asked else f". It came in through {via}."
        without = f"--without {nightly.name} " if stable != nightly.name else ""
        if stable != nightly.name and resolution.package(stable):
            hint = f"{stable} is locked too: lock again with {without.strip()}"
        elif nearest:
            hint = f"lock again with {without}--with {stable}=={nearest}"
        else:
            hint = save
    if nearest:
        message += f" The nearest stable release is {stable} {nearest}."
    return Finding("nightly", "warning", message, (nightly.name,), hint)


def _released_with(nightly: Package, resolution: Resolution) -> Package | None:
    """Return a stable dependant that requires particular builds of the nightly, if any does."""
    for dependant in filter(None, map(resolution.package, nightly.via)):
        wanted = [text for text in dependant.requires if name_of(text) == nightly.name]
        if not is_nightly(dependant.name) and any(re.search("==|~=|<", text) for text in wanted):
            return dependant
    return None


def _nearest(nightly: Package, releases: Sequence[tuple[str, date | None]]) -> str:
    """Return the release that a nightly led up to, else the closest in time, else the newest."""
    for version, _ in releases:
        if _numbers(version) == _numbers(nightly.version):
            return version
    dated = [(version, day) for version, day in releases if day]
    if dated and (built := nightly.released):
        return min(dated, key=lambda release: abs(release[1] - built))[0]
    later = [version for version, _ in releases if _numbers(version) > _numbers(nightly.version)]
    return later[0] if later else releases[-1][0] if releases else ""


def _numbers(version: str) -> tuple[int, ...]:
    match = _RELEASE.match(version)
    return (*map(int, match[0].split(".")), 0, 0)[:3] if match else ()
