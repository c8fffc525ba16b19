"""`envpin verify`"""

from __future__ import annotations

from functools import partial
from pathlib import Path

import click

from envpin.cli.arguments import BeforeCommand, lock_argument
from envpin.cli.common import COPY_OPTIONS, with_options, with_settings
from envpin.cli.console import Console
from envpin.cli.installing import with_choice, with_part
from envpin.commands.locate import open_lock
from envpin.environments.host import InstallChoice
from envpin.environments.stage import TestOptions
from envpin.environments.verify import verify
from envpin.freshness.warning import warn_if_stale
from envpin.lockfile.parts import Part, to_install
from envpin.model.errors import InputError
from envpin.model.settings import Settings


@click.command("verify", cls=BeforeCommand)
@lock_argument
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1)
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
    help="A script or notebook. Default: the lock's test, else importing what was asked for.",
)
@partial(with_options, COPY_OPTIONS)
@with_part
@with_choice
@with_settings
def command(
    lock: str,
    words: tuple[str, ...],
    via: str,
    smoke: Path | None,
    shared: tuple[Path, ...],
    in_place: bool,
    part: Part,
    choice: InstallChoice,
    settings: Settings,
    console: Console,
) -> None:
    """Build a throwaway environment and run the smoke test."""

    stored = open_lock(lock, settings)
    warn_if_stale(stored, settings)
    stored = to_install(stored, part)
    if via != "venv" and part.leaves_out:
        raise InputError(
            f"--via {via} builds the lock's own files, which hold every extra and group"
        )
    if via == "docker" and not stored.lock.has_first_python:
        hint = f"`envpin export --format dockerfile --python {stored.lock.python}` gives another"
        raise InputError("the lock's Dockerfile is for its first Python", hint=hint)
    test = TestOptions(Path.cwd(), words, smoke, shared=shared, in_place=in_place)
    is_whole = not part.leaves_out  # a part may lack what the recorded test needs
    verified = verify(stored, test, settings, via=via, choice=choice, uses_recorded=is_whole)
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
