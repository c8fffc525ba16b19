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
from envpin.environments.saved_image import write_saved_image
from envpin.lockfile.parts import Part, part_of
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings
from envpin.outputs.dockerfile import build_command
from envpin.outputs.image import linux_resolutions
from envpin.outputs.text import slug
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
    findings, hint = _image(stored._replace(lock=chosen), folder)
    console.findings(findings)
    if hint:
        console.say(f"To build an image from them: {hint}")
    files = [path.relative_to(folder).as_posix() for path in saved]
    console.report(chosen.python, chosen.resolution().versions, findings, files=files)


def _image(stored: StoredLock, folder: Path) -> tuple[list[Finding], str]:
    """Write the Dockerfile of a download, and return its findings and the command to build it."""
    if not linux_resolutions(stored.lock.for_python(None)):
        return [], ""
    home = folder / f"image-{slug(stored.lock.name)}"
    try:
        written = write_saved_image(stored, folder, home)
    except (InputError, SurroundingsError) as error:
        return [Finding("no-image", "note", f"no image can be built here: {error.message}")], ""
    return written.findings, build_command(written.lock, written.parts, home.as_posix())
