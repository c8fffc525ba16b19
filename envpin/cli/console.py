"""Data goes to stdout; messages and progress go to stderr."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING

import click

from envpin.base.secrets import concealed
from envpin.base.urls import without_any_credentials
from envpin.cli.meter import Meter
from envpin.model.errors import EnvpinError
from envpin.model.finding import Finding
from envpin.model.settings import Progress

if TYPE_CHECKING:
    from rich.status import Status

_COLOURS = {"note": "cyan", "warning": "yellow", "error": "red"}
_NOTES_OF_A_KIND = 3
_SECONDS_BETWEEN_LINES = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _safe(text: str) -> str:
    """Remove secrets, and control characters by which foreign text could steer the terminal."""
    return without_any_credentials(_CONTROL.sub("?", concealed(text)))


def _folded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Shorten each long run of notes of one kind, except the guesses made for imports."""
    for (severity, code), run in groupby(findings, lambda each: (each.severity, each.code)):
        alike = list(run)
        if severity != "note" or code == "import" or len(alike) <= 2 * _NOTES_OF_A_KIND:
            yield from alike
        else:
            yield from alike[:_NOTES_OF_A_KIND]
            rest = len(alike) - _NOTES_OF_A_KIND
            yield Finding(code, "note", f"{rest} more like these (-v shows them)")


class Console(Progress):
    def __init__(self, *, as_json: bool = False, quiet: bool = False, verbose: bool = False):
        self.as_json = as_json
        self.quiet = quiet
        self.verbose = verbose
        self._animated = sys.stderr.isatty() and not (verbose or quiet or os.environ.get("CI"))
        self._status: Status | None = None
        self._stage = ""
        self._meter: Meter | None = None
        self._has_reported = False
        self._noticed: list[Finding] = []

    def step(self, text: str) -> None:
        self._meter = None
        if not self._animated:
            self.say(text)
            return
        if self._status is None:
            from rich.console import Console as RichConsole

            self._status = RichConsole(stderr=True).status("")
            self._status.start()
        self._stage = text
        self.tick("")

    def tick(self, text: str) -> None:
        if status := self._status:
            from rich.text import Text

            status.update(Text.assemble(_safe(self._stage), (f"  {_safe(text)}", "dim")))

    def expect(self, files: int, size: int) -> None:
        self._meter = Meter(files, size, 0.1 if self._animated else _SECONDS_BETWEEN_LINES)

    def received(self, filename: str, count: int) -> None:
        if meter := self._meter:
            meter.receive(filename, count)
            self._show(meter)

    def finished(self, filename: str, size: int) -> None:
        if meter := self._meter:
            meter.finish(filename, size)
            self._show(meter)

    def _show(self, meter: Meter) -> None:
        if line := meter.line_if_due():
            show = self.tick if self._animated else self.say
            show(line)

    def detail(self, text: str) -> None:
        if self.verbose:
            click.secho(_safe(text), err=True, dim=True)

    def notice(self, finding: Finding) -> None:
        if finding not in self._noticed:
            self._noticed.append(finding)
            self.findings([finding])

    def pause(self) -> None:
        status, self._status = self._status, None
        if status:
            status.stop()

    def say(self, text: str) -> None:
        """Print a message for a person, unless `-q` was given."""
        self.pause()
        if not self.quiet:
            click.echo(_safe(text), err=True)

    def data(self, text: str) -> None:
        """Print a line of the command's answer."""
        self.pause()
        click.echo(_safe(text))

    def json(self, report: Mapping[str, object]) -> None:
        import json

        self.pause()
        if isinstance(listed := report.get("findings"), list):
            report = {**report, "findings": [*(each.as_json() for each in self._noticed), *listed]}
        self._has_reported = True  # even if this fails, since a part may have been written
        click.echo(json.dumps(report, indent=2, default=str))

    def report(
        self, python: str, packages: Mapping[str, str], findings: Iterable[Finding], **more: object
    ) -> None:
        """Print the keys that every command gives, and `more`, if `--json` was given."""
        if self.as_json:
            listed = [finding.as_json() for finding in findings]
            self.json({"python": python, "packages": packages, "findings": listed, **more})

    def findings(self, findings: Iterable[Finding]) -> None:
        """Print findings. `-q` hides notes, but never a warning or an error."""
        self.pause()
        for finding in findings if self.verbose else _folded(findings):
            if finding.severity == "note" and self.quiet:
                continue
            label = click.style(f"{finding.severity}:", fg=_COLOURS[finding.severity], bold=True)
            text = f"{finding.where}: {finding.message}" if finding.where else finding.message
            if finding.hint:
                text += f"\nhint: {finding.hint}"
            click.echo(f"{label} " + _safe(text).replace("\n", "\n  "), err=True)

    def failure(self, error: EnvpinError) -> None:
        message, hint, where = _safe(error.message), _safe(error.hint), _safe(error.where)
        findings = (*error.findings, Finding(error.code, "error", message, (), hint, where))
        self.findings(findings)
        if self.as_json and not self._has_reported:
            listed = [finding.as_json() for finding in findings]
            self.json({"python": None, "packages": {}, **error.report, "findings": listed})
