"""pyproject.toml: PEP 621, dependency groups and Poetry."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

from envpin.base.document import Document
from envpin.distributions.files import table
from envpin.distributions.lenient import mend_requirement, mend_specifier, with_marker
from envpin.distributions.poetry import poetry_entries, poetry_extras, poetry_specifier
from envpin.model.errors import InputError
from envpin.model.names import name_of, normalise
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.readers import package
from envpin.sources.readers.tables import add_sources, add_table

Trail = tuple[str, ...]


def read(draft: Draft, path: Path) -> None:
    document = draft.document(path)
    project, poetry = document.at(dict, "project"), document.at(dict, "tool", "poetry")
    draft.name_project(project.get("name") or poetry.get("name"))
    python = document.at(str, "project", "requires-python")
    draft.limit_python(mend_specifier(python), "requires-python in pyproject.toml")
    if poetry:
        _read_poetry(draft, document)
    if "dependencies" in document.strings("project", "dynamic") and not poetry:
        package.read(draft, path)
    else:
        _read_project(draft, document)
    _read_groups(draft, document)


def _read_project(draft: Draft, document: Document) -> None:
    optional = ("project", "optional-dependencies")
    keys = {normalise(key): key for key in document.at(dict, *optional)}
    for extra, key in keys.items():
        draft.extras[extra] = set(map(name_of, document.strings(*optional, key)))
    pending: list[tuple[Trail, str]] = [(("project", "dependencies"), "")]
    chosen = [(extra, "") for extra in draft.selection.extras]
    seen = set()
    while pending or chosen:
        if chosen:
            extra, marker = chosen.pop()
            if extra in keys and extra not in seen:
                seen.add(extra)
                pending.append(((*optional, keys[extra]), marker))
            continue
        trail, marker = pending.pop()
        for text in document.strings(*trail):
            own = mend_requirement(text) if name_of(text) == draft.project else None
            if own:  # `all = ["project[a,b]"]`
                parsed = Requirement(own)
                chosen += [(normalise(e), str(parsed.marker or "")) for e in sorted(parsed.extras)]
            else:
                _add(draft, document, with_marker(text, marker), document.where(*trail, text))


def _add(draft: Draft, document: Document, text: str, where: str) -> None:
    sources = table(document.data, "tool", "uv", "sources")
    source = next((v for key, v in sources.items() if normalise(key) == name_of(text)), None)
    if isinstance(source, dict) and source.keys() & {"git", "url", "path"}:
        parsed = Requirement(mend_requirement(text) or name_of(text).strip("-") or "unnamed")
        entry = {**source, "extras": sorted(parsed.extras), "markers": str(parsed.marker or "")}
        add_table(draft, parsed.name, entry, where, document.path.parent)
    else:
        add_entry(draft, text, where, document.path.parent)


def _read_groups(draft: Draft, document: Document) -> None:
    for key in document.at(dict, "dependency-groups"):
        members = list(_group(document, key, (), set()))
        draft.groups[normalise(key)] = {name_of(text) for text, _ in members}
        for text, group in members if normalise(key) in draft.selection.groups else ():
            _add(draft, document, text, document.where("dependency-groups", group, text))


def _group(
    document: Document, key: str, above: tuple[str, ...], seen: set[str]
) -> Iterator[tuple[str, str]]:
    """Each requirement of a group and of those that it includes, with the group that holds it."""
    keys = {normalise(name): name for name in document.at(dict, "dependency-groups")}
    for item in document.at(list, "dependency-groups", key):
        if isinstance(item, str):
            yield item, key
            continue
        included = keys.get(normalise(str(table(item).get("include-group"))))
        if included is None or included in (*above, key) or len(above) > 20:
            problem = "a group that does not exist" if included is None else "itself"
            where = document.where("dependency-groups", key)
            raise InputError(f"the group `{key}` includes {problem}", where=where)
        if included not in seen:
            seen.add(included)
            yield from _group(document, included, (*above, key), seen)


def _read_poetry(draft: Draft, document: Document) -> None:
    top, folder = ("tool", "poetry"), document.path.parent
    poetry = document.at(dict, *top)
    python = document.at(dict, *top, "dependencies").get("python", "")
    draft.limit_python(poetry_specifier(str(python)), "pyproject.toml")
    add_sources(draft, document.tables(*top, "source"), folder)
    for extra in document.at(dict, *top, "extras"):
        draft.extras[normalise(extra)] = set(map(name_of, document.strings(*top, "extras", extra)))
    sections: list[tuple[str, Trail]] = []
    sections += [] if document.at(list, "project", "dependencies") else [("", ("dependencies",))]
    sections += [("dev", ("dev-dependencies",))] if "dev-dependencies" in poetry else []
    for group in document.at(dict, *top, "group"):
        sections.append((normalise(group), ("group", group, "dependencies")))
    for group, keys in sections:
        for name, entry in poetry_entries(document.at(dict, *top, *keys)):
            if group:
                draft.groups.setdefault(group, set()).add(normalise(name))
            in_extra = set(poetry_extras(poetry, name)) & set(draft.selection.extras)
            if group in ("", *draft.selection.groups) and (in_extra or not entry.get("optional")):
                add_table(draft, name, entry, document.where(*top, *keys, name), folder)
