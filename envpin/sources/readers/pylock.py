"""pylock.toml (PEP 751)."""

import posixpath
import re
from pathlib import Path
from typing import Any

from envpin.distributions.files import table
from envpin.distributions.lenient import mend_specifier
from envpin.model.errors import InputError
from envpin.model.names import normalise
from envpin.sources.draft import Draft
from envpin.sources.readers.indexes import NamedIndexes
from envpin.sources.readers.options import add_index
from envpin.sources.readers.tables import add_table

_MEMBERSHIP = re.compile(r"""['"]([^'"]+)['"]\s+(not\s+)?in\s+(extras|dependency_groups)""")


def read(draft: Draft, path: Path) -> None:
    document = draft.document(path)
    version = document.at(str, "lock-version")
    if not version.startswith("1."):
        where = document.where("lock-version")
        raise InputError(
            f"lock-version `{version}` is not one that envpin reads (1.x)", where=where
        )
    draft.limit_python(mend_specifier(document.at(str, "requires-python")), "pylock.toml")
    draft.extras |= {normalise(name): set() for name in document.strings("extras")}
    draft.groups |= {normalise(name): set() for name in document.strings("dependency-groups")}
    chosen = {
        "extras": set(draft.selection.extras),
        "dependency_groups": {
            *draft.selection.groups,
            *map(normalise, document.strings("default-groups")),
        },
    }
    indexes: dict[str, str] = {}
    for package in document.tables("packages"):
        name = document.typed(package.get("name"), str, "packages", "name")
        marker = _decided(str(package.get("marker", "")), chosen)
        if marker is not None:
            entry = {**_source(package, path.parent), "markers": marker}
            add_table(draft, name, entry, document.where_named("packages", name), path.parent)
            files = [package.get("wheels"), package.get("sdist")]
            draft.expect(name, package.get("version"), files)
            if index := package.get("index"):
                indexes[normalise(name)] = str(index)
            elif folder := _local_folder(package):
                place = add_index(draft, "find-links", folder, path.parent)
                NamedIndexes(draft).tie(normalise(name), place)
    NamedIndexes(draft).tie_as_locked(indexes, document.where("packages", "index"))


def _local_folder(package: dict[str, Any]) -> str:
    """Return the folder of a package's files, if they are given by path."""
    wheels = package.get("wheels")
    files = map(table, [*(wheels if isinstance(wheels, list) else ()), package.get("sdist")])
    paths = [str(file["path"]) for file in files if "path" in file and "url" not in file]
    return (posixpath.dirname(paths[0]) or ".") if paths else ""


def _decided(marker: str, chosen: dict[str, set[str]]) -> str | None:
    """Return the marker with its tests of extras and groups answered; None if it can never hold."""

    def holds(match: re.Match[str]) -> bool:
        return (normalise(match[1]) in chosen[match[3]]) != bool(match[2])

    tests = list(_MEMBERSHIP.finditer(marker))
    if tests and re.fullmatch(r"(\s|or|[()])*", _MEMBERSHIP.sub("", marker)):
        return "" if any(map(holds, tests)) else None
    return _MEMBERSHIP.sub(lambda m: f'python_version {">=" if holds(m) else "<"} "0"', marker)


def _source(package: dict[str, Any], folder: Path) -> dict[str, Any]:
    if vcs := table(package, "vcs"):
        url = vcs.get("url") or (folder / str(vcs.get("path"))).absolute().as_uri()
        entry = {
            str(vcs.get("type", "git")): url,
            "rev": vcs.get("requested-revision") or vcs.get("commit-id"),
        }
        return {**vcs, **entry, "commit": vcs.get("commit-id", "")}
    if archive := table(package, "archive"):
        return {**archive, "sha256": table(archive, "hashes").get("sha256", "")}
    return table(package, "directory") or {"version": package.get("version", "*")}
