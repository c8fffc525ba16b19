"""`envpin export`"""

import click

from envpin.cli.arguments import lock_argument, platforms
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.installing import with_part
from envpin.commands.locate import open_lock
from envpin.environments.host import narrowed
from envpin.export.formats import FORMATS, Export
from envpin.export.saving import destination, save
from envpin.lockfile.parts import Part, part_of
from envpin.model.settings import Settings


@click.command("export")
@lock_argument
@click.option("--format", "name", required=True, type=click.Choice(list(FORMATS)))
@click.option(
    "--platform", shell_complete=platforms, metavar="P", help="Only this platform, with no markers."
)
@click.option("--out", metavar="PATH", help="A file or folder to write. Default: standard output.")
@with_part
@with_settings
def command(
    lock: str,
    name: str,
    platform: str | None,
    out: str | None,
    part: Part,
    settings: Settings,
    console: Console,
) -> None:
    """Write the lock in another tool's format."""
    stored = open_lock(lock, settings)
    path = destination(out, FORMATS[name].filename, stored) if out and out != "-" else None
    job = Export(stored, narrowed(part_of(stored, part), platform), settings, path, part.leaves_out)
    text = FORMATS[name].emit(job)
    findings = [*job.findings, *(save(path, text, settings) if path else ())]
    console.findings(findings)
    if path:
        console.say(f"Wrote {path}")
    elif not console.as_json:
        click.echo(text.encode(), nl=False)
    console.report(job.lock.python, job.lock.resolution().versions, findings, text=text)
