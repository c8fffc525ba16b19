"""`envpin check`"""

import sys

import click

from envpin.cli.arguments import lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.commands.check import check_lock
from envpin.model.settings import Settings


@click.command("check")
@lock_argument
@with_settings
def command(lock: str, settings: Settings, console: Console) -> None:
    """Is a lock current, untouched and installable?

    Exits 1 if its source changed, a rendered file was edited, or the index deleted, yanked or
    changed a locked file. With --offline, the index is not asked.
    """
    report = check_lock(lock, settings)
    console.findings(report.findings)
    if report.ok:
        is_compared = all(finding.code != "captured" for finding in report.findings)
        state = "current and untouched" if is_compared else "untouched"
        rest = "; the index was not asked" if settings.offline else ", and every file is listed"
        console.say(f"{report.folder} is {state}{rest}")
    console.report(report.python, report.packages, report.findings)
    sys.exit(0 if report.ok else 1)
