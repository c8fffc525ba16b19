"""What curated rules say about a release, and how the resolver asks."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Protocol

from envpin.model.names import name_of
from envpin.model.system import System
from envpin.model.target import Target


@dataclass(frozen=True)
class Subject:
    """A release, as rules see it."""

    name: str
    version: str
    target: Target
    released: date | None = None
    dependencies: frozenset[str] = frozenset()  # the names that its metadata requires
    compiled: bool = False  # a platform-specific wheel, or an sdist with an extension
    from_source: bool = False


EffectKind = Literal[
    "cap", "add", "drop", "build", "build-cap", "system", "variable", "substitute", "warn"
]
_VERBS = {"build": "build with", "build-cap": "cap in its build", "variable": "set"}


@dataclass(frozen=True)
class RuleEffect:
    """One thing that a rule did, as a lock records it."""

    kind: EffectKind
    value: str = ""  # a requirement, a name, or NAME=value

    def __str__(self) -> str:
        return f"{_VERBS.get(self.kind, self.kind)} {self.value}".strip()


@dataclass(frozen=True)
class AppliedRule:
    """A rule that had an effect on a locked package."""

    rule: str
    package: str
    effects: tuple[RuleEffect, ...]
    reason: str

    def values(self, *kinds: EffectKind) -> list[str]:
        return [effect.value for effect in self.effects if effect.kind in kinds]


@dataclass(frozen=True)
class Effect:
    """What one rule does to one release. Requirements are PEP 508, with no markers."""

    rule: str
    reason: str
    source: str = ""
    cap: tuple[str, ...] = ()  # limits a package if it is in the lock, whoever requires it
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()  # names; dropping and adding together replace a dependency
    build: tuple[str, ...] = ()  # added to its build environment
    build_cap: tuple[str, ...] = ()  # limits a package if it is in the build environment
    system: System = field(default_factory=System)
    warning: str = ""  # advice to give as a `known-issue` warning when the release is locked

    def recorded(self, locked: Collection[str]) -> tuple[RuleEffect, ...]:
        """Return what a lock records of this, less the caps on packages that it lacks."""
        system = self.system
        values: dict[EffectKind, Collection[str]] = {
            "cap": [text for text in self.cap if name_of(text) in locked],
            "add": self.add,
            "drop": self.drop,
            "build": self.build,
            "build-cap": self.build_cap,
            "system": (*system.apt, *system.build_apt, *system.conda, *system.cuda),
            "variable": [f"{key}={value}" for key, value in system.env.items()],
            "warn": [""] if self.warning else [],
        }
        return tuple(RuleEffect(kind, value) for kind in values for value in values[kind])


@dataclass(frozen=True)
class Substitute:
    """On some target, releases of one distribution are taken from elsewhere."""

    rule: str
    reason: str
    specifier: str  # the versions concerned; empty for all
    name: str  # the distribution to lock instead, at the same version
    index: str = ""  # or the same name, from this index


class Rules(Protocol):
    """Called from several threads."""

    def effects(self, subject: Subject) -> tuple[Effect, ...]: ...

    def substitutes(self, name: str, target: Target) -> tuple[Substitute, ...]: ...

    def avoided(self, name: str, target: Target) -> tuple[tuple[str, Effect], ...]:
        """Return the specifiers of broken releases, which are a last resort, each with why."""
        ...
