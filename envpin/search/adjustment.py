"""How the lock of one experiment differs from the lock that the search began with."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from envpin.model.lock import Package, Remedy, Resolution

Kind = Literal[
    "cap", "add", "build", "replace", "drop", "native", "native-build", "python", "date", "variable"
]
_WORDING: dict[Kind, str] = {
    "cap": "{0}",
    "add": "{0} added",
    "build": "{0} to build {1}",
    "replace": "the pin moved to {0}",
    "drop": "{0} left out",
    "native": "{0} from conda-forge",
    "native-build": "{0} from conda-forge to build {1}",
    "python": "Python {0}",
    "date": "as of {0}",
    "variable": "{0}",
}


@dataclass(frozen=True, order=True)
class Adjustment:
    """A remedy on trial."""

    kind: Kind
    name: str  # of a package; or else the Python's version, the date, or NAME=value
    specifier: str = ""
    package: str = ""  # the sdist whose build it changes
    likely_bad: str = field(default="", compare=False)  # the version that a bisection tries first

    def __str__(self) -> str:
        return _WORDING[self.kind].format(self.requirement, self.package)

    @property
    def requirement(self) -> str:
        return self.name + self.specifier

    @property
    def chooses_release(self) -> bool:
        return self.kind in ("cap", "add", "build", "replace")

    @property
    def slot(self) -> tuple[str, ...]:
        """A later adjustment of the same slot replaces an earlier one."""
        if self.kind in ("python", "date"):
            return (self.kind,)
        is_distribution = self.chooses_release or self.kind == "drop"
        return ("distribution" if is_distribution else self.kind, self.package, self.name)

    def limited(self, specifier: str) -> Adjustment:
        return replace(self, specifier=specifier)

    def remedy(self, reason: str) -> Remedy:
        return Remedy(self.kind, self.requirement, reason, self.package)

    def subject(self, resolution: Resolution) -> Package | None:
        """The release that `resolution` has in this slot."""
        if not self.chooses_release:
            return None
        if not self.package:
            return resolution.package(self.name)
        sdist = resolution.package(self.package)
        return next((p for p in sdist.build if p.name == self.name), None) if sdist else None


Adjustments = tuple[Adjustment, ...]


def merged(adjustments: Iterable[Adjustment], *more: Adjustment) -> Adjustments:
    slots = {each.slot: each for each in adjustments}
    for new in more:
        was = slots.get(new.slot)
        # A new limit on what an earlier adjustment brought in must still bring it in.
        keeps_kind = was and was.kind in ("add", "replace") and new.chooses_release
        slots[new.slot] = replace(new, kind=was.kind) if was and keeps_kind else new
    return tuple(slots.values())


def without(adjustments: Adjustments, *dropped: Adjustment) -> Adjustments:
    return tuple(each for each in adjustments if each not in dropped)


def as_of(day: str, adjustments: Adjustments = ()) -> Adjustments:
    return merged(adjustments, Adjustment("date", day))


def undated(adjustments: Adjustments) -> Adjustments:
    return tuple(each for each in adjustments if each.kind != "date")


def differences(good: Resolution, bad: Resolution) -> Adjustments:
    """What would give `bad` the versions of `good`. Additions, seldom needed, come first."""
    theirs = bad.versions
    found = (
        Adjustment(
            "cap" if package.name in theirs else "add",
            package.name,
            f"=={package.version}",
            likely_bad=theirs.get(package.name, ""),
        )
        for package in good.packages
        if package.version != theirs.get(package.name) and not package.origin
    )
    return tuple(sorted(found))
