"""pixi's manifest: pixi.toml, or `[tool.pixi]` in pyproject.toml."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from envpin.base.document import Document
from envpin.distributions.files import table
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.model.platforms import PLATFORMS, platform_marker
from envpin.sources.draft import Draft, slug
from envpin.sources.readers.conda_specs import add_conda_spec, note_channel
from envpin.sources.readers.indexes import NamedIndexes
from envpin.sources.readers.options import add_index
from envpin.sources.readers.resolution import override, take_cut_off
from envpin.sources.readers.tables import add_table, location_of

Trail = tuple[str, ...]

_CONDA_TABLES = ("dependencies", "host-dependencies", "build-dependencies")
_PYPI_TABLE = "pypi-dependencies"


def read(draft: Draft, path: Path) -> None:
    document = draft.document(path)
    name = _workspace(document, ()).get("name") or document.at(dict, "package").get("name")
    draft.set(name=slug(name if isinstance(name, str) else "project"))
    read_tables(draft, document, ())


def read_tables(draft: Draft, document: Document, top: Trail) -> None:
    """Read the default environment, with each feature or environment that is chosen as a group."""
    features = _features(draft, document, top)
    indexes = NamedIndexes(draft)
    for trail in ((*top, "project"), (*top, "workspace"), *features):
        _read_settings(draft, document, trail, indexes)
    for feature in features:
        for trail, name, value, platforms in _entries(document, feature):
            where = document.where(*trail, name)
            entry = value if isinstance(value, dict) else {"version": value}
            try:
                _add(draft, name, entry, where, platforms, trail[-1], indexes, document.path.parent)
            except InputError as error:
                draft.fault(error, where)
    for trail in ((*top, "workspace"), *features):
        overrides = (*trail, "pypi-options", "dependency-overrides")
        for name, value in document.at(dict, *overrides).items():
            text = name + str(table(value).get("version", value)).removeprefix("*")
            override(draft, text, document.where(*overrides, name), document.path.parent)


def _workspace(document: Document, top: Trail) -> dict[str, Any]:
    return table(document.data, *top, "workspace") or table(document.data, *top, "project")


def _features(draft: Draft, document: Document, top: Trail) -> list[Trail]:
    declared = {normalise(n): (*top, "feature", n) for n in document.at(dict, *top, "feature")}
    for name, trail in declared.items():
        names = draft.groups.setdefault(name, set())
        names.update(normalise(entry[1]) for entry in _entries(document, trail))
    environments = {normalise(name): name for name in document.at(dict, *top, "environments")}
    for name in environments:
        draft.groups.setdefault(name, set())
    groups = draft.selection.groups
    # An environment takes the place of the default one, and a feature adds to it.
    chosen = [name for name in groups if name in environments] or ["default"]
    wanted, has_default = [name for name in groups if name not in environments], False
    for name in chosen:
        trail = (*top, "environments", environments.get(name, name))
        settings = table(document.data, *trail)
        has_default |= not settings.get("no-default-feature")
        wanted += map(normalise, document.strings(*trail, *(["features"] if settings else [])))
    # In pyproject.toml, an extra or a dependency group is a feature too.
    extras = map(normalise, table(document.data, "project", "optional-dependencies"))
    listed = map(normalise, table(document.data, "dependency-groups"))
    draft.selection = draft.selection._replace(
        extras=(*draft.selection.extras, *(name for name in extras if name in wanted)),
        groups=(*groups, *(name for name in listed if name in wanted)),
    )
    features = [declared[name] for name in dict.fromkeys(wanted) if name in declared]
    return [top, *features] if has_default else features


def _read_settings(draft: Draft, document: Document, trail: Trail, indexes: NamedIndexes) -> None:
    for channel in document.at(list, *trail, "channels"):
        name = str(table(channel).get("channel", channel))
        note_channel(draft, name, document.where(*trail, "channels"))
    if day := document.at(dict, *trail).get("exclude-newer"):
        take_cut_off(draft, day, document.where(*trail, "exclude-newer"))
    trail, folder = (*trail, "pypi-options"), document.path.parent
    where = document.where(*trail)
    if url := document.at(str, *trail, "index-url"):
        indexes.declare({"url": url}, where, folder, "main")
    for url in document.strings(*trail, "extra-index-urls"):
        indexes.declare({"url": url}, where, folder)
    for links in document.tables(*trail, "find-links"):
        add_index(draft, "find-links", str(location_of(links)), folder)


def _entries(document: Document, feature: Trail) -> Iterator[tuple[Trail, str, Any, Trail]]:
    """Yield a feature's entries with their platforms. A target's entry replaces a wider one."""
    targets = {
        (*feature, "target", t): _platforms(t) for t in document.at(dict, *feature, "target")
    }
    places = {feature: tuple(PLATFORMS), **targets}
    for key in (*_CONDA_TABLES, _PYPI_TABLE):
        taken: dict[str, set[str]] = {}
        for trail in sorted(places, key=lambda trail: len(places[trail])):
            for name, value in document.at(dict, *trail, key).items():
                served = taken.setdefault(normalise(name), set())
                if platforms := tuple(each for each in places[trail] if each not in served):
                    served.update(platforms)
                    yield (*trail, key), name, value, platforms


def _platforms(target: str) -> Trail:
    """Return the platforms of a target such as `unix`, `osx` or `linux-64`."""
    system = {"macos": "osx", "windows": "win"}.get(target, target)
    return tuple(
        name
        for name, each in PLATFORMS.items()
        if system in (each.conda_subdir, each.conda_subdir.partition("-")[0])
        or (system == "unix" and each.sys_platform != "win32")
    )


def _add(
    draft: Draft,
    name: str,
    entry: dict[str, Any],
    where: str,
    platforms: Trail,
    key: str,
    indexes: NamedIndexes,
    folder: Path,
) -> None:
    platforms = () if len(platforms) == len(PLATFORMS) else platforms
    if key == _PYPI_TABLE or entry.get("path") or entry.get("git"):
        marker = " or ".join(f"({platform_marker(each)})" for each in platforms)
        markers = " and ".join(f"({m})" for m in (marker, entry.get("env-markers")) if m)
        add_table(draft, name, {**entry, "markers": markers}, where, folder)
        if url := entry.get("index"):
            indexes.tie(normalise(name), indexes.declare({"url": url}, where, folder, "explicit"))
        return
    channel = f"{entry['channel']}::" if entry.get("channel") else ""
    version = str(entry.get("version", "*")).removeprefix("*")
    add_conda_spec(draft, str(entry.get("url") or f"{channel}{name} {version}"), where, platforms)
