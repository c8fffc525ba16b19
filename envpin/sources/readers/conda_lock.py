"""The locks of conda-lock and pixi: exact conda and index packages for each platform."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from envpin.base.paths import shown
from envpin.knowledge import conda_names
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.model.platforms import PLATFORMS
from envpin.sources import limits
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.readers.conda_specs import PACKAGE_FILE, add_conda_spec, on_platforms
from envpin.sources.readers.yaml_nodes import compose, items, members, place, scalar

# How the main index and its mirrors lay out their files.
_ON_THE_INDEX = re.compile(r"^/packages/|/\w\w/\w\w/\w{60}/[^/]+$")


class Locked(NamedTuple):
    """One package on one platform."""

    name: str
    version: str
    is_conda: bool
    address: str
    subdir: str
    depends: frozenset[str]
    where: str
    sha256: str


def read(draft: Draft, path: Path) -> None:
    root = compose(draft.read(path, limits.DOCUMENT_BYTES), path)
    document = members(root)
    if "package" in document:
        listed = items(document["package"], path)
        packages = list(_of_categories(draft, listed, path))
        manifests = [scalar(n) for n in items(members(root, "metadata").get("sources"), path)]
    elif "packages" in document:
        packages = list(_of_environment(draft, root, path))
        manifests = ["pixi.toml", "pyproject.toml"]
    else:
        raise InputError("a lock of conda-lock or pixi needs a list of packages", where=shown(path))
    beside = (path.with_name(name) for name in manifests if re.fullmatch(r"\w[\w.-]*", name))
    text = "\n".join(draft.read(each) for each in beside if each.is_file())
    _add_all(draft, _worth_locking(packages, set(re.findall(r"[\w.-]+", text))), path.parent)


def _of_categories(draft: Draft, listed: list[yaml.Node], path: Path) -> Iterator[Locked]:
    """Yield the packages of conda-lock's main category, and of those chosen as groups."""
    for node in listed:
        entry = members(node)
        package = _locked(node, scalar(entry.get("platform")), path)
        names = [entry.get("category"), *items(entry.get("categories"), path)]
        categories = {normalise(name) for name in map(scalar, names) if name} or {"main"}
        for category in categories - {"main"}:
            draft.groups.setdefault(category, set()).add(normalise(package.name))
        if categories & {"main", *draft.selection.groups}:
            yield package


def _of_environment(draft: Draft, root: yaml.Node | None, path: Path) -> Iterator[Locked]:
    """Yield the packages of pixi's default environment, or of the one chosen as a group."""
    environments = {normalise(name): node for name, node in members(root, "environments").items()}
    draft.groups |= {name: set() for name in environments}
    if len(draft.selection.groups) > 1:
        raise InputError("pixi locks each environment apart", hint="give --group one of them")
    chosen = next(iter(draft.selection.groups), "default")
    listed = items(members(root)["packages"], path)
    by_address = {_address(node): node for node in listed}
    lists = members(environments.get(chosen), "packages")
    # Since version 7 a platform may have a name of its own.
    platforms = map(members, items(members(root).get("platforms"), path))
    subdirs = {scalar(each.get("name")): scalar(each.get("subdir")) for each in platforms}
    references = [(name, node) for name in lists for node in items(lists[name], path)]
    for name, node in references:
        yield _locked(by_address.get(_address(node), node), subdirs.get(name) or name, path)
    if not references and len(environments) <= 1:  # before version 4, each names its platform
        yield from (_locked(node, scalar(members(node).get("platform")), path) for node in listed)


def _address(node: yaml.Node) -> str:
    entry = members(node)
    keys = ("conda", "pypi", "conda_source", "url", "path")
    return next((scalar(entry[key]) for key in keys if key in entry), "")


def _locked(node: yaml.Node, subdir: str, path: Path) -> Locked:
    entry, address = members(node), _address(node)
    file = PACKAGE_FILE.fullmatch(address)
    name, version = (scalar(entry.get(key)) for key in ("name", "version"))
    if file:
        name, version = name or file[1], version or file[2]
    if not (address or (name and version)):
        raise InputError("a package needs a `name` and a `version`", where=place(node, path))
    needs = entry.get("depends") or entry.get("dependencies")
    specs = members(needs) if isinstance(needs, yaml.MappingNode) else items(needs, path)
    texts = (each if isinstance(each, str) else scalar(each) for each in specs)
    depends = frozenset(re.split(r"[^\w.-]", text)[0] for text in texts)
    manager = scalar(entry.get("manager") or entry.get("kind"))
    is_conda = bool(file) or (manager == "conda" and not address)
    sha256 = scalar(entry.get("sha256") or members(node, "hash").get("sha256"))
    if not is_conda and (source := members(node, "source")):
        address = scalar(source.get("url")) or address
    return Locked(name, version, is_conda, address, subdir, depends, place(node, path), sha256)


