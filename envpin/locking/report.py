"""What `envpin lock` tells its caller. Plain values, so that a stamp can hold them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from envpin.model.finding import Finding


class Change(NamedTuple):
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
    changes: Sequence[Change]  # against the lock that was there, if any
    changed: bool  # whether any file was written
    summary: Sequence[str]  # how the lock was shaped, for people
