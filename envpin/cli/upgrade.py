"""`envpin upgrade`"""

from __future__ import annotations

import click

from envpin.cli.arguments import BeforeCommand, lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.searching import show_found, with_test
from envpin.commands.locate import open_lock
from envpin.environments.stage import TestOptions
from envpin.model.settings import Settings
from envpin.model.words import counted
from envpin.search.lab import Bounds
from envpin.search.trial import Trial
from envpin.search.upgrade import Upgrading, upgrade


@click.command("upgrade", cls=BeforeCommand)
@lock_argument
@click.option("--newest-python", is_flag=True, help="Move to the newest Python that passes, too.")
@click.option(
    "--upgrade-package", "only", metavar="NAME", multiple=True, help="Move only this package."
)
@click.option("--write", is_flag=True, help="Put the new versions into the dependency files.")
@with_test
@with_settings
def command(
    lock: str,
    newest_python: bool,
    only: tuple[str, ...],
    write: bool,
    test: TestOptions,
    bounds: Bounds,
    settings: Settings,
    console: Console,
) -> None:
    """Move a lock to the newest versions on which a test still passes.

    The source's own pins move too, but not those given with --with.
    With --write, its requirements files and pyproject.toml are edited to match.
    """
    stored = open_lock(lock, settings)
    found = upgrade(stored, test, bounds, settings, Upgrading(newest_python, only, write))
    show_found(found, console)
    trials = counted(found.trials, "trial")
    if found.best.digest != Trial(stored).digest:
        console.say(f"Upgraded in {trials}, and the test passes")
    else:
        unchanged = "" if found.locked else f", so {stored.folder} is unchanged"
        console.say(f"Nothing newer passed in {trials}{unchanged}")
    if write:
        console.say(f"Edited {', '.join(found.written) or 'no dependency file'}")
