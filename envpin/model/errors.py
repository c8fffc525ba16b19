"""Failures a user can meet, one type for each exit status."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from envpin.model.finding import Finding

INTERRUPTED = 130  # the exit status after Ctrl-C


class EnvpinError(Exception):
    """Says what failed and why. `where` is `file` or `file:line`; `hint` can be pasted."""

    exit_status = 3
    code = "error"

    def __init__(
        self, message: str, *, hint: str = "", where: str = "", findings: Iterable[Finding] = ()
    ) -> None:
        super().__init__(f"{where}: {message}" if where else message)
        self.message = message
        self.hint = hint
        self.where = where
        self.findings = tuple(findings)
        self.report: dict[str, object] = {}  # what `--json` can still say


class Refusal(EnvpinError):
    """The answer is no: a failed smoke test, a wrong hash, a warning under `--strict`."""

    exit_status = 1
    code = "refused"


class NoSolution(Refusal):
    """No set of releases meets the requirements."""

    code = "no-solution"
    roots: frozenset[str] = frozenset()  # the user's requirements that take part
    is_blocked = False  # they cannot be met even one by one
    nearest: tuple[tuple[str, str], ...] = ()  # if so: a name, and the pin that the hint gives it


class InputError(EnvpinError):
    """Bad usage, or a file that cannot be understood."""

    exit_status = 2
    code = "bad-input"


class SurroundingsError(EnvpinError):
    """The network, the disk or a needed tool failed."""

    exit_status = 3
    code = "surroundings"
    http_status = 0  # of the answer that caused it, if one did


class Gone(SurroundingsError):
    """An address leads to no host, or to nothing that can be had: trying again will not help."""


class DeadPlace(SurroundingsError):
    """An index or a page of links that only the project names cannot be read."""

    code = "dead-place"
    place = ""


class HashMismatch(SurroundingsError):
    """A file's bytes are not the ones that the index or the lock promised."""

    code = "hash-mismatch"


class BadArchive(SurroundingsError):
    """The bytes are what the index promised, but they are no usable wheel or sdist."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a hint naming the closest choice, or an empty string."""
    from difflib import get_close_matches

    close = get_close_matches(word, sorted(choices), n=1)
    return f"did you mean `{close[0]}`?" if close else ""
