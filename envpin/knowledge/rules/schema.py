"""The schema of a rule file, with errors that name the line."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from envpin.base.document import Document
from envpin.base.text import decode
from envpin.knowledge.rules.rule import ANY, EFFECT_KEYS, REQUIREMENT_KEYS, Table, listed
from envpin.knowledge.rules.templates import fill
from envpin.model.errors import InputError, did_you_mean
from envpin.model.names import VALID_NAME
from envpin.model.platforms import PLATFORMS
from envpin.model.target import Target

FORMAT = 1
MAX_BYTES = 1_000_000

# Raises ValueError, whose text says what is wrong with the value.
Check = Callable[[Any], object]


def _of_type(kind: type, words: str) -> Check:
    def check(value: object) -> None:
        if type(value) is not kind:
            raise ValueError(f"it must be {words}")

    return check


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("it must be a string that is not empty")
    if not value.isprintable():
        raise ValueError("it must be one line, with no control characters")
    return value


def _shaped(pattern: str, words: str) -> Check:
    def check(value: object) -> None:
        if not re.fullmatch(pattern, _text(value), re.ASCII):
            raise ValueError(f"`{value}` is not {words}")

    return check


def _each(check: Check) -> Check:
    def check_all(value: object) -> None:
        for item in value if isinstance(value, list) else [value]:
            check(item)

    return check_all


def _requirement(value: object) -> Requirement:
    text = fill(_text(value), "1.2.3")
    try:
        requirement = Requirement(text)
    except ValueError:
        raise ValueError(f"`{value}` is not a requirement such as `numpy<2`") from None
    if requirement.marker or requirement.url:
        raise ValueError(f"`{value}` may have no marker or URL; give the rule a `marker` key")
    return requirement


def _match(value: object) -> None:
    if value != ANY and (_requirement(value).extras or re.search(r"[{(]", str(value))):
        raise ValueError(f"`{value}` must be a name and a range, as in `gym<0.26`")


def _marker(value: object) -> None:
    text = _text(value)
    try:
        Marker(text).evaluate(Target("3.11").marker_environment())
    except (ValueError, KeyError):
        raise ValueError(f'`{text}` is not a marker such as `python_version < "3.12"`') from None


def _platform(value: object) -> None:
    if _text(value) not in PLATFORMS:
        raise ValueError(f"`{value}` is not one of {', '.join(PLATFORMS)}")


def _index(value: object) -> None:
    # The value is not quoted back, since it may hold a password.
    if not re.fullmatch(r"(https?|file)://[^\s@]+", _text(value)):
        raise ValueError("it must be the address of an index, without credentials")


def _environment(value: object) -> None:
    if not isinstance(value, dict):
        raise ValueError("it must be a table of variables")
    for name, text in value.items():
        _shaped(r"[A-Za-z_]\w*", "a variable's name")(name)
        _text(text)


def _error_text(value: object) -> None:
    if len(re.findall(r"[^\W_]", _text(value).replace("{version}", ""))) < 8:
        raise ValueError(f"`{value}` is too short to tell one error from another")


_FLAG = _of_type(bool, "true or false")
_DATE = _of_type(date, "a date without quotes, as in 2024-06-16")
_NAME = _shaped(VALID_NAME.pattern, "a distribution's name")
_DEBIAN = _each(_shaped(r"[a-z0-9][a-z0-9+.-]+", "a Debian package's name"))
_CONDA = _each(_shaped(r"\w[\w.*+<>=!,|{} -]*", "a conda spec"))

_TARGET_KEYS = {"marker": _marker, "platforms": _each(_platform), "gpu": _FLAG}
_EFFECT_CHECKS = {
    **dict.fromkeys(REQUIREMENT_KEYS, _each(_requirement)),
    "drop": _each(_NAME),
    "apt": _DEBIAN,
    "build-apt": _DEBIAN,
    "conda": _CONDA,
    "build-conda": _CONDA,
    "cuda": _CONDA,
    "env": _environment,
    "warning": _text,
}
_RELEASE_KEYS = {
    "except": _each(_NAME),
    "depends-on": _each(_NAME),
    "released-before": _DATE,
    "released-since": _DATE,
    "compiled": _FLAG,
    "from-source": _FLAG,
}
_CHOICE_KEYS = {
    "avoid": _FLAG,
    "exclusive": _FLAG,
    "variant-of": _NAME,
    "substitute": _NAME,
    "index": _index,
}
ROW_KEYS: dict[str, Check] = {
    "versions": lambda value: SpecifierSet(_text(value)),
    **_TARGET_KEYS,
    **_EFFECT_CHECKS,
}
RULE_KEYS: dict[str, Check] = {
    "id": _shaped(r"[a-z0-9][a-z0-9.-]*", "an id of lower-case letters, digits and hyphens"),
    "reason": _text,
    "source": _text,
    "match": _each(_match),
    **_RELEASE_KEYS,
    **_TARGET_KEYS,
    **_EFFECT_CHECKS,
    **_CHOICE_KEYS,
    "rows": _of_type(list, "a list of tables"),
    "errors": _each(_error_text),
    "context": _each(_text),
    "advice": _text,
    "profile": _NAME,
}


def read_checked(path: Path) -> list[Table]:
    """Return the rules of one file. Raises InputError at the first fault."""
    document = Document(path, _read(path))
    top = _Section(document, 0)
    top.check_document(document.data)
    tables: list[Table] = document.data.get("rule", [])
    starts = [found.start() for found in re.finditer(r"(?m)^ *\[\[ *rule *]]", document.text)]
    seen = set()
    for number, table in enumerate(tables):
        section = _Section(document, starts[number]) if len(starts) == len(tables) else top
        section.check_rule(table)
        if table["id"] in seen:
            section.fail("id", f"two rules have the id `{table['id']}`")
        seen.add(table["id"])
    return tables


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"a rule file may have at most {MAX_BYTES:,} bytes", where=str(path))
        return decode(raw)
    except OSError as error:
        raise InputError(f"cannot read the rules: {error.strerror}", where=str(path)) from None


class _Section:
    """One table of a rule file, and where its text starts."""

    def __init__(self, document: Document, start: int) -> None:
        self.document, self.start = document, start

    def fail(self, key: str, message: str, hint: str = "") -> NoReturn:
        value = re.findall(r"`(.+?)` ", message.partition(": ")[2])[:1]
        raise InputError(
            message, hint=hint, where=self.document.where(key, *value, start=self.start)
        )

    def check_document(self, document: Table) -> None:
        version = document.get("format")
        if type(version) is int and version > FORMAT:
            self.fail("format", f"format {version} is newer than this envpin", "upgrade envpin")
        self._check_keys(document, dict.fromkeys(("format", "rule"), lambda _: None))
        if version != FORMAT:
            self.fail("format", f"a rule file starts with `format = {FORMAT}`")
        tables = document.get("rule", [])
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            self.fail("rule", "each rule starts with a line `[[rule]]`")

    def check_rule(self, table: Table) -> None:
        self._check_keys(table, RULE_KEYS)
        for row in table.get("rows", ()):
            if not isinstance(row, dict):
                self.fail("rows", "bad `rows`: it must be a list of tables")
            self._check_keys(row, ROW_KEYS)
        for key in ("id", "reason"):
            if key not in table:
                self.fail("[[", f"this rule has no `{key}`")
        matches = listed(table, "match")
        if not matches and not table.get("errors"):
            self.fail("[[", "a rule needs `match` or `errors`", "match = '*' is any release")
        if table.keys().isdisjoint({*EFFECT_KEYS, *_CHOICE_KEYS, "rows", "errors"}):
            self.fail("id", "this rule does nothing", "give it an effect, such as `cap`")
        for key in sorted(table.keys() & _CHOICE_KEYS):
            # These choose among releases before any is read, so only the name and range count.
            if not matches or ANY in matches or table.keys() & _RELEASE_KEYS:
                self.fail(key, f"`{key}` needs a `match` by name, and no test of the release")

    def _check_keys(self, table: Table, checks: Mapping[str, Check]) -> None:
        for key, value in table.items():
            if key not in checks:
                hint = did_you_mean(key, checks) or f"the keys are {', '.join(checks)}"
                self.fail(key, f"unknown key `{key}`", hint)
            try:
                checks[key](value)
            except ValueError as error:
                self.fail(key, f"bad `{key}`: {error}")
