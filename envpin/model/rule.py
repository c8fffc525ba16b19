"""What curated rules say about a release, and how the resolver asks."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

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
        """Specifiers of broken releases, which are locked only as a last resort, with why."""
        ...
