"""`envpin pack`"""

import shlex
from pathlib import Path

import click

from envpin.cli.arguments import lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.installing import with_choice, with_part
from envpin.commands.locate import open_lock
from envpin.environments.host import InstallChoice
from envpin.freshness.warning import warn_if_stale
from envpin.lockfile.parts import Part, to_install
from envpin.model.settings import Settings


@click.command("pack")
@lock_argument
@click.option(
    "--out",
    metavar="FILE",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.",
)
@with_part
@with_choice
@with_settings
def command(
    lock: str, out: Path, part: Part, choice: InstallChoice, settings: Settings, console: Console
) -> None:
    """Put the Python, the packages and the project into one file.

    `sh FILE DIR` then gives DIR/bin/python, with no envpin, Python or network.
    """
    from envpin.export.pack import pack

    stored = open_lock(lock, settings)
    warn_if_stale(stored, settings)
    stored = to_install(stored, part)
    resolution, findings = pack(stored, out, settings, choice)
    console.findings(findings)
    size = f"{out.stat().st_size / 1e6:,.1f} MB, for {resolution.target.platform}"
    console.say(f"Wrote {out} ({size}). To unpack it: sh {shlex.quote(str(out))} DIR")
    console.report(stored.lock.python, resolution.versions, findings, file=str(out))
