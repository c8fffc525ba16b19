"""One requirement as an editor sees it, and how its range follows a new version."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from packaging.version import Version

from envpin.distributions.poetry import poetry_specifier
from envpin.model.requirement import admits, parse

_CLAUSE = re.compile(r"(?P<operator>[=<>!~^]*)(?P<gap> *)(?P<version>[\w*][\w.*+!-]*)")


class Line(NamedTuple):
    name: str  # normalised; `Python` for the project's range of Pythons
    written: str = ""  # its range, as the file spells it
    marker: str = ""
    hashes: tuple[str, ...] = ()  # sha256
    is_main: bool = False  # it is in the table that pip always installs
    extras: tuple[str, ...] = ()  # only for a line to add, as is the next
    comment: str = ""
    is_dropped: bool = False  # it becomes a comment, where the file has those for a requirement

    @property
    def specifier(self) -> str | None:
        """Return the range as a lock spells it, or None if it cannot be read."""
        specifier = poetry_specifier(self.written)
        return None if specifier is None else parse(f"x{specifier}").specifier

    @property
    def requirement(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return f"{self.name}{extras}{self.written}" + (f"; {self.marker}" if self.marker else "")


Rewrite = Callable[[Line], Line]


def moved(written: str, versions: Collection[str]) -> str:
    """Return a range in the same style that admits the versions. What admits them already stays."""
    ordered = sorted(map(Version, versions))

    def holds(text: str) -> bool:
        specifier = poetry_specifier(text)
        return specifier is not None and all(admits(specifier, str(each)) for each in ordered)

    if holds(written):
        return written
    if "|" in written:  # Poetry's choice gets one more
        return f"{written} || {moved(written.rpartition('|')[2].strip(), versions)}"
    between = f">={ordered[0].public},<={ordered[-1].public}"
    clauses = _CLAUSE.sub(lambda c: c[0] if holds(c[0]) else _clause(c, ordered), written)
    clauses = ",".join(filter(str.strip, clauses.split(","))).strip()
    return clauses if holds(clauses) else between


def _clause(clause: re.Match[str], ordered: list[Version]) -> str:
    operator, old = clause["operator"], clause["version"]
    version = ordered[-1] if operator.startswith("<") else ordered[0]
    precision = len(re.findall(r"(?:^|\.)\d+", old))
    head = [*version.release, *[0] * precision][: max(precision, 1)]
    if operator == "!=":
        return ""
    if operator == "<":
        # It ends the new series, as `<4` for `<2`, and `<4.0.0` for `<2.0.0`.
        ends = len(re.sub(r"(\.0)+$", "", old).split("."))
        head = [*head[:ends][:-1], head[:ends][-1] + 1, *[0] * (precision - ends)]
        new = ".".join(map(str, head))
    elif old.endswith(".*") or (operator in ("~=", "~") and not version.is_prerelease):
        new = ".".join(map(str, head)) + ".*" * old.endswith(".*")
    else:
        new = str(version) if "+" in old or operator == "===" else version.public
    return {">": ">=", "=": "=="}.get(operator, operator) + clause["gap"] + new


def capped(written: str, bound: str) -> str:
    """Return a range with `<bound` in place of any upper bound that it has."""
    *others, last = written.split("||")
    kept = [each for each in last.split(",") if each.strip() not in ("", "*")]
    kept = [each for each in kept if not each.strip().startswith("<")]
    return "||".join([*others, ",".join([*kept, f"<{bound}"])])
