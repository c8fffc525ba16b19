"""The changes that an experiment makes to a lock."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from envpin.model.lock import Package, Remedy, Resolution

Kind = Literal["cap", "add", "build"]


@dataclass(frozen=True, order=True)
class Change:
    kind: Kind
    name: str
    specifier: str = ""
    package: str = ""  # the sdist whose build it changes
    likely_bad: str = field(default="", compare=False)  # the version that a bisection tries first

    def __str__(self) -> str:
        if self.kind == "build":
            return f"{self.requirement} to build {self.package}"
        return f"{self.requirement} added" if self.kind == "add" else self.requirement

    @property
    def requirement(self) -> str:
        return self.name + self.specifier

    @property
    def slot(self) -> tuple[str, str]:
        """A later change to the same slot replaces an earlier one."""
        return self.package, self.name

    def limited(self, specifier: str) -> Change:
        return replace(self, specifier=specifier)

    def remedy(self, reason: str) -> Remedy:
        return Remedy(self.kind, self.requirement, reason, self.package)

    def subject(self, resolution: Resolution) -> Package | None:
        """The release that `resolution` has in this change's slot."""
        if not self.package:
            return resolution.package(self.name)
        sdist = resolution.package(self.package)
        return next((p for p in sdist.build if p.name == self.name), None) if sdist else None


Changes = tuple[Change, ...]


def merged(changes: Iterable[Change], *more: Change) -> Changes:
    slots = {change.slot: change for change in changes}
    for change in more:
        was = slots.get(change.slot)
        slots[change.slot] = replace(change, kind="add") if was and was.kind == "add" else change
    return tuple(slots.values())


def without(changes: Changes, *dropped: Change) -> Changes:
    return tuple(change for change in changes if change not in dropped)


def differences(good: Resolution, bad: Resolution) -> Changes:
    """What would give `bad` the versions of `good`. Additions, seldom needed, come first."""
    theirs = bad.versions
    changes = (
        Change(
            "cap" if package.name in theirs else "add",
            package.name,
            f"=={package.version}",
            likely_bad=theirs.get(package.name, ""),
        )
        for package in good.packages
        if package.version != theirs.get(package.name) and not package.origin
    )
    return tuple(sorted(changes))
