"""The values that a walk of setup.py handles, and the bounds on them."""

import ast
import io
import re
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from pathlib import PurePosixPath
from typing import Any

MAX_SIZE = 1_000_000  # characters or items in one value
Scope = ChainMap[str, Any]


class Unknown:
    """A value that cannot be known without running something."""

    def __repr__(self) -> str:
        return "\0"  # marks any text that it is formatted into


UNKNOWN = Unknown()


class GaveUp(Exception):
    """The script asks for more work than any real one does."""


class Raised(Exception):
    """The script would raise here. `kinds` are the names of the classes that catch it."""

    def __init__(self, *kinds: str) -> None:
        self.kinds = {*kinds, "Exception", "BaseException"}


@dataclass(frozen=True)
class Builtin:
    """A function of ours that the script may call. Only `lenient` ones are given UNKNOWN."""

    function: Callable[..., Any]
    lenient: bool = False


@dataclass(frozen=True)
class Outside:
    """A dotted name from outside the source tree, such as `os.path` or `numpy`."""

    name: str


@dataclass(eq=False, repr=False)
class Namespace:
    """A module of the source tree, a class, or any other bag of attributes."""

    names: dict[str, Any] = field(default_factory=dict)
    pending: str = ""  # the file that fills `names`, until an attribute is first wanted


@dataclass(eq=False, repr=False)
class Function:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope


class VersionInfo(tuple[Any, ...]):
    major = property(lambda self: self[0])
    minor = property(lambda self: self[1])
    micro = property(lambda self: self[2])


def is_unknown(value: object) -> bool:
    return isinstance(value, Unknown | Outside) or (isinstance(value, str) and "\0" in value)


def weight(value: object, depth: int = 0) -> int:
    """Return the size of a value with all that it holds, which bounds the work of using it."""
    if isinstance(value, str):
        return len(value) + 1
    if isinstance(value, int):
        return value.bit_length() ** 2 // 4096 + 1
    if not isinstance(value, list | tuple | dict):
        return len(str(value)) if isinstance(value, PurePosixPath) else 1
    total = 1
    for item in (*value, *value.values()) if isinstance(value, dict) else value:
        total += weight(item, depth + 1) + 20 if depth < 20 else MAX_SIZE
        if total > MAX_SIZE:
            raise GaveUp
    return total


_METHODS: dict[type, str] = {
    str: "strip lstrip rstrip split rsplit splitlines startswith endswith lower upper title join "
    "replace partition rpartition find rfind index count isdigit isspace removeprefix removesuffix",
    list: "append extend insert remove pop index count copy sort reverse clear",
    VersionInfo: "major minor micro",
    tuple: "index count",
    dict: "get keys values items update pop setdefault copy",
    re.Match: "group groups groupdict",
    io.StringIO: "read readline readlines close",
    PurePosixPath: "parent name stem suffix joinpath with_name as_posix",
}
# Sets are walked as lists, which keeps their order the same in every process.
_RESPELLED = {"add": "append", "discard": "remove", "iteritems": "items", "itervalues": "values"}


def plain_attribute(value: object, name: str) -> object:
    """Return an attribute of a plain value, if it is one that is known to be harmless."""
    if isinstance(value, str):
        if name in ("decode", "encode"):
            return Builtin(lambda *_, **__: value)
        if name == "format":
            return Builtin(value.format) if is_safe_template(value) else UNKNOWN
        if name in ("join", "replace"):
            return Builtin(lambda *arguments: _grown(value, name, *arguments))
    name = "extend" if name == "update" and isinstance(value, list) else _RESPELLED.get(name, name)
    for kind, names in _METHODS.items():
        if isinstance(value, kind) and name in names.split():
            found = getattr(value, name)
            return Builtin(found, isinstance(value, list | dict)) if callable(found) else found
    return UNKNOWN


def _grown(text: str, method: str, first: Any, *more: Any) -> object:
    if len(text) * (len(more[0]) if more else len(first)) > 50 * MAX_SIZE:
        return UNKNOWN
    return getattr(text, method)(first, *more)


def is_safe_template(text: str) -> bool:
    """Tell whether a format string has no wide padding, and no field that reaches into a value."""
    risky = r"\{[^{}]*[.\[{]|[:%][^\s{}%]{0,80}(\d{3}|\*)"
    return (
        len(text) < 2000 and text.count("{") + text.count("%") < 40 and not re.search(risky, text)
    )


_REPEATED = re.compile(r"(\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|.)([*+{])?", re.DOTALL)


def is_quick_pattern(pattern: str, text: str, flags: int) -> bool:
    """Tell whether even the worst backtracking of this search would be over in a moment."""
    if len(pattern) > 300 or "(?" in re.sub(r"\(\?(:|P<|m\))", "", pattern):
        return False
    repeated = [atom for atom, repeat in _REPEATED.findall(pattern) if repeat]
    if ")" in repeated or flags & re.VERBOSE:
        return False
    runs = (max(map(len, re.findall(f"{atom}+", text, flags)), default=0) + 1 for atom in repeated)
    literal = re.match(r"\^?\(?(\w*)\w(?![*?{])", pattern)
    anchored = literal and "|" not in pattern and not flags & re.IGNORECASE
    starts = text.count(literal[1]) if literal and anchored else len(text)
    choices: int = 2 ** (pattern.count("?") + pattern.count("|"))
    return prod(runs) * (starts + 1) * choices < 10**9
