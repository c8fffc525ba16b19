"""Finds the rules whose error signatures occur in a log, and what each of them prescribes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from envpin.failures.failure import Failure
from envpin.failures.text import cleaned, flattened, has_only_warnings, without_warnings
from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.rule import Rule, listed, specifier_of
from envpin.knowledge.rules.templates import is_template
from envpin.model.names import name_of
from envpin.model.requirement import admits
from envpin.model.rule import Effect
from envpin.releases.providers import likely_distribution

_WILDCARDS = {"...": r".{0,200}?", "{version}": r"(\d[\w.+]{0,40}\w|\d)"}
_WILDCARD = re.compile(r"( ?\.\.\. ?|\{version\})")
_SOURCELESS = re.compile(r"cannot import name \w+\b(?! from )")
_IMPORT = re.compile(r"\bfrom ([\w.]+) import ")
_IMPORT_REACH = 400


@dataclass(frozen=True)
class Diagnosis:
    """A rule that knows the error, with those of its requirements that are not yet met."""

    rule: str
    reason: str
    source: str
    evidence: str
    packages: tuple[str, ...]
    cap: tuple[str, ...] = ()
    add: tuple[str, ...] = ()
    build: tuple[str, ...] = ()  # for the build environment of the sdist that failed
    build_cap: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    advice: str = ""
    profile: str = ""
    conda: tuple[str, ...] = ()
    build_conda: tuple[str, ...] = ()
    is_warning: bool = False  # only a warning matched


class _Sighting(NamedTuple):
    rule: Rule
    signature: str
    evidence: str  # the words that matched, flattened
    version: str  # what `{version}` stood for


def diagnose(failure: Failure, installed: Mapping[str, str], rules: RuleBook) -> list[Diagnosis]:
    """Return the rules that know the log's errors, and then those that know its warnings.

    `installed` maps normalised names to versions, and may be partial or empty.
    """
    plain = cleaned(failure.log)
    errors = "" if has_only_warnings(plain) else without_warnings(plain)
    # A rule that says `tensorflow` means whichever build of it is there.
    names = {rules.project_of(name): name for name in installed} | {n: n for n in installed}
    passed = {likely_distribution(module, installed) for module in failure.traceback.modules}
    found: dict[str, Diagnosis] = {}
    for text in dict.fromkeys((errors, plain)):
        for each in _sightings(text, rules.rules):
            diagnosis = _diagnosis(each, installed, names, passed)
            found.setdefault(each.rule.id, replace(diagnosis, is_warning=text != errors))
    return list(found.values())


def _diagnosis(
    sighting: _Sighting, installed: Mapping[str, str], names: Mapping[str, str], passed: Set[str]
) -> Diagnosis:
    """`passed` are the distributions in the traceback."""
    rule = sighting.rule
    here = [name for name in rule.matches if name in names]
    here = [name for name in here if rule.covers(name, installed[names[name]])]
    subjects = [names[name] for name in here] or [name for name in rule.matches if name in passed]
    version = sighting.version or next(filter(None, map(installed.get, subjects)), None)
    effect = rule.effect_for(version, None) or Effect(rule.id, rule.reason)

    def unmet(requirements: Iterable[str]) -> Iterator[str]:
        for text in filterfalse(is_template, requirements):
            name = names.get(name_of(text))
            if name is None:
                yield text
            elif not admits(specifier_of(text), installed[name]):
                yield name + specifier_of(text)

    cap, add = tuple(unmet(effect.cap)), tuple(unmet(effect.add))
    changed = map(name_of, (*cap, *add, *effect.build, *effect.build_cap))
    return Diagnosis(
        rule.id,
        rule.reason,
        rule.source,
        sighting.evidence,
        tuple(sorted({*subjects, *changed, *(rule.matches if rule.exclusive else ())})),
        cap,
        add,
        effect.build,
        effect.build_cap,
        (*effect.system.apt, *effect.system.build_apt),
        rule.table.get("advice", ""),
        rule.table.get("profile", ""),
        tuple(filterfalse(is_template, effect.system.conda)),
        tuple(filterfalse(is_template, effect.system.build_conda)),
    )


def _sightings(text: str, rules: Iterable[Rule]) -> list[_Sighting]:
    """Return the rules whose signatures occur in `cleaned` text, in its order."""
    flat = _with_import_sources(flattened(text))
    found: list[tuple[int, _Sighting]] = []
    for rule in rules:
        context = listed(rule.table, "context")
        for signature in listed(rule.table, "errors"):
            match = _search(signature, flat)
            if match and (not context or any(_search(each, flat) for each in context)):
                version = match[1] if match.lastindex else ""
                found.append((match.start(), _Sighting(rule, signature, match[0], version)))
                break
    # Where two rules explain one error, the one that also knows its surroundings is right.
    narrowed = {each.signature for _, each in found if "context" in each.rule.table}
    return [
        each
        for _, each in sorted(found, key=lambda pair: pair[0])
        if "context" in each.rule.table or each.signature not in narrowed
    ]


def _with_import_sources(flat: str) -> str:
    """Add the module to `cannot import name`, which Python leaves out before 3.7."""

    def completed(error: re.Match[str]) -> str:
        modules = _IMPORT.findall(flat, max(error.start() - _IMPORT_REACH, 0), error.start())
        return f"{error[0]} from {modules[-1]}" if modules else error[0]

    return _SOURCELESS.sub(completed, flat)


def _search(signature: str, flat: str) -> re.Match[str] | None:
    parts = _WILDCARD.split(flattened(cleaned(signature)))
    return _pattern(tuple(parts)).search(flat) if all(p in flat for p in parts[::2]) else None


@cache
def _pattern(parts: tuple[str, ...]) -> re.Pattern[str]:
    """Compile a signature so that `numpy.bool` is not found in `numpy.bool8` or `numpy.bool.x`."""
    body = "".join(_WILDCARDS.get(part.strip(), re.escape(part)) for part in parts)
    start = r"(?<!\w)" if re.match(r"\w", parts[0]) else ""
    end = r"(?!\.?\w)" if re.search(r"\w$", parts[-1]) else ""
    return re.compile(start + body + end)
