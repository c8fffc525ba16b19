"""A change to a lock that a search tries, and that later locks keep if it helped."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

# cap: limit a package that is locked. add: lock one more. build: add to, or limit, the
# build environment of the sdist `package`. native, native-build: a conda spec, to run or to
# build with. replace, drop: overrule the source's requirement. variable: NAME=value.
# python, date: the option of that name was found, not given.
ChangeKind = Literal[
    "cap", "add", "build", "native", "native-build",
    "replace", "drop", "variable", "python", "date",
]  # fmt: skip


@dataclass(frozen=True)
class Change:
    """One change. A lock stores these fields under `remedies`."""

    kind: ChangeKind
    requirement: str
    reason: str = ""
    package: str = ""
    replaces: str = ""  # what the source said of the package; the change lapses when that changes
