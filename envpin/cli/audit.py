"""`envpin audit`"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from envpin.audit.report import Exposure, audit
from envpin.base.text import decode
from envpin.cli.arguments import lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.commands.locate import open_lock
from envpin.model.errors import SurroundingsError
from envpin.model.settings import Settings
from envpin.model.words import counted

_SHOWN = 5  # of one package's advisories; an old TensorFlow has hundreds


@click.command("audit")
@lock_argument
@click.option(
    "--advisories",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of OSV records. Default: ask the index's JSON API.",
)
@click.option(
    "--accept",
    metavar="ID",
    multiple=True,
    help="Pass a vulnerability or a package.",
)
@click.option(
    "--accept-from",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Likewise, with an id on each line, and `#` before a comment.",
)
@with_settings
def command(
    lock: str,
    advisories: Path | None,
    accept: tuple[str, ...],
    accept_from: Path | None,
    settings: Settings,
    console: Console,
) -> None:
    """List the known vulnerabilities of a lock's packages.

    Exits 1 if there are any, and otherwise 3 if a package has no data.
    """
    stored = open_lock(lock, settings)
    listed = re.sub("#.*", "", decode(accept_from.read_bytes())).split() if accept_from else []
    report = audit(stored, advisories, [*accept, *listed], settings)
    findings = report.findings
    if console.as_json:
        console.findings(findings)
        found = [
            {"package": release.name, "version": release.version, **each._asdict()}
            for release, advisories in report.exposures
            for each in advisories
        ]
        versions = stored.lock.resolution().versions
        console.report(stored.lock.python, versions, findings, vulnerabilities=found)
    else:
        for exposure, finding in zip(report.exposures, findings, strict=False):
            console.data("\n  ".join([finding.message, *_lines(exposure, console.verbose)]))
        console.findings(findings[len(report.exposures) :])
    audited = counted(report.audited, "release")
    if not report.exposures and report.unaudited:
        console.say(f"The audit is incomplete: it covers only {audited}")
        sys.exit(SurroundingsError.exit_status)
    if not report.exposures:
        console.say(f"No known vulnerability in {audited} of Python packages")
        return
    hints = dict.fromkeys(
        filter(None, (finding.hint for finding in findings[: len(report.exposures)]))
    )
    console.say("\n  hint: ".join([f"Vulnerable: {len(report.exposures)} of {audited}", *hints]))
    sys.exit(1)


def _lines(exposure: Exposure, is_verbose: bool) -> Iterator[str]:
    shown = exposure.advisories if is_verbose else exposure.advisories[:_SHOWN]
    for each in shown:
        name = min(each.names, key=lambda name: (not name.startswith("CVE-"), name))
        yield f"{name} ({f'fixed in {each.fixed}' if each.fixed else 'no fix'}): {each.summary}"
    if rest := len(exposure.advisories) - len(shown):
        yield f"and {rest} more (-v shows them)"
