"""What `doctor` found."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from envpin.model.finding import Finding


@dataclass(frozen=True)
class Report:
    python: str | None
    packages: Mapping[str, str]
    findings: tuple[Finding, ...]
    commands: tuple[str, ...] = ()  # for a shell, in order

    @property
    def faulty(self) -> bool:
        return any(finding.severity != "note" for finding in self.findings)

    def as_json(self) -> dict[str, object]:
        return {
            "python": self.python,
            "packages": dict(self.packages),
            "findings": [finding.as_json() for finding in self.findings],
            "commands": list(self.commands),
        }


def command_line(words: Iterable[str], *, windows: bool = False) -> str:
    """Quote a command for a shell. cmd and PowerShell both understand double quotes."""
    if not windows:
        return shlex.join(words)
    return " ".join(f'"{word}"' if set(word) & set(" <>&|^,;()[") else word for word in words)
