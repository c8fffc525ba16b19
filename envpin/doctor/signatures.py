"""Finding the rules whose error signatures occur in a text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from envpin.doctor.paste import cleaned, flattened
from envpin.knowledge.rules.rule import Rule, listed

_WILDCARDS = {"...": r".{0,200}?", "{version}": r"(\d[\w.+]{0,40}\w|\d)"}
_WILDCARD = re.compile(r"( ?\.\.\. ?|\{version\})")
_SOURCELESS = re.compile(r"cannot import name \w+\b(?! from )")
_IMPORT = re.compile(r"\bfrom ([\w.]+) import ")
_IMPORT_REACH = 400


@dataclass(frozen=True)
class Sighting:
    rule: Rule
    signature: str
    evidence: str  # the words that matched, flattened
    version: str  # what `{version}` stood for


def sightings(text: str, rules: Iterable[Rule]) -> list[Sighting]:
    """In the order of the text, which must be `cleaned`."""
    flat = _with_import_sources(flattened(text))
    found: list[tuple[int, Sighting]] = []
    for rule in rules:
        context = listed(rule.table, "context")
        for signature in listed(rule.table, "errors"):
            match = _search(signature, flat)
            if match and (not context or any(_search(each, flat) for each in context)):
                version = match[1] if match.lastindex else ""
                found.append((match.start(), Sighting(rule, signature, match[0], version)))
                break
    # Where two rules explain one error, the one that also knows its surroundings is right.
    narrowed = {each.signature for _, each in found if "context" in each.rule.table}
    return [
        each
        for _, each in sorted(found, key=lambda pair: pair[0])
        if "context" in each.rule.table or each.signature not in narrowed
    ]


def _with_import_sources(flat: str) -> str:
    """Before 3.7, Python leaves the module out of this error; the line that failed names it."""

    def completed(error: re.Match[str]) -> str:
        modules = _IMPORT.findall(flat, max(error.start() - _IMPORT_REACH, 0), error.start())
        return f"{error[0]} from {modules[-1]}" if modules else error[0]

    return _SOURCELESS.sub(completed, flat)


def _search(signature: str, flat: str) -> re.Match[str] | None:
    parts = _WILDCARD.split(flattened(cleaned(signature)))
    return _pattern(tuple(parts)).search(flat) if all(p in flat for p in parts[::2]) else None


@cache
def _pattern(parts: tuple[str, ...]) -> re.Pattern[str]:
    """Whole names only: `numpy.bool` is not found in `numpy.bool8` or `numpy.bool.x`."""
    body = "".join(_WILDCARDS.get(part.strip(), re.escape(part)) for part in parts)
    start = r"(?<!\w)" if re.match(r"\w", parts[0]) else ""
    end = r"(?!\.?\w)" if re.search(r"\w$", parts[-1]) else ""
    return re.compile(start + body + end)
