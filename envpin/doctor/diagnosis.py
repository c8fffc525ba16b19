"""From the text of a failure to its known causes, with remedies that a program can apply."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse

from envpin.doctor.causes import Cause, cause_of, is_build_log
from envpin.doctor.frames import Traceback, read_traceback
from envpin.doctor.log_warnings import has_only_warnings, without_warnings
from envpin.doctor.owners import likely_distribution
from envpin.doctor.paste import cleaned
from envpin.doctor.signatures import Sighting, sightings
from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.rule import specifier_of
from envpin.knowledge.rules.templates import is_template
from envpin.model.names import name_of
from envpin.model.requirement import admits
from envpin.model.rule import Effect


@dataclass(frozen=True)
class Diagnosis:
    """Its requirements are PEP 508, and leave out any that `installed` already meets."""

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


@dataclass(frozen=True)
class Failure:
    diagnoses: tuple[Diagnosis, ...]  # in the order of the text
    traceback: Traceback
    warnings: tuple[Diagnosis, ...] = ()  # the rules that only a warning matched
    cause: Cause | None = None  # by the error's shape, whether or not a rule knows it
    in_build: bool = False


def diagnose(text: str, installed: Mapping[str, str], rules: RuleBook) -> Failure:
    """`installed` maps normalised names to versions, and may be partial or empty."""
    plain = cleaned(text)
    errors = "" if has_only_warnings(plain) else without_warnings(plain)
    traceback = read_traceback(errors)
    # A rule that says `tensorflow` means whichever build of it is there.
    names = {rules.project_of(name): name for name in installed} | {n: n for n in installed}

    def diagnoses(part: str) -> tuple[Diagnosis, ...]:
        found = sightings(part, rules.rules)
        return tuple(_diagnosis(each, installed, names, traceback) for each in found)

    faults = diagnoses(errors)
    known = {each.rule for each in faults}
    warned = (
        [each for each in diagnoses(plain) if each.rule not in known] if errors != plain else []
    )
    return Failure(faults, traceback, tuple(warned), cause_of(errors), is_build_log(errors))


def _diagnosis(
    sighting: Sighting, installed: Mapping[str, str], names: Mapping[str, str], traceback: Traceback
) -> Diagnosis:
    rule = sighting.rule
    here = [name for name in rule.matches if name in names]
    here = [name for name in here if rule.covers(name, installed[names[name]])]
    passed = {likely_distribution(module, installed) for module in traceback.modules}
    subjects = [names[name] for name in here] or [name for name in rule.matches if name in passed]
    version = sighting.version or next(filter(None, map(installed.get, subjects)), None)
    effect = rule.effect_for(version, None) or Effect(rule.id, rule.reason)

    def unmet(requirements: Iterable[str]) -> Iterator[str]:
        for text in filterfalse(is_template, requirements):
            name = names.get(name_of(text))
            if name is None:
                yield text
            elif not met(text, installed[name]):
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


def met(requirement: str, version: str) -> bool:
    return admits(specifier_of(requirement), version)
