"""Runs other programs, apart from the host's Python, pip and uv configuration."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from envpin.model.settings import Progress

SCRIPTS = Path(__file__).parent / "scripts"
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


def call(
    command: Sequence[str | Path],
    progress: Progress,
    *,
    variables: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Outcome:
    """Run to the end, showing each line of output as progress."""
    words = list(map(str, command))
    progress.detail(f"$ {shlex.join(words)}")
    lines = []
    with subprocess.Popen(
        words,
        cwd=cwd,
        env=isolated_variables() if variables is None else variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                progress.tick(line.strip()[:60])
                progress.detail(line.rstrip())
        except BaseException:
            process.kill()
            raise
    return Outcome(process.returncode, "".join(lines))
