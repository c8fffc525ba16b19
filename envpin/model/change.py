"""A change to a lock that a search tries, and that later locks keep if it helped."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from envpin.model.requirement import parse

ChangeKind = Literal[
    "cap",  # limit a package that is locked
    "add",  # lock one more
    "build",  # add to, or limit, the build environment of the sdist `package`
    "native",  # a conda spec, to run with
    "native-build",  # a conda spec, to build `package` with
    "replace",  # overrule the source's requirement
    "drop",  # leave out a package, even if the source requires it
    "variable",  # NAME=value
    "python",  # the option of this name was found, and not given
    "date",  # likewise
]
_WORDING: dict[ChangeKind, str] = {
    "add": "{0} added",
    "build": "{0} to build {1}",
    "replace": "the pin moved to {0}",
    "drop": "{0} left out",
    "native": "{0} from conda-forge",
    "native-build": "{0} from conda-forge to build {1}",
    "python": "Python {0}",
    "date": "as of {0}",
}


@dataclass(frozen=True)
class Change:
    """One change. A lock stores all its fields but the last, under `remedies`."""

    kind: ChangeKind
    requirement: str  # or else the conda spec, the variable, the Python or the date
    reason: str = ""
    package: str = ""
    replaces: str = ""  # what the source said of the package; the change lapses when that changes
    likely_bad: str = field(default="", compare=False)  # the version that a bisection tries first

    def __str__(self) -> str:
        return _WORDING.get(self.kind, "{0}").format(self.requirement, self.package)

    @property
    def chooses_release(self) -> bool:
        return self.kind in ("cap", "add", "build", "replace")

    @property
    def overrules(self) -> bool:
        return self.kind in ("replace", "drop")

    @property
    def name(self) -> str:
        return parse(self.requirement).name if self.chooses_release else self.requirement

    @property
    def specifier(self) -> str:
        return parse(self.requirement).specifier if self.chooses_release else ""

    @property
    def slot(self) -> tuple[str, ...]:
        """What it changes. On trial, a later change of the same slot replaces an earlier one."""
        if self.kind in ("python", "date"):
            return (self.kind,)
        is_distribution = self.chooses_release or self.kind == "drop"
        return ("distribution" if is_distribution else self.kind, self.package, self.name)

    def limited(self, specifier: str, likely_bad: str = "") -> Change:
        """Return the same change with another range of releases."""
        return replace(self, requirement=self.name + specifier, likely_bad=likely_bad)


Changes = tuple[Change, ...]


def merged(changes: Changes, *more: Change) -> Changes:
    """Return the changes with `more`, each of which replaces any that has its slot."""
    slots = {each.slot: each for each in changes}
    for new in more:
        was = slots.get(new.slot)
        # A new limit on what an earlier change brought in must still bring it in.
        keeps_kind = was and was.kind in ("add", "replace") and new.chooses_release
        slots[new.slot] = replace(new, kind=was.kind) if was and keeps_kind else new
    return tuple(slots.values())


def without(changes: Changes, *dropped: Change) -> Changes:
    return tuple(each for each in changes if each not in dropped)
