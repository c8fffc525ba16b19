"""poetry.lock, uv.lock and pdm.lock. The project says what is wanted; the lock, which versions."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from packaging.requirements import Requirement

from envpin.base.document import Document
from envpin.distributions.files import table
from envpin.distributions.poetry import poetry_specifier
from envpin.model.names import name_of, normalise
from envpin.model.spec import Need
from envpin.sources.draft import Draft
from envpin.sources.lines import canonical
from envpin.sources.readers import pyproject
from envpin.sources.readers.indexes import NamedIndexes
from envpin.sources.readers.tables import add_table, location_of

_PDM_KEYS = ("git", "hg", "svn", "bzr", "ref", "url", "path")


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
    versions = Counter(name for name, _ in {(_name(p), str(p.get("version"))) for p in packages})
    declared, own_limits, draft.constraints = bool(draft.requirements), draft.constraints, []
    needed = _needed(packages, {need.name for need in draft.requirements})
    indexes: dict[str, str] = {}
    apart = table(document.data, "metadata", "files")  # where Poetry kept hashes before 1.3
    for package in packages:
        name = document.typed(package.get("name"), str, "package", "name")
        entry = _entry(package)
        if _name(package) == draft.project or "virtual" in table(package, "source"):
            continue
        if declared and location_of(entry) and _name(package) not in needed:
            continue  # it would be fetched for nothing
        if not (declared or _is_wanted(draft, package)):
            continue
        files = [package.get(key) for key in ("files", "wheels", "sdist")]
        draft.expect(name, package.get("version"), [*files, apart.get(name)])
        if index := _index_of(package):
            indexes[_name(package)] = index
        # Several versions with no markers say nothing about which one a target gets.
        if versions[_name(package)] == 1 or entry.get("markers"):
            where = document.where_named("package", name)
            add_table(draft, name, entry, where, path.parent, constraint=declared)
    _tie(draft, document, indexes)
    if declared:
        _pin_requirements(draft, path.name)
    draft.constraints += own_limits


def _name(package: dict[str, Any]) -> str:
    return normalise(str(package.get("name", "")))


def _needed(packages: list[dict[str, Any]], roots: set[str]) -> set[str]:
    """Return the names that the roots may lead to.

    Each tool lays dependencies out in its own way.
    """
    children: dict[str, set[str]] = {}
    for package in packages:
        lists = [package.get("dependencies"), *table(package, "optional-dependencies").values()]
        items = [item for each in lists if isinstance(each, list | dict) for item in each]
        names = {name_of(str(table(item).get("name", item))) for item in items}
        children.setdefault(_name(package), set()).update(names)
    found = list(roots)
    for name in found:
        found += children.pop(name, ())
    return set(found)


def _index_of(package: dict[str, Any]) -> str:
    source = table(package, "source")
    url = source.get("url") if source.get("type") == "legacy" else source.get("registry")
    return url if isinstance(url, str) and "://" in url else ""


def _tie(draft: Draft, document: Document, indexes: dict[str, str]) -> None:
    if document.path.name == "poetry.lock" or "content-hash" in table(document.data, "metadata"):
        named = NamedIndexes(draft)  # it names only the indexes that the project declared
        for name, url in indexes.items():
            named.tie_as_locked({name: url}, document.where_named("package", name))
    else:
        NamedIndexes(draft).tie_as_locked(indexes, document.where("registry"))


def _entry(package: dict[str, Any]) -> dict[str, Any]:
    marker = package.get("markers") or package.get("marker")
    forks = package.get("resolution-markers")
    if isinstance(forks, list):
        marker = " or ".join(f"({fork})" for fork in forks)
    marker = marker if isinstance(marker, str) and "extra" not in marker else ""
    return {"version": package.get("version", "*"), "markers": marker, **_origin(package)}


def _origin(package: dict[str, Any]) -> dict[str, Any]:
    """Return the keys that `add_table` takes for a package that is on no index."""
    source = table(package, "source")
    below = {"subdirectory": source.get("subdirectory") or package.get("subdirectory") or ""}
    kind = source.get("type")
    if kind == "git":  # Poetry
        commit = source.get("resolved_reference", "")
        return {"git": source.get("url"), "rev": source.get("reference"), "commit": commit, **below}
    if kind:
        key = {"url": "url", "file": "path", "directory": "path"}.get(str(kind))
        return {key: source.get("url"), **below} if key else {}
    if "git" in source:  # uv
        url, _, commit = str(source["git"]).partition("#")
        url, _, query = url.partition("?")
        subdirectory = dict(parse_qsl(query)).get("subdirectory", "")
        return {"git": url, "rev": commit, "subdirectory": subdirectory}
    if source:
        path = source.get("path") or source.get("directory") or source.get("editable")
        return {"url": source.get("url"), "path": path, **below}
    keys = {key: package[key] for key in _PDM_KEYS if key in package}
    return {**keys, "commit": package.get("revision", ""), **below}


def _is_wanted(draft: Draft, package: dict[str, Any]) -> bool:
    groups = package.get("groups", [package.get("category", "main")])
    groups = {normalise(str(group)) for group in groups} if isinstance(groups, list) else {"main"}
    for group in groups - {"main", "default"}:
        draft.groups.setdefault(group, set()).add(normalise(package.get("name", "")))
    wanted = {"main", "default", *draft.selection.groups}
    return bool(groups & wanted) and not package.get("optional")


def _pin_requirements(draft: Draft, lock_name: str) -> None:
    """Pin the requirements to the lock's versions, which then set the era of what they need."""
    locked = {pin.name: pin for pin in draft.constraints}
    counts = Counter(name for name, _ in {(pin.name, pin.text) for pin in draft.constraints})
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