def _worth_locking(packages: list[Locked], asked: set[str]) -> list[Locked]:
    """Leave out the libraries that only conda's own builds need: wheels bring theirs."""
    needed = {(each.subdir, name) for each in packages if each.is_conda for name in each.depends}
    from_index = {(each.subdir, normalise(each.name)) for each in packages if not each.is_conda}

    def is_wanted(package: Locked) -> bool:
        name = normalise(package.name)
        if (package.subdir, conda_names.distribution_of(name)) in from_index:
            return False  # the index's is installed last
        if name == "python" or ("python" in package.depends and not _is_native(package)):
            return True
        return package.name in asked or (package.subdir, package.name) not in needed

    return [each for each in packages if not each.is_conda or is_wanted(each)]


def _is_native(package: Locked) -> bool:
    return conda_names.is_native(normalise(package.name), "py3")


def _add_all(draft: Draft, packages: Sequence[Locked], folder: Path) -> None:
    """Add each release once. A platform that the file lacks gets what its first one has."""
    subdirs = {each.subdir for each in packages}
    known = [p.conda_subdir for p in PLATFORMS.values() if p.conda_subdir in subdirs]
    first = next(iter(known or sorted(subdirs)), "")
    serving = {
        name: each.conda_subdir if each.conda_subdir in known else first
        for name, each in PLATFORMS.items()
    }
    releases: dict[tuple[str, str, bool], list[Locked]] = {}
    for package in sorted(packages, key=lambda each: each.subdir != first):
        is_exact = package.is_conda or _is_on_index(package.address)
        key = (package.name, package.version if is_exact else package.address, package.is_conda)
        releases.setdefault(key, []).append(package)
    has_python = any(each.name == "python" for each in packages)
    for alike in releases.values():
        package, having = alike[0], {each.subdir for each in alike}
        platforms = tuple(name for name in serving if serving[name] in having)
        if not platforms or (package.name == "python" and package.subdir != first):
            continue
        platforms = () if len(platforms) == len(serving) else platforms
        try:
            if package.is_conda:
                spec = package.address or f"{package.name} =={package.version}"
                is_apart = has_python and package.address and "python" not in package.depends
                add_conda_spec(draft, spec, package.where, platforms, is_library=bool(is_apart))
            else:
                _add_from_index(draft, alike, platforms, folder)
        except InputError as error:
            draft.fault(error, package.where)


def _is_on_index(address: str) -> bool:
    is_remote = address.startswith("http")
    return not address or (is_remote and bool(_ON_THE_INDEX.search(_path_of(address))))


def _path_of(address: str) -> str:
    return re.sub(r"^\w+://[^/]*|[#?].*", "", address)


def _add_from_index(
    draft: Draft, alike: list[Locked], platforms: tuple[str, ...], folder: Path
) -> None:
    """Add a pin; or, for a package from anywhere else, its address, which no namesake can have."""
    name, version, _, address, _, _, where, _ = alike[0]
    if _is_on_index(address):
        text = f"{name}=={version}"
        draft.expect(name, version, [f"sha256:{each.sha256}" for each in alike])
    elif pinned := re.fullmatch(r"(git\+[^?#]*?)(?:@[^/]*)?(\?.*)?#([0-9a-f]{40})", address):
        below = "".join(re.findall(r"subdirectory=[^&]*", pinned[2] or ""))
        text = f"{name} @ {pinned[1]}@{pinned[3]}{'#' if below else ''}{below}"
    elif "://" in address:
        text = f"{name} @ {address.removeprefix('direct+')}"
    else:
        path = address.rpartition(" @ ")[2]  # pixi writes `name[hash] @ path` for a source
        text = path if path.startswith((".", "/")) else f"./{path}"
    add_entry(draft, on_platforms(text, platforms), where, folder)
