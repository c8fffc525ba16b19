"""A lock's text to the model and back: read in any format, written in the newest."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import tomli_w

from envpin.base.document import Document
from envpin.lockfile import format1, format2, format3
from envpin.lockfile.values import malformed
from envpin.model.errors import InputError
from envpin.model.lock import Lock
from envpin.model.native import CondaPackage

_HEADER = "# Written by `envpin lock`. The files beside it are rendered from it alone.\n"
_RESTORE = "restore it from version control, or lock again with --reset"


class Format(NamedTuple):
    keys: type[msgspec.Struct]
    migrate: Callable[[Any], msgspec.Struct] | None = None  # from the format before it


FORMATS = {
    1: Format(format1.Lock),
    2: Format(format2.Lock, format2.from_format1),
    3: Format(format3.Lock, format3.from_format2),
}


class NewerFormat(InputError):
    """Not even `--reset` may replace such a lock."""


def dumps(lock: Lock) -> str:
    newest = max(FORMATS)
    stored = msgspec.convert(lock, FORMATS[newest].keys, from_attributes=True)
    document = _tidied(msgspec.to_builtins(stored, builtin_types=[date]))
    # Multi-line strings would not keep a carriage return.
    multiline = "\r" not in lock.smoke
    return _HEADER + tomli_w.dumps(
        {"format": newest, **document}, multiline_strings=multiline, indent=2
    )


def loads(text: str, filename: str) -> Lock:
    try:
        document = Document(Path(filename), text, number=float)
    except InputError as error:
        raise InputError(error.message, where=error.where, hint=_RESTORE) from None
    stated, newest = document.data.get("format"), max(FORMATS)
    if type(stated) is not int or stated < 1:
        raise InputError("not a valid lock: it has no `format`", where=filename, hint=_RESTORE)
    if stated > newest:
        raise NewerFormat(
            f"this lock has format {stated}, newer than the format {newest} that this envpin reads",
            where=filename,
            hint="upgrade envpin",
        )
    try:
        stored = msgspec.convert(document.data, FORMATS[stated].keys, builtin_types=[date])
        for number, later in FORMATS.items():
            if number > stated and later.migrate:
                stored = later.migrate(stored)
    except msgspec.ValidationError as error:
        raise _invalid(str(error), document) from None
    lock = msgspec.convert(stored, Lock, from_attributes=True)
    for key, value in malformed(lock):
        where = document.where(f'"{value}"' if value else f'{key} = ""')
        raise InputError(f"not a valid lock: {key}: it is malformed", where=where, hint=_RESTORE)
    return lock


def dumps_conda_packages(packages: Sequence[CondaPackage]) -> bytes:
    """Serialise the Python that `download` saves for a lock that holds none."""
    return msgspec.json.encode(
        msgspec.convert(packages, list[format2.CondaPackage], from_attributes=True)
    )


def loads_conda_packages(raw: bytes) -> list[CondaPackage]:
    """Read what `dumps_conda_packages` wrote. Raises ValueError."""
    stored = msgspec.json.decode(raw, type=list[format2.CondaPackage])
    return msgspec.convert(stored, list[CondaPackage], from_attributes=True)


def _tidied(value: Any) -> Any:
    """Remove a document's empty tables."""
    if isinstance(value, dict):
        return {key: _tidied(item) for key, item in value.items() if item != {}}
    return list(map(_tidied, value)) if isinstance(value, tuple | list) else value


def _invalid(problem: str, document: Document) -> InputError:
    """Turn msgspec's complaint into an error that names the key and the line."""
    cause, _, path = problem.partition(" - at `$.")
    value: Any = document.data
    for key in re.findall(r"[\w-]+", path):
        if not isinstance(value, str):  # else a migration has split an older format's sentence
            value = value[int(key) if isinstance(value, list) else key]
    cause = "it is malformed" if "matching regex" in cause else cause[0].lower() + cause[1:]
    message = ": ".join(filter(None, ["not a valid lock", path.rstrip("`"), cause]))
    trail = [f'"{value}"'] if isinstance(value, str) else re.findall(r"[a-z][\w-]+", path)
    return InputError(message, where=document.where(*trail), hint=_RESTORE)
