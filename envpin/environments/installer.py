"""Installs wheels that are already on disk and checked: with uv where it can, else with pip."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from envpin.base.cache_folder import cache_folder
from envpin.environments.interpreters import describe
from envpin.environments.logs import excerpt
from envpin.environments.process import Outcome, call
from envpin.environments.removal import edited_among, forget_location
from envpin.environments.seals import seal, unsealed
from envpin.environments.venv import Venv
from envpin.model.errors import SurroundingsError
from envpin.model.finding import Finding
from envpin.model.names import normalise
from envpin.model.settings import Settings

_UNKNOWN_TO_UV = ("2.7", "3.4", "3.5")


@dataclass(frozen=True)
class Installer:
    fetch_pip: Callable[[], Path | None]  # the lock's pip wheel; called only when it is needed
    settings: Settings
    uv: str = field(default_factory=find_uv_bin)  # found here: it is not safe on several threads

    def install(self, venv: Venv, wheels: Sequence[Path], *, malformed: bool = False) -> None:
        """pip also gets the wheels that uv finds too odd, which old releases often are."""
        if not wheels:
            return
        logs, pip_options = "", []
        if not (malformed or venv.minor in _UNKNOWN_TO_UV):
            outcome = self._link(venv, wheels)
            if not outcome.status:
                return
            logs, pip_options = outcome.log, ["--force-reinstall"]
        outcome = self._pip(venv, [*pip_options, *wheels])
        if outcome.status:
            message = f"cannot install the wheels:\n{excerpt(logs + outcome.log)}"
            raise SurroundingsError(message, where=str(venv.root))
        for folder in venv.site_packages.glob("*.dist-info"):
            forget_location(folder)

    def _link(self, venv: Venv, wheels: Sequence[Path]) -> Outcome:
        """uv unpacks a wheel once and links its files, so an edit elsewhere may show here."""
        venv.site_packages.mkdir(parents=True, exist_ok=True)
        started = _now_on(venv.root)
        outcome = self._uv_install(venv, wheels)
        found = {} if outcome.status else dict(unsealed(venv.site_packages))
        older = {path for path, written in found.items() if written < started}
        edited = edited_among(older, venv) if older else {}
        for path in found.keys() - edited.keys():
            seal(path)
        names = set(edited.values())
        if spoilt := [w for w in wheels if normalise(w.name.partition("-")[0]) in names]:
            listed = ", ".join(sorted(names))
            message = f"files of {listed} were edited in an environment, so they were unpacked anew"
            self.settings.progress.notice(Finding("edited-files", "note", message, (*names,)))
            self._uv("cache", "clean", "--force", *names)
            outcome = self._uv_install(venv, spoilt, "--reinstall")
            for path in dict(unsealed(venv.site_packages)).keys() - (found.keys() - edited.keys()):
                seal(path)
        return outcome

    def _uv_install(self, venv: Venv, wheels: Sequence[Path], *options: str) -> Outcome:
        options += ("--no-index", "--no-deps", "--no-installer-metadata", "-r", "wheels.txt")
        options += ("--link-mode", "clone" if sys.platform == "darwin" else "hardlink")
        with TemporaryDirectory(prefix="envpin-") as scratch:
            Path(scratch, "wheels.txt").write_text("".join(f"{w.as_uri()}\n" for w in wheels))
            return self._uv("pip", "install", "--python", venv.python, *options, cwd=Path(scratch))

    def _uv(self, *arguments: str | Path, cwd: Path | None = None) -> Outcome:
        unpacked = cache_folder(self.settings.cache_dir) / "unpacked" / "wheels"
        shared = ("--no-config", "--offline", "--no-progress", "--cache-dir", unpacked)
        return call([self.uv, *arguments, *shared], self.settings.progress, cwd=cwd)

    def _pip(self, venv: Venv, arguments: Sequence[str | Path]) -> Outcome:
        pip = self.fetch_pip() or _bundled_pip(venv)
        if pip is None:
            return Outcome(1, "error: pip is needed, and neither the lock nor this Python has one")
        # pip runs straight from its wheel, so the environment holds nothing but the lock.
        command: list[str | Path] = [venv.python, pip / "pip", "install", "--no-index", "--no-deps"]
        command += ["--no-compile", "--no-cache-dir", *arguments]
        return call(command, self.settings.progress, cwd=venv.root)


def _now_on(folder: Path) -> int:
    """By the file system's own clock, which on a network is not this machine's."""
    folder.touch()
    return folder.stat().st_mtime_ns


def _bundled_pip(venv: Venv) -> Path | None:
    python = describe(venv.python)
    return next(Path(python.stdlib).glob("ensurepip/_bundled/pip-*.whl"), None) if python else None
