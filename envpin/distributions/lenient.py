"""Mends the malformed requirements and specifiers that older tools accepted."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet

if TYPE_CHECKING:
    from packaging.requirements import Requirement

MAX_LENGTH = 10_000

_PARTS = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*)\s*(\[[^\]]*\])?(.*)", re.DOTALL)
# What packaging lets through and later trips on: `name_`, endless numbers, escapes in a marker.
_TRAP = re.compile(r"""^[\s'"]*+[\w.-]*+(?<=_)|\d{100}|\\[uUxN0-7]""")
_OPERATOR = re.compile(r"(===|==|~=|!=|<=|>=|=>|=<|~>|[<>=^~])")
_RESPELLED = {"=": "==", "": "==", "=>": ">=", "=<": "<=", "~>": "~="}
_RELEASE = re.compile(r"v?(\d{1,18}(?:\.\d{1,18})*)", re.ASCII)
_UNQUOTED = re.compile(r"""("[^"]*"|'[^']*')|([<>=!~]=|[<>])\s*([A-Za-z0-9][\w.*-]*)""")
_WORD = r"[A-Za-z0-9]++(?:[._-][A-Za-z0-9]++)*+"
_CLAUSE = r"(?:[<>]=?|[=!]=) ?[0-9]++(?:\.[0-9]++)*+"
_PLAIN = re.compile(
    rf"(?P<name>{_WORD}) ?(?P<bracket>\()?"
    rf"(?P<specifier>(?:{_CLAUSE}(?:, ?{_CLAUSE})*+)?)(?(bracket)\)) ?"
)
_ONLY_EXTRA = re.compile(r""" ?extra ?== ?(?:"[\w.-]+"|'[\w.-]+')""", re.ASCII)


def _accepts(kind: Callable[[str], object], text: str) -> bool:
    try:
        kind(text)
    except (ValueError, SyntaxError, RecursionError):
        return False
    return True


def parsed_requirement(text: str) -> Requirement:
    """Parse a requirement. The parser is slow to import, and plain requirements do without it."""
    from packaging.requirements import Requirement

    return Requirement(text)


def plain_parts(text: str) -> tuple[str, str] | None:
    """Split a requirement that is only a name and numeric bounds, or return None."""
    match = _PLAIN.fullmatch(text)
    return (match["name"], match["specifier"]) if match else None


def _is_plain(text: str) -> bool:
    """Tell whether a requirement is plainly valid, ten times as fast as packaging would."""
    body, semicolon, marker = text.partition(";")
    return bool(_PLAIN.fullmatch(body)) and (not semicolon or _is_marker(marker))


@lru_cache(maxsize=1024)
def _is_marker(text: str) -> bool:
    return bool(_ONLY_EXTRA.fullmatch(text)) or _accepts(parsed_requirement, f"a;{text}")


@lru_cache(maxsize=8192)
def mend_requirement(text: str) -> str | None:
    """Return valid PEP 508, unchanged if it was valid, or None if there is no single reading."""
    if len(text) > MAX_LENGTH or _TRAP.search(text):
        return None
    if _is_plain(text) or _accepts(parsed_requirement, text):
        return text
    body, _, marker = _unquoted(re.split(r"(?:^|\s)#", text)[0]).partition(";")
    parts = _PARTS.fullmatch(body.strip())
    if not parts:
        return None
    name, extras, rest = parts[1], parts[2] or "", parts[3].strip()
    if not extras and (late := re.fullmatch(r"([^\[]*)(\[[^\]]*\])", rest)):
        rest, extras = late[1], late[2]
    specifier, condition = mend_specifier(rest), mend_marker(marker)
    if specifier is None or condition is None:
        return None
    mended = name + extras + specifier + (f"; {condition}" if condition else "")
    return mended if _accepts(parsed_requirement, mended) else None


def _unquoted(text: str) -> str:
    text = text.strip().rstrip(",").strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def mend_marker(text: str) -> str | None:
    """Quote the bare value of `python_version<3.8`, and join `a; b` with `and`."""
    from packaging.markers import Marker

    clauses = [clause.strip() for clause in text.split(";") if clause.strip()]
    if not clauses:
        return ""
    joined = clauses[0] if len(clauses) == 1 else " and ".join(f"({c})" for c in clauses)
    for marker in (joined, _UNQUOTED.sub(lambda m: m[1] or f'{m[2]} "{m[3]}"', joined)):
        if _accepts(Marker, marker):
            return marker
    return None


@lru_cache(maxsize=8192)
def mend_specifier(text: str) -> str | None:
    """Return a valid specifier, unchanged if it was one, or None if there is no single reading."""
    if len(text) > MAX_LENGTH or _TRAP.search(text):
        return None
    if _accepts(SpecifierSet, text):  # it takes empty clauses, which a requirement does not
        return ",".join(filter(str.strip, text.split(",")))
    clauses = []
    for chunk in re.sub(r"""[()'"]""", "", text).split(","):
        bare, *pairs = _OPERATOR.split(chunk.strip())
        written = list(zip(pairs[::2], pairs[1::2], strict=True))
        if bare and (written or "," in text.strip(", ")):
            return None  # `1.0, 2.0` could be a range or a choice
        for operator, version in written or ([("", bare)] if bare else []):
            clause = _mend_clause(_RESPELLED.get(operator, operator), version.strip())
            if clause is None or not _accepts(SpecifierSet, clause):
                return None
            clauses.append(clause)
    return ",".join(filter(None, clauses))


def _mend_clause(operator: str, version: str) -> str | None:
    if re.search(r"\s", version):
        return None
    if version == "*" or (version == "dev" and operator in (">", ">=")):
        return "" if operator in ("==", ">", ">=", "^", "~") else None
    if _accepts(SpecifierSet, operator + version):
        return operator + version
    version = re.sub(r"(?:\.[xX*]|\*)+$", ".*", version.rstrip("."))
    if operator in ("==", "!="):
        return operator + version
    wildcard = version.endswith(".*")
    version = version.removesuffix(".*").partition("+")[0]
    release = _RELEASE.match(version)
    if not release:
        return None
    numbers = [int(number) for number in release[1].split(".")]
    if operator == "^":
        first = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
        return f">={version},<{_raised(numbers, first)}"
    if operator == "~" or (operator == "~=" and (wildcard or len(numbers) == 1)):
        return f">={version},<{_raised(numbers, min(1, len(numbers) - 1))}"
    if wildcard and operator == "<=":
        return f"<{_raised(numbers, len(numbers) - 1)}"
    # To the old parser `3.*` sorted below every 3.x, so `>3.*` admitted 3.0.
    return (">=" if wildcard and operator == ">" else operator) + version


def _raised(numbers: list[int], position: int) -> str:
    return ".".join(map(str, [*numbers[:position], numbers[position] + 1]))


def with_marker(requirement: str, marker: str) -> str:
    """Limit a requirement to where `marker` holds too."""
    if not marker:
        return requirement
    has_url = "@" in requirement.partition(";")[0]
    body, _, own = requirement.partition(" ;" if has_url else ";")
    both = [part.strip() for part in (own, marker) if part.strip()]
    joined = " and ".join(f"({p})" if " or " in p and len(both) > 1 else p for p in both)
    return body.strip() + (" ; " if has_url else "; ") + joined
