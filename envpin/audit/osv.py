"""A folder of records in the Open Source Vulnerability format (ossf.github.io/osv-schema)."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec
import yaml
from packaging.version import Version

from envpin.audit.advisory import Advisory, first_after, headline, version_of
from envpin.base.paths import shown
from envpin.base.text import decode
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.names import normalise

_ECOSYSTEM = "PyPI"
_NAME = re.compile(r"""(?:\bname["']?\s*:[\s"'>|-]*|pkg:pypi/)([\w.-]+)""")
_ID = re.compile(r"""\b(id|affected)["']?\s*:""")


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Leaves `1.10` as text, as the base loader does, but knows null."""


_Loader.add_implicit_resolver("!null", re.compile(r"(~|null|Null|NULL|)$"), [*"~nN", ""])
_Loader.add_constructor("!null", lambda *_: None)


class _Package(msgspec.Struct):
    name: str = ""
    ecosystem: str = ""


class _Range(msgspec.Struct):
    type: str
    events: list[dict[str, str]]


class _Affected(msgspec.Struct):
    package: _Package = msgspec.field(default_factory=_Package)
    versions: list[str] | None = None
    ranges: list[_Range] | None = None


class _Record(msgspec.Struct):
    id: str
    affected: list[_Affected] | None = None
    aliases: list[str] | None = None
    summary: str | None = None
    details: str | None = None
    withdrawn: str | None = None


class Database:
    def __init__(self, folder: Path, names: Collection[str]) -> None:
        """Read the records that mention one of `names`. There are thousands of others."""
        self._entries: dict[str, list[tuple[_Record, _Affected]]] = {}
        has_records = False
        for path, text in _texts(folder):
            is_record = bool(_ID.search(text))
            has_records |= is_record and _ECOSYSTEM in text
            named = _NAME.findall(text) if is_record else ()
            # A record that names no package may have been cut short.
            is_cut = not named and (path.parent.name in names or text.count("{") > text.count("}"))
            if is_cut or any(normalise(name) in names for name in named):
                self._add(_parsed(path, text))
        if not has_records:
            hint = (
                "give a clone of github.com/pypa/advisory-database, or OSV's unpacked PyPI export"
            )
            message = "it holds no OSV records of Python packages"
            raise SurroundingsError(message, where=shown(folder), hint=hint)

    def _add(self, record: _Record) -> None:
        for entry in record.affected or ():
            if entry.package.ecosystem in (_ECOSYSTEM, "") and not record.withdrawn:
                self._entries.setdefault(normalise(entry.package.name), []).append((record, entry))

    def advisories(self, name: str, version: Version) -> list[Advisory] | None:
        """Return a release's vulnerabilities, or None if it has none but a record is unclear."""
        entries = self._entries.get(name, ())
        found = [
            Advisory(
                record.id,
                tuple(record.aliases or ()),
                headline(record.summary, record.details),
                first_after(version, (at for kind, at in _events(entry) if kind == "fixed")),
            )
            for record, entry in entries
            if version in map(version_of, entry.versions or ())
            or any(_covers(each, version) for each in _ranges(entry))
        ]
        return found if found or all(_is_clear(entry) for _, entry in entries) else None


def _is_clear(entry: _Affected) -> bool:
    """Tell whether an entry says which versions it affects, in a way that can be compared."""
    starts = [version_of(at) for kind, at in _events(entry) if kind == "introduced"]
    return bool(entry.versions) or (bool(starts) and None not in starts)


def _texts(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix in (".json", ".yaml", ".yml") and not is_hidden and path.is_file():
            yield path, decode(path.read_bytes())


def _parsed(path: Path, text: str) -> _Record:
    try:
        data = json.loads(text) if path.suffix == ".json" else yaml.load(text, _Loader)
        return msgspec.convert(data, _Record)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"not a valid OSV record: {cause}", where=shown(path)) from None


def _ranges(entry: _Affected) -> list[_Range]:
    return [each for each in entry.ranges or () if each.type != "GIT"]


def _events(entry: _Affected) -> Iterator[tuple[str, str]]:
    return (pair for each in _ranges(entry) for event in each.events for pair in event.items())


def _covers(span: _Range, version: Version) -> bool:
    """Tell whether a range holds a version: the last event at or before it decides."""
    events = [
        (Version("0.dev0") if text == "0" else at, kind)
        for event in span.events
        for kind, text in event.items()
        if (at := version_of(text))
    ]
    is_affected = False
    for at, kind in sorted(events, key=lambda event: (event[0], event[1] != "fixed", event[1])):
        if kind == "introduced" and version >= at:
            is_affected = True
        elif (kind == "fixed" and version >= at) or (kind == "last_affected" and version > at):
            is_affected = False
    return is_affected
