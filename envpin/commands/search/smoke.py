"""The test that decides each trial, and how it is run."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from envpin.environments.host import host_resolution
from envpin.environments.process import Outcome, isolated_variables
from envpin.environments.venv import Venv
from envpin.model.errors import InputError
from envpin.model.lock import Lock

_KEPT_BYTES = 200_000  # of the end of a test's output
_NAMES_ITS_PYTHON = re.compile(rb"#! ?/\S*/python")


@dataclass(frozen=True)
class Smoke:
    words: tuple[str, ...]
    folder: Path | None = None  # None: the current one, where the user's data is

    def __str__(self) -> str:
        return shlex.join(self.words)

    def run(self, venv: Venv, system: Mapping[str, str], seconds: float) -> Outcome:
        """A test that outlasts `seconds` is killed, with all that it started, and has failed."""
        own_modules = {k: v for k, v in os.environ.items() if k == "PYTHONPATH" and not self.folder}
        variables = venv.activated({**system, **isolated_variables(), **own_modules})
        command = [_program(self.words[0], venv, variables["PATH"]), *self.words[1:]]
        # A file, since a pipe would stay open for as long as any stray child lived.
        with TemporaryFile() as output:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            try:
                status, last_words = process.wait(seconds), ""
            except subprocess.TimeoutExpired:
                status, last_words = 1, f"\nTimeoutError: the test ran for over {seconds:.0f} s\n"
            finally:
                _end(process)
            output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
            return Outcome(status, output.read().decode(errors="replace") + last_words)


def chosen_smoke(lock: Lock, script: Path | None, words: Sequence[str], scratch: Path) -> Smoke:
    """The user's command or script, else the test that `verify` would run."""
    if script and words:
        raise InputError("give the test as --smoke FILE or as a command after --, not both")
    if words:
        return Smoke(tuple(words))
    if script:
        return Smoke(("python", str(script.absolute())))
    modules = sorted({m for package in host_resolution(lock).packages for m in package.modules})
    code = lock.smoke or "".join(f"__import__({module!a})\n" for module in modules)
    if not code:
        raise InputError(
            "the lock has no smoke test, and names no module to import", hint="give --smoke FILE"
        )
    folder = scratch / "test"
    folder.mkdir()
    (folder / "envpin_smoke.py").write_text(code, encoding="utf-8")
    return Smoke(("python", "envpin_smoke.py"), folder)


def _program(word: str, venv: Venv, path: str) -> str:
    program = shutil.which(word, path=path)
    if program is None:
        raise InputError(
            f"`{word}` is not a command in the environment or on PATH",
            hint=f"to run a script: --smoke {shlex.quote(word)}" if word.endswith(".py") else "",
        )
    if not Path(program).is_relative_to(venv.root):
        with suppress(OSError), open(program, "rb") as file:
            if _NAMES_ITS_PYTHON.match(file.readline(300)):
                raise InputError(
                    f"`{word}` runs on another Python, so it would not test the lock",
                    hint="add its package to the lock with --with, or start it with `python`",
                )
    return program


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
