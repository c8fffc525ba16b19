"""Tells which Pythons a command starts, through however many shells and wrappers.

The environment's own Python reports itself from a .pth file, which no flag or variable but -S
hides. Any other Python is caught by a `sitecustomize` module on PYTHONPATH. Since a command may
replace that variable, each Python tool on the host's PATH also gets a wrapper that restores it.
"""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from envpin.environments.process import SCRIPTS
from envpin.environments.venv import Venv

_GUARD = str(SCRIPTS / "guard")
_STARTS_PYTHON = re.compile(rb"#!(?: ?(/\S*/python\S*)|(?s:.*?)(?:python|pyenv))")
# The system's own utilities, such as lsb_release, isolate themselves and test nothing.
_SYSTEM_UTILITY = re.compile(rb"#! ?/usr/bin/python\S* -\w*[EI]")
_WRAPPER = '#!/bin/sh\nPYTHONPATH={guard}${{PYTHONPATH:+:$PYTHONPATH}} exec {command} "$@"\n'


def guarded(venv: Venv, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables under which any Python but the environment's says what it is."""
    path = os.pathsep.join(filter(None, [_GUARD, variables.get("PYTHONPATH")]))
    return {**variables, "PYTHONPATH": path, "ENVPIN_PREFIX": str(venv.root)}


@dataclass(frozen=True)
class Witness:
    folder: Path
    variables: Mapping[str, str]  # to run the command with

    @property
    def saw_own_python(self) -> bool:
        return (self.folder / "own").exists()

    @property
    def host_program(self) -> str:
        """The first program that was stopped for running on another Python, if any."""
        with suppress(OSError, ValueError), (self.folder / "host").open() as file:
            return str(json.loads(file.readline()))
        return ""


@contextmanager
def watching(venv: Venv, variables: Mapping[str, str]) -> Iterator[Witness]:
    """Watch the Pythons that start under `variables`, which have the environment activated."""
    hook = venv.site_packages / "envpin-witness.pth"
    with TemporaryDirectory(prefix="envpin-witness-", ignore_cleanup_errors=True) as scratch:
        own = venv.program_folders
        host = [each for each in variables["PATH"].split(os.pathsep) if each not in own]
        wrappers = Path(scratch, "bin")
        wrappers.mkdir()
        for name, command in _python_tools(*host).items():
            text = _WRAPPER.format(guard=shlex.quote(_GUARD), command=shlex.join(command))
            (wrappers / name).write_bytes(os.fsencode(text))
            (wrappers / name).chmod(0o755)
        more = {"PATH": os.pathsep.join([*own, str(wrappers), *host]), "ENVPIN_WITNESS": scratch}
        hook.write_text(f"import io; io.open({os.path.join(scratch, 'own')!a}, 'ab').close()\n")
        try:
            yield Witness(Path(scratch), guarded(venv, variables) | more)
        finally:
            hook.unlink(missing_ok=True)


@functools.cache
def _python_tools(*folders: str) -> dict[str, list[str]]:
    """Return the commands of these PATH folders that may start a Python, and how to run each."""
    found: dict[str, str] = {}
    for folder in filter(os.path.isabs, folders) if os.name != "nt" else ():
        with suppress(OSError):
            for entry in os.scandir(folder):
                if entry.name not in found and entry.is_file() and os.access(entry, os.X_OK):
                    found[entry.name] = entry.path
    commands = {name: python_command(path) for name, path in found.items()}
    return {name: command for name, command in commands.items() if command}


def python_command(path: str) -> list[str]:
    """Return how to run a program that may start a Python, or nothing for any other program.

    A script that names its Python gets it as the first word. That drops flags such as pipx's -E,
    which would hide the guard.
    """
    if os.path.basename(path).startswith("python"):
        return [path]
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        head = file.read(512)
        if (match := _STARTS_PYTHON.match(head)) and not _SYSTEM_UTILITY.match(head):
            return [os.fsdecode(match[1]), path] if match[1] else [path]
    return []
