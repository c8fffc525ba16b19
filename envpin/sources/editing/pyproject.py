"""Edits the text of a pyproject.toml: the standard lists, and those of Poetry, PDM, uv and flit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import tomlkit
from tomlkit.items import String

from envpin.distributions.lenient import mend_marker
from envpin.distributions.poetry import poetry_requirement
from envpin.model.names import normalise
from envpin.sources.editing.lines import Line, Rewrite
from envpin.sources.editing.requirements import edit_requirement

_MAIN_LISTS = ("project dependencies", "tool flit metadata requires")
_OTHER_LISTS = (
    *("project optional-dependencies *", "dependency-groups *", "tool pdm dev-dependencies *"),
    *(f"tool uv {kind}-dependencies" for kind in ("dev", "constraint", "override")),
    "tool flit metadata requires-extra *",
)
_MAIN_TABLE = "tool poetry dependencies"
_OTHER_TABLES = ("tool poetry dev-dependencies", "tool poetry group * dependencies")


def edit(text: str, rewrite: Rewrite, added: Sequence[Line] = ()) -> str:
    """Return the text with each requirement rewritten, and more in its main list if it has one."""
    document = tomlkit.parse(text.removeprefix("\ufeff"))
    for trail in (*_MAIN_LISTS, *_OTHER_LISTS):
        for items in _at(document, trail, list):
            for at, item in enumerate(list(items)):
                if isinstance(item, String):
                    _set(items, at, edit_requirement(item, rewrite, is_main=trail in _MAIN_LISTS))
    for trail in (_MAIN_TABLE, *_OTHER_TABLES):
        for table in _at(document, trail, dict):
            for name in list(table):
                _edit_poetry(table, name, rewrite, is_main=trail == _MAIN_TABLE)
    for project in _at(document, "project", dict):
        if isinstance(pythons := project.get("requires-python"), String):
            _set(project, "requires-python", rewrite(Line("Python", pythons, is_main=True)).written)
    if added:
        _add(document, added)
    return "\ufeff" * text.startswith("\ufeff") + tomlkit.dumps(document)


def _edit_poetry(table: Any, name: str, rewrite: Rewrite, *, is_main: bool) -> None:
    value = table[name]
    for entry in value if isinstance(value, list) else [value]:
        holder, key, keys = (
            (entry, "version", entry) if isinstance(entry, dict) else (table, name, {})
        )
        if not isinstance(written := holder.get(key), String):
            continue
        marker = mend_marker(poetry_requirement(name, dict(keys)).partition(";")[2].strip())
        subject = "Python" if name.lower() == "python" else normalise(name)
        line = Line(subject, str(written), marker or "", (), is_main and not keys.get("optional"))
        _set(holder, key, rewrite(line).written or "*")


def _add(document: Any, added: Sequence[Line]) -> None:
    lists = (items for trail in _MAIN_LISTS for items in _at(document, trail, list))
    items, table = next(lists, None), next(_at(document, _MAIN_TABLE, dict), None)
    for line in added:
        if items or (items is not None and table is None):
            items.append(line.requirement)
        elif table is not None and line.name not in map(normalise, table):
            entry = tomlkit.inline_table()
            keys = {"extras": list(line.extras), "markers": line.marker}
            entry.update({"version": line.written or "*", **{k: v for k, v in keys.items() if v}})
            table[line.name] = entry if len(entry) > 1 else entry["version"]


def _set(holder: Any, key: str | int, text: str) -> None:
    """Replace a string that differs, in the same kind of quotes."""
    if (old := holder[key]) != text:
        holder[key] = tomlkit.string(text, literal=old.type.is_literal() and "'" not in text)


def _at(value: Any, trail: str, kind: type) -> Iterator[Any]:
    """Yield the values of a kind at a trail of keys, in which `*` stands for each."""
    key, _, rest = trail.partition(" ")
    if not trail:
        yield from [value] if isinstance(value, kind) else []
    elif isinstance(value, dict):
        for each in list(value) if key == "*" else {key} & value.keys():
            yield from _at(value[each], rest, kind)
