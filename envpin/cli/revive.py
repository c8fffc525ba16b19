"""`envpin revive`"""

from __future__ import annotations

import shlex
import time
from pathlib import Path
from typing import Any

import click

from envpin.cli.arguments import BeforeCommand, source_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.lock import lock_options
from envpin.cli.searching import show_found, with_test
from envpin.environments.stage import TestOptions
from envpin.freshness.warning import note_as_current
from envpin.locking.report import Relocking
from envpin.model.lock import Options
from envpin.model.settings import Settings
from envpin.model.words import counted
from envpin.search import report
from envpin.search.drafts import Drafter
from envpin.search.ending import Found
from envpin.search.lab import Bounds
from envpin.search.revive import revive


@click.command("revive", cls=BeforeCommand)
@source_argument
@with_test
@lock_options
@with_settings
def command(
    source: str,
    test: TestOptions,
    bounds: Bounds,
    out: Path | None,
    upgrade: bool,
    upgrade_packages: tuple[str, ...],
    refresh: bool,
    reset: bool,
    forget: tuple[str, ...],
    strict: bool,
    settings: Settings,
    console: Console,
    **options: Any,
) -> None:
    """Lock a project, run a test, and change the lock until it passes.

    It may change the date, the Python and guessed imports, and add what is missing. It moves one
    of the source's own pins only as a last resort, and never a flag that you gave.
    """
    options["test"] = test.to_record
    given = Options(**{key: value for key, value in options.items() if value not in (None, ())})
    how = Relocking(upgrade, upgrade_packages, reset, refresh, forget)
    start = time.time()
    drafter = Drafter.of_source(source, given, out, how, settings)
    found = revive(drafter, test, bounds, settings, strict=strict)
    note_as_current(drafter.job.folder, drafter.job.spec, start, settings)
    show_found(found, console)
    _conclude(found, test, console)


def _conclude(found: Found, test: TestOptions, console: Console) -> None:
    trials = counted(found.trials, "trial")
    if any(each.code == "imports-only" for each in found.findings):
        console.say(f"The imports work, after {trials}. Nothing else was tested.")
    else:
        said = found.locked.findings if found.locked else ()
        is_changed = found.repairs or any(each.code == "dropped-place" for each in said)
        console.say(f"Revived in {trials}." if is_changed else "The test passes as it is.")
    for repair in found.repairs:
        console.say(f"  wrong:   {report.fault(repair)}\n  changed: {repair.change}")
    folder = str(found.best.stored.folder)
    words = ["verify", folder, *(["--smoke", str(test.script)] if test.script else [])]
    if test.words or (test.script and test.script.suffix == ".py"):
        words = ["run", folder, "--", *(test.words or ["python", str(test.script)])]
    console.say("To run it:")
    (console.say if console.as_json else console.data)(f"  {shlex.join(['envpin', *words])}")
