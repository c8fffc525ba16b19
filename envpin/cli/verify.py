"""`envpin verify`"""

from __future__ import annotations

from pathlib import Path

import click

from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.commands.locate import open_lock
from envpin.environments.verify import verify
from envpin.model.settings import Settings


@click.command("verify")
@click.argument("lock")
@click.option(
    "--via",
    type=click.Choice(["venv", "conda", "docker"]),
    default="venv",
    show_default=True,
    help="What to build: a virtual environment, environment.yml or the Dockerfile.",
)
@click.option(
    "--smoke",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The test. Default: the lock's own, else importing the top-level requirements.",
)
@with_settings
def command(lock: str, via: str, smoke: Path | None, settings: Settings, console: Console) -> None:
    """Build a throwaway environment and run the smoke test."""

    stored = open_lock(lock, settings)
    verified = verify(stored, settings, via=via, smoke=smoke)
    console.findings(verified.findings)
    passed = f", and {verified.test} passed" if verified.test else ""
    console.say(f"{stored.lock.name} installs as locked via {via}{passed}")
    if console.as_json:
        console.json(
            {
                "python": stored.lock.python,
                "packages": verified.resolution.versions,
                "findings": [finding.as_json() for finding in verified.findings],
                "via": via,
            }
        )
