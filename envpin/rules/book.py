"""A set of rules, indexed for the resolver's questions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from envpin.model.names import normalise
from envpin.model.rule import Effect, Subject, Substitute
from envpin.model.target import Target
from envpin.rules.rule import ANY, Rule


class RuleBook:
    """Implements `model.rule.Rules`. Read-only once built, so threads can share it."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(sorted(rules, key=lambda rule: rule.id))
        named: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            for name in [ANY] if ANY in rule.matches else rule.matches:
                named[name].append(rule)
        self._general = named.pop(ANY, [])
        self._named = dict(named)

    def effects(self, subject: Subject) -> tuple[Effect, ...]:
        rules = (*self._named.get(subject.name, ()), *self._general)
        return tuple(
            effect for rule in rules if rule.has_effects and (effect := rule.effect_on(subject))
        )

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
            (specifier, Effect(rule.id, rule.reason, rule.source))
            for rule, specifier in self._ranges(name, target, "avoid")
        )

    def _ranges(self, name: str, target: Target, *keys: str) -> Iterator[tuple[Rule, str]]:
        for rule in self._named.get(name, ()):
            if any(map(rule.table.get, keys)) and rule.fits(target):
                for specifier in rule.matches[name]:
                    yield rule, specifier
