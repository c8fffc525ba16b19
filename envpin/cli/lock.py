"""`envpin lock`"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from envpin.cli.arguments import BeforeCommand, platforms, source_argument
from envpin.cli.common import Decorator, python_option, with_options, with_settings
from envpin.cli.console import Console
from envpin.commands.lock import lock_source
from envpin.locking.report import LockReport, Move, Relocking
from envpin.model.finding import Finding
from envpin.model.settings import Settings
from envpin.model.words import counted

# Notes that call for nothing. `export` gives those about environment.yml to whoever uses conda.
_FOR_CONDA = ("conda-no-deps", "conda-python", "conda-build", "conda-unhashed")
_BACKGROUND = {("note", code) for code in ("past-era", "python", "variants", *_FOR_CONDA)}
_OF_THIS_RUN = ("backup", "not-upgraded")


def _many(flag: str, name: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, name, metavar=metavar, multiple=True, help=help)


def _switch(name: str, help: str) -> Decorator:
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


_OPTIONS = (
    python_option("X.Y[,X.Y]", "One or several. Default: the source's, else that of its era."),
    click.option(
        "--platform",
        "platforms",
        metavar="PLATFORM",
        multiple=True,
        shell_complete=platforms,
        help="Such as linux-x86_64 or macos-arm64. Repeatable.",
    ),
    click.option("--as-of", metavar="auto|now|DATE", help="The date to prefer. Default: auto."),
    _many("--with", "add", "REQUIREMENT", "Add one, or replace the source's of that name."),
    _many("--override", "overrides", "REQUIREMENT", "Replace every bound on that package."),
    _many("--without", "without", "NAME", "Leave a package out, whoever asks for it."),
    click.option(
        "-r",
        "--requirement",
        "requirement_files",
        metavar="FILE",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False),
        help="One more dependency file, such as requirements-dev.txt.",
    ),
    _many("--extra", "extras", "NAME", "Include an extra of the project."),
    _many("--group", "groups", "NAME", "Include a dependency group of the project."),
    click.option(
        "--native",
        type=click.Choice(["auto", "always", "never"]),
        help="Lock compilers and libraries from conda-forge. Default: auto.",
    ),
    _many("--conda", "conda", "SPEC", "Add a conda-forge package, such as ffmpeg=4."),
    _many("--channel", "channels", "NAME", "One more conda channel, such as bioconda."),
    _switch("gpu", "Add the CUDA libraries that the framework needs."),
    _switch("rules", "Apply the built-in rules. Default: on."),
    _many("--rule-file", "rule_files", "FILE", "Apply your own rules too."),
    _switch("allow-build", "Run a build backend where reading its metadata leaves doubt."),
    click.option("--base-image", metavar="IMAGE", help="The Dockerfile's base."),
    _many("--extra-index-url", "extra_index_urls", "URL", "An index to ask before the main one."),
    _many("--find-links", "find_links", "PLACE", "A page or folder of wheels and sdists."),
    _many("--without-place", "without_places", "PLACE", "Drop an address that the source names."),
    _switch("merge-indexes", "Pool all indexes, instead of the first that has a name."),
    click.option("--dates-from", metavar="PLACE", help="An index or a file with release dates."),
    click.option("--upgrade", is_flag=True, help="Let go of every pin of the previous lock."),
    _many("--upgrade-package", "upgrade_packages", "NAME", "Move one to its newest release."),
    _many("--forget", "forget", "NAME", "Take back a recorded --with or the like."),
    click.option("--refresh", is_flag=True, help="Ask the index again, and keep what still fits."),
    click.option("--reset", is_flag=True, help="Forget the previous lock's options and pins."),
    click.option("--strict", is_flag=True, help="On any warning, fail and write nothing."),
    click.option("--out", type=click.Path(path_type=Path), help="Default: locks/<name>."),
)


def lock_options(function: Callable[..., None]) -> Callable[..., None]:
    return with_options(_OPTIONS, function)


@click.command("lock", cls=BeforeCommand)
@source_argument
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1)
@lock_options
@with_settings
def command(
    source: str,
    words: tuple[str, ...],
    out: Path | None,
    upgrade: bool,
    upgrade_packages: tuple[str, ...],
    refresh: bool,
    reset: bool,
    forget: tuple[str, ...],
    strict: bool,
    settings: Settings,
    console: Console,
    **options: Any,
) -> None:
    """Lock a profile, a dependency file, a project folder, an environment or a saved model.

    Writes envpin.lock, requirements.txt, environment.yml and a Dockerfile. With no SOURCE, it
    updates the only lock under locks/, or else locks the current folder.

    COMMAND is read, and not run: what it needs is locked, and it becomes the lock's test.
    """
    if words:
        from envpin.model.lock import RecordedTest

        options["test"] = RecordedTest(words, os.getcwd())
    report = lock_source(
        source,
        {key: value for key, value in options.items() if value not in (None, ())},
        settings,
        out=out,
        how=Relocking(upgrade, upgrade_packages, reset, refresh, forget),
        strict=strict,
    )
    show(report, console)
    if console.as_json:
        console.json(as_json(report))


def show(report: LockReport, console: Console, news: Sequence[Finding] = ()) -> None:
    """Print what was chosen and what is wrong. Of an unchanged lock, both were said before."""
    count, findings = counted(len(report.packages), "package"), report.findings
    if report.changed or console.verbose:
        said = (f for f in findings if console.verbose or (f.severity, f.code) not in _BACKGROUND)
        console.findings([*said, *news])
        opening = f"Locked {count} into {report.folder}"
        console.say(opening if report.changed else f"{report.folder} is unchanged: {count}")
        for line in (*report.summary, *map(_in_words, report.changes)):
            console.say(f"  {line}")
        return
    console.findings([*(f for f in findings if console.quiet or f.code in _OF_THIS_RUN), *news])
    if warnings := sum(f.severity != "note" and f.code not in _OF_THIS_RUN for f in findings):
        count += f", {counted(warnings, 'warning')} (see -v)"
    console.say(f"{report.folder} is unchanged: {count}")


def as_json(report: LockReport) -> dict[str, object]:
    return {
        "python": report.python,
        "packages": report.packages,
        "findings": [finding.as_json() for finding in report.findings],
        "folder": report.folder,
        "as_of": report.as_of,
        "platforms": report.platforms,
        "pythons": report.pythons,
        "changed": report.changed,
        "changes": [change._asdict() for change in report.changes],
    }


def _in_words(change: Move) -> str:
    where = f" on {', '.join(change.platforms)}" if change.platforms else ""
    if change.old and change.new:
        return f"moved {change.name} {change.old} -> {change.new}{where}"
    return f"{'added' if change.new else 'removed'} {change.name} {change.new or change.old}{where}"
