"""`envpin run`"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from pathlib import Path

import click

from envpin.cli.arguments import BeforeCommand, lock_argument
from envpin.cli.common import with_settings
from envpin.cli.console import Console
from envpin.cli.installing import with_choice, with_part
from envpin.commands.locate import open_lock
from envpin.environments.cached import cached_environment
from envpin.environments.cards import card_findings
from envpin.environments.host import InstallChoice, host_resolution
from envpin.environments.venv import no_such_command
from envpin.freshness.warning import warn_if_stale
from envpin.lockfile.parts import Part, to_install
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.settings import Settings


@click.command("run", cls=BeforeCommand)
@lock_argument
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@with_part
@with_choice
@with_settings
def command(
    lock: str,
    words: tuple[str, ...],
    part: Part,
    choice: InstallChoice,
    settings: Settings,
    console: Console,
) -> None:
    """Run a command in a cached environment of the lock.

    The command's exit status becomes envpin's.
    """
    stored = open_lock(lock, settings)
    warn_if_stale(stored, settings)
    stored = to_install(stored, part)
    venv = cached_environment(stored, settings, choice)
    resolution = host_resolution(stored.lock, choice)
    variables = venv.activated({**resolution.system.env, **os.environ})
    if not (program := venv.find_program(words[0], variables, Path.cwd())):
        raise no_such_command(words[0])
    if words[0] in ("pip", "pip3") and "pip" not in resolution.versions:
        raise InputError(
            "the lock holds no pip, and the one on PATH belongs to another Python",
            hint="to add a package, lock again with --with",
        )
    if not venv.has_program(program):
        from envpin.environments.witness import guarded, python_command

        *python, _ = python_command(program) or [program]
        if python and not venv.has_program(python[0]):
            message = f"{words[0]} is not from the lock, and runs on {python[0]}"
            hint = "to add its package, lock again with --with"
            console.notice(Finding("host-program", "warning", message, hint=hint))
        else:  # a shell or a wrapper may yet start one
            variables = guarded(venv, variables)
    for finding in card_findings(resolution):
        console.notice(finding)
    console.pause()
    if sys.platform == "win32":  # exec there returns to the shell before the command ends
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *words[1:]], env=variables))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program, [program, *words[1:]], variables)
