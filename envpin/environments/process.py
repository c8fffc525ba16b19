"""Runs other programs, apart from the host's Python, pip and uv configuration."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envpin.model.settings import Progress, Settings

SCRIPTS = Path(__file__).parent / "scripts"
_KEPT_BYTES = 8_000_000  # of the end of a build's or a tool's output
_LINE_BYTES = 65_536
_HOST_SETTINGS = ("PIP_", "UV_", "PYTHON", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__", "ENVPIN_INDEX_")


class Outcome(NamedTuple):
    status: int
    log: str  # standard output and standard error, interleaved

    @property
    def ending(self) -> str:
        if self.status < 0:
            return f"killed by signal {-self.status}"
        return f"exit status {self.status}"


def isolated_variables() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_HOST_SETTINGS)}
    return kept | {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_INPUT": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",
    }


class Tail:
    """The end of a process's output, in bounded memory."""

    def __init__(self, limit: int) -> None:
        self._limit, self._kept = limit, bytearray()

    def read(self, process: subprocess.Popen[bytes], progress: Progress) -> None:
        """Read until the output is closed, and show each line as progress."""
        assert process.stdout
        with process.stdout as output:
            while line := output.readline(_LINE_BYTES):
                self._kept += line
                del self._kept[: -self._limit]
                text = line.decode(errors="replace").rstrip()
                progress.tick(text.lstrip()[:60])
                progress.detail(text)

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def start(
    command: Sequence[str | Path],
    progress: Progress,
    variables: Mapping[str, str],
    cwd: Path | None,
    *,
    own_session: bool = False,
) -> subprocess.Popen[bytes]:
    """Start a command with no input, and with its output and errors in one pipe."""
    words = list(map(str, command))
    progress.detail(f"$ {shlex.join(words)}")
    return subprocess.Popen(
        words,
        cwd=cwd,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=own_session,
    )


def call(
    command: Sequence[str | Path],
    progress: Progress,
    *,
    variables: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Outcome:
    """Run a command to its end, and return its status and the end of its output."""
    tail = Tail(_KEPT_BYTES)
    variables = isolated_variables() if variables is None else variables
    with start(command, progress, variables, cwd) as process:
        try:
            tail.read(process, progress)
        except BaseException:
            process.kill()
            raise
    return Outcome(process.returncode, tail.text)


def call_in_time(
    command: Sequence[str | Path], settings: Settings, variables: Mapping[str, str], cwd: Path
) -> Outcome:
    """As `call`, but end the command and all that it started when the run's time is up."""
    while (seconds := settings.seconds_left()) is not None:
        token = os.urandom(8).hex()
        process = start(command, settings.progress, {**variables, "ENVPIN_BUILD": token}, cwd)
        status, log = watch(process, settings.progress, seconds, f"ENVPIN_BUILD={token}")
        if status is not None:
            return Outcome(status, log)
    return call(command, settings.progress, variables=variables, cwd=cwd)


def watch(
    process: subprocess.Popen[bytes],
    progress: Progress,
    seconds: float | None,
    mark: str,
    kept_bytes: int = _KEPT_BYTES,
) -> tuple[int | None, str]:
    """Return the exit status, which is None if the process was still running, and its output.

    What it leaves running is killed. `mark` is a variable, as NAME=value, that only those have.
    """
    tail = Tail(kept_bytes)
    reader = threading.Thread(target=tail.read, args=(process, progress), daemon=True)
    try:
        reader.start()
        status = process.wait(seconds)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _kill_all(process, f"{mark}\0")
    reader.join(5)  # a daemon that could not be found may keep the pipe open
    return status, tail.text


def _kill_all(process: subprocess.Popen[bytes], mark: str) -> None:
    """Kill the process group, and on Linux those that left it but still have the variable."""
    if sys.platform == "win32":
        with suppress(OSError):
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        for other in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.fsencode(mark) in (other / "environ").read_bytes():
                    os.kill(int(other.name), signal.SIGKILL)
    process.kill()
    process.wait()
