"""A set of rules, indexed for the resolver's questions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from envpin.knowledge.rules.rule import ANY, Rule, specifier_of
from envpin.model.names import name_of, normalise
from envpin.model.rule import Effect, Subject, Substitute
from envpin.model.target import Target


class RuleBook:
    """Implements `model.rule.Rules`. Read-only once built, so threads can share it."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(sorted(rules, key=lambda rule: rule.id))
        self.exclusive = tuple(rule for rule in self.rules if rule.exclusive)
        self._projects: dict[str, str] = {}
        self._variants: dict[str, list[str]] = defaultdict(list)
        self._named: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            for name in [ANY] if ANY in rule.matches else rule.matches:
                self._named[name].append(rule)
                if project := normalise(rule.table.get("variant-of", "")):
                    self._projects[name] = project
                    self._variants[project].append(name)

    def project_of(self, name: str) -> str:
        """Return the project that a build belongs to, as `tensorflow` for `tensorflow-gpu`."""
        return self._projects.get(name, name)

    def effects(self, subject: Subject) -> tuple[Effect, ...]:
        """Return what the rules do to a release, less any rule that only repeats another.

        Those that name it come first.
        """
        found: list[Effect] = []
        for name in dict.fromkeys((subject.name, self.project_of(subject.name), ANY)):
            for rule in self._named.get(name, ()):
                effect = rule.effect_on(subject, name) if rule.has_effects else None
                if effect and not any(_does_the_same(effect, earlier) for earlier in found):
                    found.append(effect)
        return tuple(map(self._capping_variants, found))

    def _capping_variants(self, effect: Effect) -> Effect:
        more = [
            variant + specifier_of(text)
            for text in effect.cap
            for variant in self._variants.get(name_of(text), ())
        ]
        return replace(effect, cap=(*effect.cap, *more)) if more else effect

    def substitutes(self, name: str, target: Target) -> tuple[Substitute, ...]:
        return tuple(
            Substitute(
                rule.id,
                rule.reason,
                specifier,
                normalise(rule.table.get("substitute", name)),
                rule.table.get("index", ""),
            )
            for rule, specifier in self._ranges(name, target, "substitute", "index")
        )

    def avoided(self, name: str, target: Target) -> tuple[tuple[str, Effect], ...]:
        return tuple(
            (specifier, rule.effect_for(None, target) or Effect(rule.id, rule.reason, rule.source))
            for rule, specifier in self._ranges(name, target, "avoid")
        )

    def _ranges(self, name: str, target: Target, *keys: str) -> Iterator[tuple[Rule, str]]:
        for rule in self._named.get(name, ()):
            if any(map(rule.table.get, keys)) and rule.fits(target):
                for specifier in rule.matches[name]:
                    yield rule, specifier


def _does_the_same(one: Effect, other: Effect) -> bool:
    return one == replace(other, rule=one.rule, reason=one.reason, source=one.source)
