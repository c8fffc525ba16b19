"""Something worth telling the user."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["note", "warning", "error"]
_RANK = {"error": 0, "warning": 1, "note": 2}


@dataclass(frozen=True)
class Finding:
    """A note, a warning or an error, for the user."""

    code: str
    severity: Severity
    message: str
    packages: tuple[str, ...] = ()
    hint: str = ""
    # `file:line`. Shown but never stored: a lock does not depend on the order of input lines.
    where: str = ""

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "packages": list(self.packages)}


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Sort findings, the gravest first, and drop repeats."""
    return tuple(
        sorted(
            set(findings),
            key=lambda f: (_RANK[f.severity], f.code, f.packages, f.message, f.hint, f.where),
        )
    )
