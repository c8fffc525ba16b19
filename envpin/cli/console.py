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
from envpin.cli.pulse import Pulse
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


def _placed(finding: Finding) -> str:
    """Return a finding's message with its place, which is named once."""
    where, message = finding.where, finding.message
    file = re.sub(r":\d+$", "", where)
    if where and finding.severity != "error" and (at := f" {message} ".find(f" {file} ")) >= 0:
        return message[:at] + where + message[at + len(file) :]
    is_plain = not where or (where == "." and finding.severity != "error")
    return message if is_plain else f"{where}: {message}"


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
        self._pulse: Pulse | None = None
        self._printed: set[object] = set()  # findings and hints

    def step(self, text: str) -> None:
        self._meter, self._stage = None, text
        if not self._animated:
            self._line(text)
        self.stage(text)

    def stage(self, text: str) -> None:
        if self._animated:
            if self._status is None:
                from rich.console import Console as RichConsole

                self._status = RichConsole(stderr=True).status("")
                self._status.start()
            self.tick("" if text == self._stage else text)
        elif not self.quiet:
            self._pulse = self._pulse or Pulse(lambda line: click.echo(_safe(line), err=True))
            self._pulse.begin(text)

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
            show = self.tick if self._animated else self._line
            show(line)

    def detail(self, text: str) -> None:
        if self.verbose:
            self._line(text, dim=True)

    def _line(self, text: str, *, dim: bool = False) -> None:
        """Print a line of progress."""
        if pulse := self._pulse:
            pulse.hear()
        if dim or not self.quiet:
            click.secho(_safe(text), err=True, dim=dim or None, reset=dim)

    def notice(self, finding: Finding) -> None:
        if finding not in self._noticed:
            self._noticed.append(finding)
            self.findings([finding])

    def pause(self) -> None:
        status, self._status = self._status, None
        pulse, self._pulse = self._pulse, None
        if status:
            status.stop()
        if pulse:
            pulse.stop()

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
        """Print findings, each only once. `-q` hides notes, but never a warning or an error."""
        self.pause()
        for finding in findings if self.verbose else _folded(findings):
            text = _placed(finding)
            if (finding.severity == "note" and self.quiet) or (
                finding.severity,
                text,
            ) in self._printed:
                continue
            label = click.style(f"{finding.severity}:", fg=_COLOURS[finding.severity], bold=True)
            # The error's hint is the last word, even if a warning has had it.
            is_new = finding.hint not in self._printed or finding.severity == "error"
            self._printed |= {(finding.severity, text), finding.hint}
            text += f"\nhint: {finding.hint}" if finding.hint and is_new else ""
            click.echo(f"{label} " + _safe(text).replace("\n", "\n  "), err=True)

    def failure(self, error: EnvpinError) -> None:
        message, hint, where = _safe(error.message), _safe(error.hint), _safe(error.where)
        findings = (*error.findings, Finding(error.code, "error", message, (), hint, where))
        self.findings(findings)
        if self.as_json and not self._has_reported:
            listed = [finding.as_json() for finding in findings]
            self.json({"python": None, "packages": {}, **error.report, "findings": listed})
