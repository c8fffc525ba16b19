"""`envpin doctor`"""

from __future__ import annotations

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import click

from envpin.base.text import decode
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.doctor.environment import examine_environment
from envpin.doctor.report import Report
from envpin.doctor.text import examine_text
from envpin.index.client import Index
from envpin.knowledge.rules.loading import load_rules
from envpin.model.errors import InputError
from envpin.model.settings import Settings
from envpin.model.words import counted

MAX_TEXT_BYTES = 10_000_000


@click.command()
@click.argument("target", required=False)
@click.option(
    "--rule-file",
    "rule_files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Your own rules, besides the built-in ones (repeatable).",
)
@click.option("--search", is_flag=True, help="Ask the index which releases have a missing name.")
@with_settings
def command(
    target: str | None,
    rule_files: tuple[Path, ...],
    search: bool,
    settings: Settings,
    console: Console,
) -> None:
    """Diagnose an environment, a traceback or a package list.

    TARGET is the folder of a venv or a conda environment, or a text file (- for stdin).
    The default is the active environment, else ./.venv. Nothing is changed.
    """

    rules = load_rules(rule_files)
    if folder := _environment_folder(target):
        report = examine_environment(folder, rules, Path.cwd())
    elif search:
        text = _read_text(target or "-")
        with closing(Index(settings)) as index:
            report = examine_text(text, rules, Path.cwd(), index)
    else:
        report = examine_text(_read_text(target or "-"), rules, Path.cwd())
    if console.as_json:
        console.json(report.as_json())
    else:
        _show(report, console)
    if report.faulty:
        sys.exit(1)


def _environment_folder(target: str | None) -> Path | None:
    """Return the environment that TARGET names, or None if it is text."""
    if target is None:
        active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
        if not active and not Path(".venv").is_dir():
            raise InputError(
                "no environment is active, and there is no ./.venv",
                hint="give an environment's folder, a text file, or - for stdin",
            )
        return Path(active or ".venv")
    path = Path(target)
    if path.is_dir():
        return path
    if path.is_file() and path.name.startswith("python") and path.parent.name in ("bin", "Scripts"):
        return path.parent.parent
    return None


def _read_text(target: str) -> str:
    if target == "-":
        return _decoded(sys.stdin.buffer, "stdin")
    try:
        with open(target, "rb") as file:
            return _decoded(file, target)
    except OSError as error:
        hint = "give an environment's folder, a text file, or - for stdin"
        raise InputError(f"cannot be read: {error.strerror}", where=target, hint=hint) from None


def _decoded(stream: BinaryIO, name: str) -> str:
    raw = stream.read(MAX_TEXT_BYTES + 1)
    if len(raw) > MAX_TEXT_BYTES:
        message = f"the text is longer than {MAX_TEXT_BYTES:,} bytes"
        raise InputError(message, where=name, hint="give only the end of the log")
    text = decode(raw)
    if not text.strip():
        raise InputError("there is no text to diagnose", where=name)
    return text


def _show(report: Report, console: Console) -> None:
    """Print the report to stdout, since it is this command's answer."""
    for finding in report.findings:
        if finding.severity != "note" or finding.code == "undiagnosed" or not console.quiet:
            hints = [f"hint: {line}" for line in finding.hint.splitlines()]
            text = "\n  ".join([*finding.message.splitlines(), *hints])
            console.data(f"{finding.severity}: {text}")
    if report.commands:
        console.data("\nTo mend it, run in this order:")
        for line in report.commands:
            console.data(f"  {line}")
    if report.packages and not report.faulty:
        console.data(f"No fault found in {counted(len(report.packages), 'package')}.")
