"""`envpin export`"""

from __future__ import annotations

import os
from pathlib import Path

import click

from envpin.base.paths import write_whole
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.commands.export.formats import FORMATS, export
from envpin.commands.locate import open_lock
from envpin.lockfile.store import LOCK_NAME
from envpin.model.errors import InputError
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings


@click.command("export")
@click.argument("lock")
@click.option("--format", "name", required=True, type=click.Choice(list(FORMATS)))
@click.option("--platform", metavar="P", help="Only this platform, with no markers.")
@click.option("--out", metavar="PATH", help="A file or folder to write. Default: standard output.")
@with_settings
def command(
    lock: str,
    name: str,
    platform: str | None,
    out: str | None,
    settings: Settings,
    console: Console,
) -> None:
    """Write the lock in another tool's format."""
    stored = open_lock(lock, settings)
    path = _destination(out, name, stored) if out and out != "-" else None
    exported = export(stored, name, settings, platform=platform, out=path)
    console.findings(exported.findings)
    if path:
        _write(path, exported.text.encode())
        console.say(f"Wrote {path}")
    if console.as_json:
        console.json(
            {
                "python": exported.lock.python,
                "packages": exported.lock.resolution().versions,
                "findings": [finding.as_json() for finding in exported.findings],
                "text": exported.text,
            }
        )
    elif not path:
        click.echo(exported.text.encode(), nl=False)


def _destination(out: str, name: str, stored: StoredLock) -> Path:
    path = Path(out)
    if path.is_dir() or out.endswith(("/", os.sep)):
        path /= FORMATS[name].filename
    own = {(stored.folder / file).resolve() for file in (LOCK_NAME, *stored.lock.rendered)}
    if path.resolve() in own:
        raise InputError("this is one of the lock's own files", where=out, hint="change --out")
    return path


def _write(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
    else:
        write_whole(path.resolve(), content)
