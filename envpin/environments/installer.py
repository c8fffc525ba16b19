"""Installs wheels that are already on disk and checked: with uv where it can, else with pip."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from envpin.base.cache_folder import cache_folder
from envpin.base.threads import in_batches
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

    _ahead: list[range] = field(default_factory=list)  # when wheels were being unpacked ahead

    @contextmanager
    def unpacking_ahead(self, minor: str) -> Iterator[Callable[[Path], None]]:
        """Gives a function to call with each fetched wheel, so that unpacking need not wait."""
        began = time.time_ns() - 5 * 10**7  # a file's dates are coarser than the clock

        def unpack(wheels: Sequence[Path]) -> None:
            self._unpacked.mkdir(parents=True, exist_ok=True)
            first = _now_on(self._unpacked)
            # To hash a wheel, uv unpacks it into its cache. What fails here, `install` meets again.
            options = ("--python", sys.executable, "--python-version", minor, "--generate-hashes")
            self._uv_on(wheels, "pip", "compile", "-qq", *options)
            self._ahead.append(range(first, _now_on(self._unpacked) + 1))

        def arrived(wheel: Path) -> None:
            if minor not in _UNKNOWN_TO_UV and wheel.stat().st_ctime_ns >= began:
                add(wheel)

        with in_batches(unpack) as add:
            yield arrived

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
        older = {
            path for path, written in found.items() if not self._is_new(path, written, started)
        }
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

    def _is_new(self, path: str, written: int, started: int) -> bool:
        """Whether uv has only just written the file, so that nobody can have edited it."""
        is_ahead = any(written in span for span in self._ahead)
        return written >= started or (is_ahead and os.stat(path).st_nlink == 2)

    def _uv_install(self, venv: Venv, wheels: Sequence[Path], *options: str) -> Outcome:
        options += ("--link-mode", "clone" if sys.platform == "darwin" else "hardlink")
        options += ("--no-installer-metadata",)
        return self._uv_on(wheels, "pip", "install", "--python", venv.python, *options, "-r")

    def _uv_on(self, wheels: Sequence[Path], *arguments: str | Path) -> Outcome:
        with TemporaryDirectory(prefix="envpin-") as scratch:
            Path(scratch, "wheels.txt").write_text("".join(f"{w.as_uri()}\n" for w in wheels))
            return self._uv(*arguments, "wheels.txt", "--no-index", "--no-deps", cwd=Path(scratch))

    def _uv(self, *arguments: str | Path, cwd: Path | None = None) -> Outcome:
        shared = ("--no-config", "--offline", "--no-progress", "--cache-dir", self._unpacked)
        return call([self.uv, *arguments, *shared], self.settings.progress, cwd=cwd)

    @property
    def _unpacked(self) -> Path:
        return cache_folder(self.settings.cache_dir) / "unpacked" / "wheels"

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
