"""`envpin download`"""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.commands.locate import open_lock
from envpin.environments.download import download
from envpin.environments.host import narrowed
from envpin.model.settings import Settings


@click.command("download")
@click.argument("lock")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--platform", metavar="P", help="Only this platform's files. Default: all.")
@with_settings
def command(
    lock: str, folder: Path, platform: str | None, settings: Settings, console: Console
) -> None:
    """Save every locked file, build requirements included.

    `envpin sync --from DIR` then installs them with no network.
    """

    stored = open_lock(lock, settings)
    chosen = narrowed(stored.lock, platform)
    saved = download(stored, chosen.resolutions, folder, settings)
    megabytes = sum(path.stat().st_size for path in saved if path.is_file()) / 1e6
    install = shlex.join(["envpin", "sync", lock, "--venv", ".venv", "--from", str(folder)])
    console.say(f"{folder} holds the lock's files ({megabytes:,.1f} MB). To install: {install}")
    if console.as_json:
        console.json(
            {
                "python": stored.lock.python,
                "packages": chosen.resolution().versions,
                "findings": [],
                "files": [path.relative_to(folder).as_posix() for path in saved],
            }
        )
