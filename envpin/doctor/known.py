"""What the rules say about a set of installed versions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, starmap

from envpin.checks.nightlies import stable_name
from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.rule import specifier_of
from envpin.model.finding import Finding
from envpin.model.names import name_of
from envpin.model.requirement import admits
from envpin.model.rule import Subject


@dataclass(frozen=True)
class KnownIssue:
    finding: Finding
    subject: str
    wanted: tuple[str, ...] = ()  # requirements that would mend it


def known_issues(
    subjects: Sequence[Subject], rules: RuleBook, *, complete: bool
) -> Iterator[KnownIssue]:
    """Yield the rules that the versions break. If `complete`, nothing else is installed."""
    versions = {subject.name: subject.version for subject in subjects}
    for subject in subjects:
        release = f"{subject.name} {subject.version}"
        for effect in rules.effects(subject):
            broken = _broken((*effect.cap, *effect.add), versions)
            absent = [text for text in effect.add if complete and name_of(text) not in versions]
            if wanted := (*broken, *absent):
                names = [name_of(text) for text in wanted]
                found = ", ".join(
                    f"{name} {versions[name]}" if name in versions else f"no {name}"
                    for name in names
                )
                message = f"{release} is installed with {found}. {effect.reason}"
                hint = f"it needs {' and '.join(wanted)}"
                packages = tuple(sorted({subject.name, *names}))
                finding = Finding("known-issue", "warning", message, packages, hint)
                yield KnownIssue(finding, subject.name, wanted)
            if effect.warning:
                message = f"{release}: {effect.reason}"
                finding = Finding("known-issue", "note", message, (subject.name,), effect.warning)
                yield KnownIssue(finding, subject.name)
        for specifier, effect in rules.avoided(subject.name, subject.target):
            if admits(specifier, subject.version):
                message = f"{release}: {effect.reason}"
                hint = f"install {' and '.join(effect.cap) or 'another release'}"
                finding = Finding("known-issue", "warning", message, (subject.name,), hint)
                yield KnownIssue(finding, subject.name, effect.cap)


def _broken(requirements: Iterable[str], versions: Mapping[str, str]) -> list[str]:
    return [
        text
        for text in requirements
        if name_of(text) in versions and not admits(specifier_of(text), versions[name_of(text)])
    ]


def rivalry(pair: Mapping[str, str], rules: RuleBook) -> str:
    """Return why two releases, given by name and version, are known to collide, if they are."""
    for nightly, stable in permutations(pair):
        if stable_name(nightly) == stable:
            return f"{nightly} is the nightly build of {stable}, and installs the same files."
    return next(
        (rule.reason for rule in rules.exclusive if all(starmap(rule.covers, pair.items()))), ""
    )
