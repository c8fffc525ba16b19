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
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

from envpin.doctor.providers import provider_of_program
from envpin.environments.host import host_resolution, project_folder
from envpin.environments.process import Outcome, isolated_variables
from envpin.environments.smoke import as_script, default_test
from envpin.environments.venv import Venv
from envpin.model.errors import InputError
from envpin.model.lock import StoredLock

OVERTIME = "TimeoutError: the test ran for over"
_KEPT_BYTES = 200_000  # of the end of a test's output
_NAMES_ITS_PYTHON = re.compile(rb"#! ?/\S*/python")
_ENDS_IN_TRACEBACK = re.compile(r"^Traceback \(most .*\n(?: .*\n)+\w.*\s*\Z", re.MULTILINE)
_DEFAULT_SCRIPT = "envpin_smoke.py"


@dataclass(frozen=True)
class Smoke:
    words: tuple[str, ...]
    script: Path | None  # with neither, it is the test that `verify` would run
    timeout: float
    pass_after: float | None = None  # seconds after which a test that still runs has passed
    folder: Path | None = None  # None: the current one, where the user's data is
    writes_bytecode: bool = True

    @classmethod
    def chosen(
        cls, script: Path | None, words: Sequence[str], timeout: float, pass_after: float | None
    ) -> Smoke:
        if script and words:
            raise InputError("give the test as --smoke FILE or as a command after --, not both")
        return cls(tuple(words), script, timeout, pass_after)

    def __str__(self) -> str:
        return shlex.join(self.words)

    def ready(self, stored: StoredLock, scratch: Path) -> Smoke:
        """With its command, for which a script may be written in `scratch`."""
        if self.words:
            return self
        (folder := scratch / "test").mkdir(exist_ok=True)
        if self.script:
            return replace(self, words=("python", str(as_script(self.script, folder))))
        has_project = project_folder(stored) is not None
        code, _ = default_test(stored.lock, host_resolution(stored.lock), has_project=has_project)
        if not code:
            message = "the lock has no smoke test, and names no module to import"
            raise InputError(message, hint="give --smoke FILE")
        (folder / _DEFAULT_SCRIPT).write_text(code, encoding="utf-8")
        return replace(self, words=("python", _DEFAULT_SCRIPT), folder=folder)

    def run(self, venv: Venv, system: Mapping[str, str], seconds_left: float) -> Outcome:
        """When its time is up the test is killed, with all that it started."""
        variables = {**system, **isolated_variables()}
        if "PYTHONPATH" in os.environ and not self.folder:
            variables["PYTHONPATH"] = os.environ["PYTHONPATH"]
        if not self.writes_bytecode:
            variables["PYTHONDONTWRITEBYTECODE"] = "1"
        variables = venv.activated(variables)
        if not (program := _program(self.words[0], venv, variables["PATH"])):
            return Outcome(127, f"sh: {self.words[0]}: not found\n")

        seconds = min(self.pass_after or self.timeout, seconds_left)
        status, log = _run([program, *self.words[1:]], self.folder, variables, seconds)
        if status is not None:
            return Outcome(status, log)
        if seconds == self.pass_after:
            # A program whose worker died may wait for it for ever.
            return Outcome(int(bool(_ENDS_IN_TRACEBACK.search(log))), log)
        return Outcome(1, f"{log}\n{OVERTIME} {seconds:.0f} s\n")


def _run(
    command: Sequence[str], folder: Path | None, variables: Mapping[str, str], seconds: float
) -> tuple[int | None, str]:
    """The exit status, which is None if it was still running, and the output."""
    # A file, since a pipe would stay open for as long as any stray child lived.
    with TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end(process)
        output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
        return status, output.read().decode(errors="replace")


def _program(word: str, venv: Venv, path: str) -> str | None:
    """None for a well-known tool that the environment lacks: the search can add that."""
    program = shutil.which(word, path=path)
    if program and Path(program).is_relative_to(venv.root):
        return program
    if provider_of_program(word):
        return None
    if program is None:
        raise InputError(
            f"`{word}` is not a command in the environment or on PATH",
            hint=f"to run a script: --smoke {shlex.quote(word)}" if word.endswith(".py") else "",
        )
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
