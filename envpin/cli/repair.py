"""`envpin repair`"""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.lock import as_json, show
from envpin.commands.locate import open_lock
from envpin.commands.search import report
from envpin.commands.search.repair import repair
from envpin.commands.search.trials import Bounds
from envpin.environments.host import host_resolution
from envpin.model.settings import Settings

_POSITIVE = click.FloatRange(0, 1e6, min_open=True)


@click.command("repair", context_settings={"show_default": True})
@click.argument("lock")
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1)
@click.option(
    "--smoke",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The script that fails. Default: the test that `verify` runs.",
)
@click.option("--max-trials", type=click.IntRange(1), default=60, help="Stop after so many.")
@click.option("--max-minutes", type=_POSITIVE, default=60, metavar="N", help="Stop after so long.")
@click.option(
    "--timeout", type=_POSITIVE, default=600, metavar="SECONDS", help="A longer test has failed."
)
@with_settings
def command(
    lock: str,
    words: tuple[str, ...],
    smoke: Path | None,
    max_trials: int,
    max_minutes: float,
    timeout: float,
    settings: Settings,
    console: Console,
) -> None:
    """Find the release that broke a test, and lock again without it.

    The lock gets the fewest constraints that make the test pass, and they are printed as rules.
    """

    stored = open_lock(lock, settings)
    with _stopping_cleanly():
        done = repair(stored, smoke, words, Bounds(max_trials, max_minutes, timeout), settings)
    if done.locked:
        show(done.locked, console)
        answer = as_json(done.locked)
        how = "To share it, give this to --rule-file:" if done.rules else "Locking again sufficed."
        console.say(f"Repaired in {done.trials} trials. {how}")
    else:
        console.say(f"The test passes already, so {stored.folder} is unchanged")
        versions = host_resolution(stored.lock).versions
        answer = {"python": stored.lock.python, "packages": versions}
        answer |= {"findings": [], "changed": False}
    if console.as_json:
        repairs = list(map(report.as_json, done.mends))
        console.json(answer | {"trials": done.trials, "repairs": repairs, "rules": done.rules})
    elif done.rules:
        console.data(done.rules.rstrip())


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """A cancelled job or a closed terminal acts as Ctrl-C; else the test would outlive us."""
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    stops = [each for each in stops if signal.getsignal(each) == signal.SIG_DFL]  # mind nohup
    for each in stops:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in stops:
            signal.signal(each, signal.SIG_DFL)
