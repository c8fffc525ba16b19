"""Poetry's part of pyproject.toml."""

from envpin.base.document import Document
from envpin.distributions.poetry import poetry_entries, poetry_extras, poetry_specifier
from envpin.model.names import name_of, normalise
from envpin.model.requirement import parse
from envpin.sources.draft import Draft
from envpin.sources.readers.indexes import NamedIndexes, Role
from envpin.sources.readers.tables import add_table, location_of

TOP = ("tool", "poetry")
_ROLES: dict[str, Role] = {"explicit": "explicit", "supplemental": "last", "secondary": "last"}


def read_tables(draft: Draft, document: Document, indexes: NamedIndexes) -> None:
    poetry, folder = document.at(dict, *TOP), document.path.parent
    python = document.at(dict, *TOP, "dependencies").get("python", "")
    draft.limit_python(poetry_specifier(str(python)), "pyproject.toml")
    for source in document.tables(*TOP, "source"):
        priority = "secondary" if source.get("secondary") else str(source.get("priority"))
        where = document.where(*TOP, "source")
        indexes.declare(source, where, folder, _ROLES.get(priority, "first"))
    for extra in document.at(dict, *TOP, "extras"):
        draft.extras[normalise(extra)] = set(map(name_of, document.strings(*TOP, "extras", extra)))
    if document.at(list, "project", "dependencies"):
        _enrich(draft, document, indexes)
    for group, keys in _sections(document):
        for name, entry in poetry_entries(document.at(dict, *TOP, *keys)):
            if group:
                draft.groups.setdefault(group, set()).add(normalise(name))
            in_extra = set(poetry_extras(poetry, name)) & set(draft.selection.extras)
            if _is_selected(draft, document, group) and (in_extra or not entry.get("optional")):
                where = document.where(*TOP, *keys, name)
                add_table(draft, name, entry, where, folder)
                if "source" in entry:
                    indexes.tie_by_name(normalise(name), entry["source"], where)


def _sections(document: Document) -> list[tuple[str, tuple[str, ...]]]:
    """Return each group's name, empty for the main one, and the keys of its table."""
    sections: list[tuple[str, tuple[str, ...]]] = []
    if not document.at(list, "project", "dependencies"):
        sections.append(("", ("dependencies",)))
    if "dev-dependencies" in document.at(dict, *TOP):
        sections.append(("dev", ("dev-dependencies",)))
    for group in document.at(dict, *TOP, "group"):
        sections.append((normalise(group), ("group", group, "dependencies")))
    return sections


def _is_selected(draft: Draft, document: Document, group: str) -> bool:
    selected = ["", *draft.selection.groups]
    groups = {normalise(key): key for key in document.at(dict, *TOP, "group")}
    for name in selected:
        included = document.strings(*TOP, "group", groups.get(name, ""), "include-groups")
        selected += set(map(normalise, included)) - set(selected)
    return group in selected


def _enrich(draft: Draft, document: Document, indexes: NamedIndexes) -> None:
    """Apply Poetry 2's table, which says where the requirements of `[project]` come from."""
    for name, entry in poetry_entries(document.at(dict, *TOP, "dependencies")):
        where = document.where(*TOP, "dependencies", name)
        if "source" in entry:
            indexes.tie_by_name(normalise(name), entry["source"], where)
        for need in list(draft.requirements) if location_of(entry) else ():
            if need.name == normalise(name) and not need.origin:
                draft.requirements.remove(need)
                wanted = parse(need.text)
                placed = {"extras": list(wanted.extras), "markers": wanted.marker, **entry}
                add_table(draft, name, placed, where, document.path.parent)
