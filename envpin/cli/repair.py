"""`envpin repair`"""

from __future__ import annotations

import click

from envpin.cli.arguments import BeforeCommand, lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.searching import show_found, with_test
from envpin.commands.locate import open_lock
from envpin.environments.stage import TestOptions
from envpin.model.settings import Settings
from envpin.search.lab import Bounds
from envpin.search.repair import repair


@click.command("repair", cls=BeforeCommand)
@lock_argument
@with_test
@with_settings
def command(
    lock: str, test: TestOptions, bounds: Bounds, settings: Settings, console: Console
) -> None:
    """Find the release that broke a test, and lock again without it.

    The lock gets the fewest constraints that make the test pass, and they are printed as rules.
    """
    stored = open_lock(lock, settings)
    found = repair(stored, test, bounds, settings)
    show_found(found, console)
    if not found.locked:
        console.say(f"The test passes already, so {stored.folder} is unchanged")
        return
    how = "To share it, give this to --rule-file:" if found.rules else "Locking again sufficed."
    console.say(f"Repaired in {found.trials} trials. {how}")
    if found.rules and not console.as_json:
        console.data(found.rules.rstrip())
