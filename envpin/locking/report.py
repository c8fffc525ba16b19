"""What `envpin lock` is told and tells. Plain values, so that a stamp can hold them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from envpin.model.finding import Finding


class Relocking(NamedTuple):
    """How much of an earlier lock to let go."""

    upgrade: bool = False
    upgrade_packages: tuple[str, ...] = ()
    reset: bool = False
    refresh: bool = False
    forget: tuple[str, ...] = ()  # packages whose recorded options are taken back

    @property
    def asks_index(self) -> bool:
        return self.refresh or self.upgrade or bool(self.upgrade_packages)


class Move(NamedTuple):
    name: str
    old: str | None  # None: added
    new: str | None  # None: removed
    platforms: tuple[str, ...] = ()  # empty: all of them


class LockReport(NamedTuple):
    folder: str
    python: str
    packages: Mapping[str, str]  # of the first platform
    platforms: Mapping[str, Mapping[str, str]]
    as_of: str
    findings: Sequence[Finding]
    changes: Sequence[Move]  # against the lock that was there, if any
    changed: bool  # whether any file was written
    summary: Sequence[str]  # how the lock was shaped, for people
    pythons: Mapping[str, Mapping[str, Mapping[str, str]]]  # `platforms`, for each Python
