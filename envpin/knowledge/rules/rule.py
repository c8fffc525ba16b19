"""One rule: which releases it matches, and what it does to them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from envpin.knowledge.rules.templates import fill
from envpin.model.markers import holds
from envpin.model.names import name_of, normalise
from envpin.model.requirement import admits
from envpin.model.rule import Effect, Subject
from envpin.model.system import System
from envpin.model.target import Target

ANY = "*"
REQUIREMENT_KEYS = ("cap", "add", "build", "build-cap")
SYSTEM_KEYS = ("apt", "build-apt", "conda", "cuda", "build-conda")
EFFECT_KEYS = frozenset({*REQUIREMENT_KEYS, *SYSTEM_KEYS, "drop", "env", "warning"})

Table = Mapping[str, Any]
_SPECIFIER = re.compile(r"[<>=!~].*")


def listed(table: Table, key: str) -> tuple[str, ...]:
    """Return a value as a list, since a list of one may be written as a bare string."""
    value = table.get(key, ())
    return (value,) if isinstance(value, str) else tuple(value)


def specifier_of(requirement: str) -> str:
    found = _SPECIFIER.search(requirement)
    return found[0] if found else ""


def _fits(table: Table, target: Target) -> bool:
    return (
        table.get("gpu", target.gpu) == target.gpu
        and ("platforms" not in table or target.platform in listed(table, "platforms"))
        and ("marker" not in table or holds(table["marker"], target))
    )


class Rule:
    """A view of a table that meets the schema. Nothing is parsed until it is needed."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.id: str = table["id"]
        self.reason: str = table["reason"]
        self.source: str = table.get("source", "")
        self.exclusive: bool = table.get("exclusive", False)

    @cached_property
    def matches(self) -> dict[str, list[str]]:
        """Return each name (or `*`) with its specifiers, any of which will do."""
        found: dict[str, list[str]] = {}
        for text in listed(self.table, "match"):
            found.setdefault(name_of(text) or ANY, []).append(specifier_of(text))
        return found

    @cached_property
    def _depends_on(self) -> frozenset[str]:
        return frozenset(map(normalise, listed(self.table, "depends-on")))

    @cached_property
    def _excepted(self) -> frozenset[str]:
        return frozenset(map(normalise, listed(self.table, "except")))

    @property
    def has_effects(self) -> bool:
        """Tell whether the rule changes a lock.

        The `cap` of a rule that avoids releases is only for `doctor`.
        """
        table = self.table
        return not table.get("avoid") and ("rows" in table or not EFFECT_KEYS.isdisjoint(table))

    def fits(self, target: Target) -> bool:
        return _fits(self.table, target)

    def _selects(self, subject: Subject, name: str) -> bool:
        """Tell whether the rule's conditions hold.

        It runs for every candidate, so the cheapest come first.
        """
        table, released = self.table, str(subject.released or "")
        if (
            (self._depends_on and self._depends_on.isdisjoint(subject.dependencies))
            or table.get("from-source", subject.from_source) != subject.from_source
            or table.get("compiled", subject.compiled) != subject.compiled
            or subject.name in self._excepted
        ):
            return False
        if "released-before" in table and not "" < released < str(table["released-before"]):
            return False
        if "released-since" in table and released < str(table["released-since"]):
            return False
        return self.covers(name, subject.version) and self.fits(subject.target)

    def covers(self, name: str, version: str) -> bool:
        return any(admits(specifier, version) for specifier in self.matches.get(name, ()))

    def effect_on(self, subject: Subject, name: str) -> Effect | None:
        """Return the rule's effect on a release, or None. `name` is the `match` to try."""
        if not self._selects(subject, name):
            return None
        effect = self.effect_for(subject.version, subject.target)
        if effect and (needs := effect.system.needs_of(subject.name)):
            return replace(effect, system=replace(effect.system, needs=needs))
        return effect

    def effect_for(self, version: str | None, target: Target | None) -> Effect | None:
        """Return the rule's own effects, overlaid with those of the first row that fits.

        With no version, rows are passed over and templates are left unfilled.
        """
        table = self.table
        for row in table.get("rows", ()):
            in_range = version is not None and admits(row.get("versions", ""), version)
            if in_range and (target is None or _fits(row, target)):
                table = {**table, **row}
                break
        if EFFECT_KEYS.isdisjoint(table):
            return None

        def filled(key: str) -> tuple[str, ...]:
            return tuple(fill(text, version) if version else text for text in listed(table, key))

        apt, build_apt, conda, cuda, build_conda = map(filled, SYSTEM_KEYS)
        return Effect(
            self.id,
            self.reason,
            self.source,
            cap=filled("cap"),
            add=filled("add"),
            drop=tuple(map(normalise, listed(table, "drop"))),
            build=filled("build"),
            build_cap=filled("build-cap"),
            system=System(apt, build_apt, conda, cuda, table.get("env", {}), build_conda),
            warning="".join(filled("warning")),
        )
