"""A claim says that a package, the Python or the date should be in some range, and why."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from envpin.model.finding import Finding
from envpin.model.requirement import Requirement, admits, parse
from envpin.model.target import Target

# The one order that settles every conflict, weakest first.
Strength = Literal["guess", "prose", "code", "declaration", "test", "user"]
STRENGTHS: tuple[Strength, ...] = get_args(Strength)

Kind = Literal[
    "requirement",  # the package must be locked; a pin or a cap dates the project
    "import",  # likewise, but only because nothing else provides a module
    "constraint",  # limits a package if it is locked, and dates the project as a pin does
    "hint",  # likewise, but it dates the project only if there is no commit
    "limit",  # limits a package if it is locked, and does not date the project
    "hold",  # a limit whose newest match is taken, and dates what the package depends on
    "era",  # the package is chosen as of `day`, whatever its dependants' eras are
    "conda",  # the package comes from conda-forge
    "python",
    "date",
]
Purpose = Literal["run", "test", "notebooks", "examples", "build"]


@dataclass(frozen=True)
class Claim:
    """One piece of evidence about a lock."""

    kind: Kind
    # A requirement such as `numpy<1.24`, or a conda spec. For the Python or the date, a specifier
    # such as `==3.7.*` or `>=2021-06-01`.
    allows: str
    strength: Strength
    reason: str  # who says so, as in `README.md` or `the code's use of numpy.float`
    package: str = ""  # normalised; empty for the Python and the date
    purpose: Purpose = "run"
    is_optional: bool = False  # it gives way, with a warning, where it leaves no solution
    where: str = field(default="", compare=False)  # `file:line`, which no lock stores
    note: Finding | None = field(default=None, compare=False)  # to tell the user if it stands
    day: str = ""  # for an era

    @classmethod
    def of_package(
        cls, kind: Kind, text: str, strength: Strength, reason: str, where: str = ""
    ) -> Claim:
        """Return a claim on a requirement. What is weaker than a declaration is optional."""
        is_optional = rank(strength) < rank("declaration")
        return cls(kind, text, strength, reason, parse(text).name, "run", is_optional, where)

    @classmethod
    def of_python(cls, python: str, strength: Strength, reason: str) -> Claim:
        """Return a claim on one X.Y or X.Y.Z."""
        return cls("python", f"=={python}{'.*' * (python.count('.') == 1)}", strength, reason)

    @property
    def named_python(self) -> str:
        """Return the X.Y or X.Y.Z of a claim that allows only one Python."""
        named = re.fullmatch(r"==(\d\.\d+(?:\.\d+)?)(?:\.\*)?", self.allows)
        return named[1] if named and self.kind == "python" else ""

    def allows_python(self, target: Target) -> bool:
        if named := self.named_python:
            return named in (target.minor, target.python)
        return admits(self.allows, target.full_python)

    @property
    def subject(self) -> str:
        """Return what the claim is about. No package's name has a capital letter."""
        return self.package or self.kind.capitalize()

    @property
    def requirement(self) -> Requirement:
        return parse(self.allows)

    @property
    def unpinned(self) -> Claim:
        return replace(self, allows=self.requirement.respecified(""))

    @property
    def brings_package(self) -> bool:
        return self.kind in ("requirement", "import")


Claims = tuple[Claim, ...]


def rank(strength: Strength) -> int:
    return STRENGTHS.index(strength)


def strongest_first(claims: Iterable[Claim]) -> list[Claim]:
    """Sort claims by strength. Of two that are equally strong, the earlier comes first."""
    return sorted(claims, key=lambda claim: -rank(claim.strength))
