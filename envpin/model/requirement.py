"""Requirements that are already known to be valid, split cheaply."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envpin.model.markers import holds
from envpin.model.names import normalise
from envpin.model.target import Target

_PARTS = re.compile(
    r"\s*([A-Za-z0-9][A-Za-z0-9._-]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*(\S+)\s*|([^;]*))(?:;(.*))?",
    re.DOTALL,
)
_NOISE = re.compile(r"[\s()]")


class Requirement(NamedTuple):
    name: str
    extras: tuple[str, ...] = ()
    specifier: str = ""  # clauses sorted, joined by commas
    marker: str = ""
    url: str = ""

    def __str__(self) -> str:
        """Return the requirement without its marker."""
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return f"{self.name}{extras}{self.specifier}"

    def respecified(self, specifier: str) -> str:
        """Return this requirement's text with another specifier, and with its marker."""
        return str(self._replace(specifier=specifier)) + (f"; {self.marker}" if self.marker else "")

    @property
    def clauses(self) -> list[str]:
        return self.specifier.split(",") if self.specifier else []

    @property
    def is_exact(self) -> bool:
        return any(c.startswith("==") and not c.endswith("*") for c in self.clauses)

    @property
    def is_capped(self) -> bool:
        return any(clause.startswith(("==", "<", "~=")) for clause in self.clauses)

    def applies(self, target: Target, extra: str = "") -> bool:
        if not self.marker:
            return True
        if not extra and "extra ==" in self.marker and " or " not in self.marker:
            return False
        return holds(self.marker, target, extra)


@cache
def parse(text: str) -> Requirement:
    match = _PARTS.fullmatch(text)
    if not match:
        raise ValueError(f"not a requirement: {text!r}")
    name, extras, url, specifier, marker = match.groups("")
    return Requirement(
        normalise(name),
        tuple(sorted({normalise(e.strip()) for e in extras.split(",") if e.strip()})),
        ",".join(sorted(filter(None, _NOISE.sub("", specifier).split(",")))),
        marker.strip(),
        url,
    )


@cache
def admits(specifier: str, version: str) -> bool:
    """Tell whether a specifier admits a version.

    Pre-releases count, and a version that is not PEP 440 is in no range.
    """
    return not specifier or SpecifierSet(specifier).contains(version, prereleases=True)
