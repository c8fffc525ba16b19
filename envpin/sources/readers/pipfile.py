"""Pipfile and Pipfile.lock."""

from pathlib import Path
from typing import Any

from envpin.distributions.files import table
from envpin.model.names import normalise
from envpin.sources.draft import Draft
from envpin.sources.readers.indexes import NamedIndexes
from envpin.sources.readers.tables import add_table

_NOT_PACKAGES = ("_meta", "source", "requires", "scripts", "pipenv")
_GROUPS = {"packages": "", "default": "", "dev-packages": "dev", "develop": "dev"}
_MARKER_KEYS = (
    *("sys_platform", "os_name", "platform_system", "platform_machine"),
    *("python_version", "python_full_version", "platform_python_implementation"),
)


def read(draft: Draft, path: Path) -> None:
    is_lock = path.suffix.lower() == ".lock"
    document = draft.document(path, is_json=is_lock)
    meta = ("_meta",) if is_lock else ()
    requires = document.at(dict, *meta, "requires")
    python = requires.get("python_version") or requires.get("python_full_version") or ""
    draft.name_python(str(python), path.name, document.where("requires"))
    indexes, sources = NamedIndexes(draft), (*meta, "sources" if is_lock else "source")
    for source in document.tables(*sources):
        indexes.declare(source, document.where(*sources), path.parent)
    if document.at(dict, "pipenv").get("allow_prereleases"):
        draft.set(pre=True)
    for section in (key for key in document.data if key not in _NOT_PACKAGES):
        group = _GROUPS.get(section, normalise(section))
        packages = document.at(dict, section)
        if group:
            draft.groups[group] = set(map(normalise, packages))
        for name, entry in packages.items() if group in ("", *draft.selection.groups) else ():
            where = document.where(section, name)
            add_table(draft, name, _entry(entry), where, path.parent)
            draft.expect(name, table(entry).get("version"), table(entry).get("hashes"))
            if index := table(entry).get("index"):
                indexes.tie_by_name(normalise(name), index, where)


def _entry(entry: object) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {"version": entry}
    clauses = [f"{key} {entry[key]}" for key in _MARKER_KEYS if key in entry]
    clauses += [f"({entry['markers']})"] if entry.get("markers") else []
    return {**entry, "markers": " and ".join(clauses)}
