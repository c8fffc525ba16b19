"""`envpin sync`"""

from __future__ import annotations

from pathlib import Path

import click

from envpin.base.trust import check_output
from envpin.cli.arguments import lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.installing import with_choice, with_part
from envpin.commands.locate import open_lock
from envpin.environments.cards import card_findings
from envpin.environments.host import InstallChoice, system_findings
from envpin.environments.interpreters import describe
from envpin.environments.sync import sync
from envpin.environments.venv import Venv
from envpin.freshness.warning import warn_if_stale
from envpin.lockfile.parts import Part, to_install
from envpin.model.lock import Lock
from envpin.model.settings import Settings


@click.command("sync")
@lock_argument
@click.option(
    "--venv",
    metavar="DIR",
    default=".venv",
    type=click.Path(path_type=Path),
    help="The virtual environment to make or update. Default: .venv.",
)
@with_part
@with_choice
@with_settings
def command(
    lock: str, venv: Path, part: Part, choice: InstallChoice, settings: Settings, console: Console
) -> None:
    """Make a virtual environment hold exactly the lock.

    The Python is the lock's own, or one found on this machine, or else conda-forge's.
    """

    stored = open_lock(lock, settings)
    warn_if_stale(stored, settings)
    stored = to_install(stored, part._replace(python=part.python or _present(stored.lock, venv)))
    check_output(venv)
    synced = sync(stored, venv, settings, choice)
    findings = [*synced.findings, *system_findings(synced.resolution)]
    findings += card_findings(synced.resolution)
    console.findings(findings)
    changes = f"{len(synced.installed)} installed, {len(synced.removed)} removed"
    if synced.removed:
        changes += f": {', '.join(synced.removed)}"
    python = venv / synced.python.relative_to(synced.venv.root)
    console.say(f"{venv} holds {stored.lock.name} ({changes}). Its Python is {python}")
    if console.as_json:
        console.json(
            {
                "python": stored.lock.python,
                "packages": synced.resolution.versions,
                "findings": [finding.as_json() for finding in findings],
                "interpreter": synced.python,
                "installed": synced.installed,
                "removed": synced.removed,
            }
        )


def _present(lock: Lock, root: Path) -> str | None:
    """Return the X.Y of the environment's Python, if that is one of the lock's several."""
    venv = Venv(root, "")
    interpreter = describe(venv.python) if len(lock.pythons) > 1 else None
    minors = {resolution.target.minor for resolution in lock.resolutions}
    return interpreter.minor if interpreter and interpreter.minor in minors else None
