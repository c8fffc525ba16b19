"""poetry.lock, uv.lock and pdm.lock. The project says what is wanted; the lock, which versions."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from envpin.distributions.files import table
from envpin.distributions.poetry import poetry_specifier
from envpin.model.names import normalise
from envpin.model.spec import Need
from envpin.sources.draft import Draft
from envpin.sources.lines import canonical
from envpin.sources.readers import pyproject
from envpin.sources.readers.tables import add_table


def read(draft: Draft, path: Path) -> None:
    document = draft.document(path)
    manifest = path.with_name("pyproject.toml")
    draft.set(exhaustive=manifest.is_file())
    if manifest.is_file():
        pyproject.read(draft, manifest)
    python = table(document.data, "metadata").get("python-versions", "")
    python = document.data.get("requires-python", python)
    draft.limit_python(poetry_specifier(str(python)), path.name)
    packages = document.tables("package")
    copies = Counter(str(package.get("name")) for package in packages)
    declared = bool(draft.requirements)
    for package in packages:
        name = document.typed(package.get("name"), str, "package", "name")
        entry = _entry(package)
        # Several versions with no markers say nothing about which one a target gets.
        if normalise(name) == draft.project or (copies[name] > 1 and not entry.get("markers")):
            continue
        if declared or _is_wanted(draft, package):
            where = document.where_named("package", name)
            add_table(draft, name, entry, where, path.parent, constraint=declared)
    if declared:
        _pin_requirements(draft, path.name)


def _entry(package: dict[str, Any]) -> dict[str, Any]:
    source = table(package, "source")
    marker = package.get("markers") or package.get("marker")
    forks = package.get("resolution-markers")
    if isinstance(forks, list):
        marker = " or ".join(f"({fork})" for fork in forks)
    marker = marker if isinstance(marker, str) and "extra" not in marker else ""
    entry = {"version": package.get("version", "*"), "markers": marker}
    kind = source.get("type")
    if kind == "git":
        entry |= {"git": source.get("url"), "rev": source.get("reference")}
        entry |= {"commit": source.get("resolved_reference", "")}
        entry |= {"subdirectory": source.get("subdirectory", "")}
    elif "git" in source:
        url, _, commit = str(source["git"]).partition("#")
        entry |= {"git": url.partition("?")[0], "rev": commit}
    elif kind in ("url", "file", "directory"):
        entry["url" if kind == "url" else "path"] = source.get("url")
    return entry


def _is_wanted(draft: Draft, package: dict[str, Any]) -> bool:
    groups = package.get("groups", [package.get("category", "main")])
    groups = {normalise(str(group)) for group in groups} if isinstance(groups, list) else {"main"}
    for group in groups - {"main", "default"}:
        draft.groups.setdefault(group, set()).add(normalise(package.get("name", "")))
    wanted = {"main", "default", *draft.selection.groups}
    return bool(groups & wanted) and not package.get("optional")


def _pin_requirements(draft: Draft, lock_name: str) -> None:
    """A pinned requirement, unlike a constraint, also sets the era of what it needs."""
    locked = {pin.name: pin for pin in draft.constraints}
    counts = Counter(pin.name for pin in draft.constraints)
    stale = set()
    for position, need in enumerate(draft.requirements):
        pin = locked.get(need.name)
        if pin is None or counts[need.name] > 1:
            continue
        if pin.origin or need.origin:
            draft.requirements[position] = replace(need, origin=pin.origin or need.origin)
        elif pinned := _pinned(need, pin):
            draft.requirements[position] = pinned
        elif ";" not in need.text:
            stale.add(need.name)
            message = f"{lock_name} is out of date: `{need.text}` is used, not its `{pin.text}`"
            draft.tell("warning", "stale-pin", message, pin.where, need.name)
    asked = {need.name for need in draft.requirements}
    draft.constraints = [
        pin
        for pin in draft.constraints
        if pin.name not in stale and (pin.name not in asked or counts[pin.name] > 1)
    ]


def _pinned(need: Need, pin: Need) -> Need | None:
    wanted, exact = Requirement(need.text), Requirement(pin.text).specifier
    versions = [clause.version for clause in exact]
    if len(versions) != 1 or not wanted.specifier.contains(versions[0], prereleases=True):
        return None
    wanted.specifier = exact
    return replace(need, text=canonical(str(wanted)))
