"""Lock to TOML and back.

The format is the model's fields with hyphens for underscores, less those at their default.
So renaming a field, or changing a default, in `envpin.model` changes the format.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields
from datetime import date
from functools import cache
from typing import Any

from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import (
    FORMAT,
    AppliedRule,
    File,
    Lock,
    Options,
    Package,
    Remedy,
    Request,
    Resolution,
)
from envpin.model.spec import Indexes, Origin, System
from envpin.model.target import Target

_HEADER = "# Written by `envpin lock`. The files beside it are rendered from it alone.\n"
_TABLES: dict[str, type] = {
    table.__name__: table
    for table in (
        *(AppliedRule, File, Finding, Indexes, Lock, Options, Origin),
        *(Package, Remedy, Request, Resolution, System, Target),
    )
}
_SCALARS: dict[str, type] = {"str": str, "int": int, "bool": bool, "date": date}
_CHOICES = {"Severity": ("note", "warning", "error")}
_NEVER_STORED = {(Finding, "where")}
_ALWAYS_STORED = {(Target, "platform"), (Target, "floor"), (Request, "as_of")}
_NAME = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?"
# These values reach paths and commands, so an edited lock may not put anything else there.
_PATTERNS = {
    (File, "name"): r"[A-Za-z0-9][A-Za-z0-9._+!-]*",
    (File, "sha256"): r"[0-9a-f]{64}",
    (Package, "name"): _NAME,
    (Package, "version"): r"[0-9][A-Za-z0-9.+!-]*",
    (Origin, "commit"): r"[0-9a-f]{40,64}",
    (Origin, "sha256"): r"[0-9a-f]{64}",
    (Target, "python"): r"[23]\.[0-9]{1,2}(\.[0-9]{1,3})?",
    (Target, "platform"): r"linux-(x86_64|aarch64)|macos-(x86_64|arm64)|windows-x86_64",
    (Target, "floor"): r"([0-9]+(\.[0-9]+)?)?",
}


class _Misfit(Exception):
    def __init__(self, cause: str, value: object = None) -> None:
        self.cause, self.value = cause, value
        self.keys: list[str] = []


def dumps(lock: Lock) -> str:
    import tomli_w

    document = {"format": FORMAT, **_encode(lock)}
    # Multi-line strings would not keep a carriage return.
    return _HEADER + tomli_w.dumps(document, multiline_strings="\r" not in lock.smoke, indent=2)


def loads(text: str, filename: str) -> Lock:
    import tomllib

    restore = "restore it from version control, or lock again with --reset"
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, position = str(error).partition(" (at line ")
        where = f"{filename}:{position.partition(',')[0]}" if position else filename
        raise InputError(f"not valid TOML: {cause}", where=where, hint=restore) from None
    stated = document.pop("format", None)
    if isinstance(stated, int) and stated > FORMAT:
        raise NewerFormat(
            f"this lock has format {stated}, newer than the format {FORMAT} that this envpin reads",
            where=filename,
            hint="upgrade envpin",
        )
    try:
        if stated != FORMAT:
            raise _Misfit(f"it lacks `format = {FORMAT}`")
        lock: Lock = _decode("Lock", document)
        if not lock.resolutions:
            raise _Misfit("it has no resolutions")
    except _Misfit as misfit:
        path = ".".join(reversed(misfit.keys)).replace(".[", "[")
        offset = text.find(f'"{misfit.value}"') if isinstance(misfit.value, str) else -1
        line = text.count("\n", 0, offset) + 1
        raise InputError(
            f"not a valid lock: {path + ' ' if path else ''}{misfit.cause}",
            where=f"{filename}:{line}" if offset >= 0 else filename,
            hint=restore,
        ) from None
    return lock


class NewerFormat(InputError):
    """Not even `--reset` may replace such a lock."""


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


@cache
def _stored_fields(table: type) -> list[tuple[str, str, object]]:
    """Each one's name and key, and the value at which it is left out."""
    stored = []
    for field in fields(table):
        if (place := (table, field.name)) not in _NEVER_STORED:
            left_out_at = MISSING if place in _ALWAYS_STORED else _default(field)
            stored.append((field.name, field.name.replace("_", "-"), left_out_at))
    return stored


def _encode(value: Any) -> Any:
    if isinstance(value, (str, int, date)):
        return value
    if table := _TABLES.get(type(value).__name__):
        return {
            key: _encode(item)
            for name, key, default in _stored_fields(table)
            if (item := getattr(value, name)) != default
        }
    return dict(sorted(value.items())) if isinstance(value, Mapping) else list(map(_encode, value))


def _decode(annotation: str, value: Any) -> Any:
    annotation = annotation.removesuffix(" | None")
    if annotation in _SCALARS:
        if type(value) is not _SCALARS[annotation]:
            raise _Misfit(f"should be of type {annotation}", value)
        return value
    if annotation.startswith("tuple["):
        if not isinstance(value, list):
            raise _Misfit("should be a list", value)
        item = annotation[len("tuple[") : -len(", ...]")]
        return tuple(_at(f"[{at}]", item, each) for at, each in enumerate(value))
    if choices := _CHOICES.get(annotation) or re.findall(r"'(\w+)'", annotation):
        if value not in choices:
            raise _Misfit(f"should be one of {', '.join(choices)}", value)
        return value
    if not isinstance(value, dict):
        raise _Misfit("should be a table", value)
    if annotation == "Mapping[str, str]":
        return {key: _at(key, "str", each) for key, each in value.items()}
    return _decode_table(_TABLES[annotation], value)


def _decode_table(table: type, stored: dict[str, Any]) -> Any:
    """Unknown keys are passed over: a later envpin may add some within one format."""
    arguments = {}
    for field in fields(table):
        key = field.name.replace("_", "-")
        if key in stored:
            arguments[field.name] = _at(key, str(field.type), stored[key])
            pattern = _PATTERNS.get((table, field.name))
            if pattern and not re.fullmatch(pattern, stored[key]):
                raise _Misfit(f"has a malformed `{key}`", stored[key])
        elif _default(field) is MISSING:
            raise _Misfit(f"lacks `{key}`")
    return table(**arguments)


def _at(key: str, annotation: str, value: Any) -> Any:
    try:
        return _decode(annotation, value)
    except _Misfit as misfit:
        misfit.keys.append(key)
        raise
