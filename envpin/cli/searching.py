"""What `repair`, `revive` and `upgrade` share: the options of their test, and their answer."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from envpin.cli.common import COPY_OPTIONS, with_options
from envpin.cli.console import Console
from envpin.cli.lock import as_json, show
from envpin.environments.stage import TestOptions
from envpin.search import report
from envpin.search.ending import Found
from envpin.search.lab import Bounds

_POSITIVE = click.FloatRange(0, 1e6, min_open=True)


def _number(flag: str, default: int | None, metavar: str, help: str) -> Callable[..., Any]:
    kind = click.IntRange(1) if flag == "--max-trials" else _POSITIVE
    return click.option(
        flag, type=kind, default=default, metavar=metavar, show_default=True, help=help
    )


_OPTIONS = (
    click.argument("words", metavar="[-- COMMAND...]", nargs=-1),
    click.option(
        "--smoke",
        metavar="FILE",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The script to test with. Default: the test that `verify` runs.",
    ),
    *COPY_OPTIONS,
    _number("--pass-after", None, "SECONDS", "A test that is still running by then has passed."),
    _number("--timeout", 600, "SECONDS", "Without --pass-after, a longer test has failed."),
    _number("--max-trials", 60, "N", "Stop after so many."),
    _number("--max-minutes", 60, "N", "Stop after so long."),
)


def with_test(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options of a search, and pass the function `test` and `bounds` in their place."""

    @functools.wraps(function)
    def wrapper(
        *,
        words: tuple[str, ...],
        smoke: Path | None,
        shared: tuple[Path, ...],
        in_place: bool,
        pass_after: float | None,
        timeout: float,
        max_trials: int,
        max_minutes: float,
        **arguments: Any,
    ) -> None:
        test = TestOptions(Path.cwd(), words, smoke, timeout, pass_after, shared, in_place)
        function(test=test, bounds=Bounds(max_trials, max_minutes), **arguments)

    return with_options(_OPTIONS, wrapper)


def show_found(found: Found, console: Console) -> None:
    """Print the lock and the findings, and with `--json` the whole answer."""
    if found.locked:
        locked = found.locked._replace(findings=(*found.locked.findings, *found.findings))
        show(found.locked, console, found.findings)
        answer = as_json(locked)
    else:
        console.findings(found.findings)
        answer = {
            "python": found.best.stored.lock.python,
            "packages": found.best.resolution.versions,
            "findings": [finding.as_json() for finding in found.findings],
            "changed": False,
        }
    if console.as_json:
        repairs = list(map(report.as_json, found.repairs))
        answer["written"] = list(found.written)
        console.json(answer | {"trials": found.trials, "repairs": repairs, "rules": found.rules})
