"""`envpin sync`"""

from __future__ import annotations

from pathlib import Path

import click

from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.commands.locate import open_lock
from envpin.environments.host import system_findings
from envpin.environments.sync import sync
from envpin.model.settings import Settings


@click.command("sync")
@click.argument("lock")
@click.option(
    "--venv",
    metavar="DIR",
    required=True,
    type=click.Path(path_type=Path),
    help="The virtual environment to make or update.",
)
@click.option(
    "--from",
    "source_folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Install what `envpin download` saved there, with no network.",
)
@with_settings
def command(
    lock: str, venv: Path, source_folder: Path | None, settings: Settings, console: Console
) -> None:
    """Make a virtual environment hold exactly the lock.

    The Python is one found on this machine, or else one fetched from conda-forge.
    """

    stored = open_lock(lock, settings)
    synced = sync(stored, venv, settings, source_folder=source_folder)
    findings = system_findings(synced.resolution)
    console.findings(findings)
    changes = f"{len(synced.installed)} installed, {len(synced.removed)} removed"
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
