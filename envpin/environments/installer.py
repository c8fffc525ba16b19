"""Installs wheels that are already on disk and checked: with uv where it can, else with pip."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from envpin.base.paths import TEMPORARY_PREFIX
from envpin.environments.interpreters import Interpreter
from envpin.environments.logs import excerpt
from envpin.environments.process import Outcome, call
from envpin.environments.removal import forget_location
from envpin.environments.venv import Venv
from envpin.model.errors import SurroundingsError
from envpin.model.settings import Progress

_UNKNOWN_TO_UV = ("2.7", "3.4", "3.5")


@dataclass(frozen=True)
class Installer:
    interpreter: Interpreter
    fetch_pip: Callable[[], Path | None]  # the lock's pip wheel; called only when it is needed
    progress: Progress

    def install(self, venv: Venv, wheels: Sequence[Path], *, malformed: bool = False) -> None:
        """pip also gets the wheels that uv finds too odd, which old releases often are."""
        if not wheels:
            return
        logs, pip_options = "", []
        if not (malformed or venv.minor in _UNKNOWN_TO_UV):
            outcome = self._uv(venv, wheels)
            if not outcome.status:
                return
            logs, pip_options = outcome.log, ["--ignore-installed"]
        outcome = self._pip(venv, [*pip_options, *wheels])
        if outcome.status:
            message = f"cannot install the wheels:\n{excerpt(logs + outcome.log)}"
            raise SurroundingsError(message, where=str(venv.root))
        for folder in venv.site_packages.glob("*.dist-info"):
            forget_location(folder)

    def _uv(self, venv: Venv, wheels: Sequence[Path]) -> Outcome:

        # uv links files from its cache. A shared one would carry an edit made in one
        # environment into every other, so it gets its own, on the same file system.
        scratch = venv.root / f"{TEMPORARY_PREFIX}uv"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        listing = scratch / "wheels.txt"
        listing.write_text("".join(f"{wheel.as_uri()}\n" for wheel in wheels))
        command: list[str | Path] = [find_uv_bin(), "pip", "install", "--python", venv.python]
        command += ["--no-config", "--no-index", "--no-deps", "--offline", "--no-progress"]
        command += ["--no-installer-metadata", "--cache-dir", "cache", "-r", listing.name]
        try:
            return call(command, self.progress, cwd=scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _pip(self, venv: Venv, arguments: Sequence[str | Path]) -> Outcome:
        bundled = Path(self.interpreter.stdlib).glob("ensurepip/_bundled/pip-*.whl")
        pip = self.fetch_pip() or next(bundled, None)
        if pip is None:
            return Outcome(1, "error: pip is needed, and neither the lock nor this Python has one")
        # pip runs straight from its wheel, so the environment holds nothing but the lock.
        command: list[str | Path] = [venv.python, pip / "pip", "install", "--no-index", "--no-deps"]
        command += ["--no-compile", "--no-cache-dir", *arguments]
        return call(command, self.progress, cwd=venv.root)
