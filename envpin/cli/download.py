"""`envpin download`"""

import shlex
from pathlib import Path

import click

from envpin.cli.arguments import lock_argument, platforms
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.installing import with_part
from envpin.commands.locate import find_lock, open_lock
from envpin.environments.download import download
from envpin.environments.host import narrowed
from envpin.lockfile.parts import Part, part_of
from envpin.model.settings import Settings
from envpin.sources.profile import builtin_names


@click.command("download")
@lock_argument
@click.argument(
    "folder", metavar="DIR", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option(
    "--platform",
    shell_complete=platforms,
    metavar="P",
    help="Only this platform's files. Default: all.",
)
@with_part
@with_settings
def command(
    lock: str,
    folder: Path | None,
    platform: str | None,
    part: Part,
    settings: Settings,
    console: Console,
) -> None:
    """Save every locked file, build requirements included.

    `envpin sync --from DIR` then installs them with no network.
    """

    if folder is None:
        if not lock or find_lock(lock) or lock in builtin_names():
            raise click.UsageError("Missing argument 'DIR'.")
        lock, folder = "", Path(lock)
    stored = open_lock(lock, settings)
    chosen = narrowed(part_of(stored, part), platform)
    saved = download(stored, chosen.resolutions, folder, settings)
    megabytes = sum(path.stat().st_size for path in saved if path.is_file()) / 1e6
    install = shlex.join(
        ["envpin", "sync", lock or str(stored.folder), "--venv", ".venv", "--from", str(folder)]
    )
    console.say(f"{folder} holds the lock's files ({megabytes:,.1f} MB). To install: {install}")
    files = [path.relative_to(folder).as_posix() for path in saved]
    console.report(chosen.python, chosen.resolution().versions, [], files=files)
