"""Text for outputs: headings, comments, and checks that keep a user's text from becoming code."""

import json
import re
from collections.abc import Iterable, Mapping

from envpin.model.errors import InputError
from envpin.model.lock import Lock

_FORMS = {
    "name": r"[A-Za-z0-9][A-Za-z0-9._-]*",
    "version": r"[A-Za-z0-9][A-Za-z0-9.!+_-]*",
    "hash": r"[0-9a-f]{64}",
    "commit": r"[0-9a-f]{7,64}",
    "Debian package": r"[a-z0-9][A-Za-z0-9.+:=~-]*",
    "conda package": r"[A-Za-z0-9_][A-Za-z0-9 .,*+=<>!|_~()-]*",
    "variable name": r"[A-Za-z_][A-Za-z0-9_]*",
    # conda's activation scripts put a value between quotes without escaping it.
    "variable value": r"[^'\"`]*",
    # For PowerShell those are double quotes, inside which `$(...)` runs.
    "Windows variable value": r"(?!.*\$\().*",
    "image": r"[A-Za-z0-9][A-Za-z0-9._/:@-]*",
    "path": r"[^'\"`$\\*?]+",
}


def checked(kind: str, text: str) -> str:
    """Return the text if it has the form of a `kind`, and refuse it otherwise."""
    if not (re.fullmatch(_FORMS[kind], text) and text.isprintable()):
        hint = "rename it without quotes, `$`, `\\`, `*` or `?`" if kind == "path" else ""
        raise InputError(f"{text!r} is not a {kind} that can be written safely", hint=hint)
    return text


def checked_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {
        checked("variable name", name): checked("variable value", value)
        for name, value in sorted(variables.items())
    }


def slug(name: str) -> str:
    """Turn a name into one that conda, image registries and shells all take as it is."""
    return "-".join(re.findall(r"[a-z0-9]+", name.lower())) or "env"


def comment(text: str = "", encoding: str = "ascii") -> str:
    """Write one comment line, in ASCII by default, since old pips read files in the locale's."""
    flat = "".join(c if c.isprintable() else " " for c in text)
    return f"# {flat.encode(encoding, 'replace').decode()}".rstrip("\\ ")


def comments(*lines: str) -> list[str]:
    return [comment(line) for line in lines]


def json_string(text: str) -> str:
    """Write a double-quoted scalar, for YAML and JSON alike."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


def document(lines: Iterable[str]) -> str:
    return "\n".join(lines).strip("\n") + "\n"


def heading(lock: Lock) -> list[str]:
    # Python and Docker read directives from the first two lines, so no user's text goes there.
    title = f"{lock.name}: Python {', '.join(lock.pythons)} on {', '.join(lock.platforms)}"
    return comments("Written by envpin from envpin.lock. Do not edit: lock again.", "", title, "")
