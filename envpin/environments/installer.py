"""Installs wheels that are already on disk and checked: with uv where it can, else with pip."""

from __future__ import annotations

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
from envpin.environments.seals import guard_shared, seal, seal_written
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

    @contextmanager
    def unpacking_ahead(self, minor: str) -> Iterator[Callable[[Path], None]]:
        """Gives a function to call with each fetched wheel, so that unpacking need not wait."""
        began = time.time_ns() - 5 * 10**7  # a file's dates are coarser than the clock

        def unpack(wheels: Sequence[Path]) -> None:
            self._unpacked.mkdir(parents=True, exist_ok=True)
            first, earlier = _now_on(self._unpacked), self._archives()
            # To hash a wheel, uv unpacks it into its cache. What fails here, `install` meets again.
            options = ("--python", sys.executable, "--python-version", minor, "--generate-hashes")
            self._uv_on(wheels, "pip", "compile", "-qq", *options)
            for archive in self._archives() - earlier:
                seal_written(archive, first)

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
        if outcome.status or not (spoilt := _edited(wheels, venv, started)):
            return outcome
        message = f"files of {', '.join(spoilt)} were edited in an environment"
        message += ", so they were unpacked anew"
        self.settings.progress.notice(Finding("edited-files", "note", message, (*spoilt,)))
        # uv keeps one copy of equal files, so an edit can outlive its package. Then all must go.
        for names in (list(spoilt), []):
            self._uv("cache", "clean", "--force", *names)
            outcome = self._uv_install(venv, list(spoilt.values()), "--reinstall")
            if outcome.status or not (spoilt := _edited(wheels, venv, started)):
                return outcome
        return Outcome(1, "error: the cache still holds edited files\n")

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

    def _archives(self) -> set[Path]:
        """A folder for each unpacked wheel. A file that this misses is only hashed later."""
        return set(self._unpacked.glob("archive-*/*"))

    def _pip(self, venv: Venv, arguments: Sequence[str | Path]) -> Outcome:
        pip = self.fetch_pip() or _bundled_pip(venv)
        if pip is None:
            return Outcome(1, "error: pip is needed, and neither the lock nor this Python has one")
        # pip runs straight from its wheel, so the environment holds nothing but the lock.
        command: list[str | Path] = [venv.python, pip / "pip", "install", "--no-index", "--no-deps"]
        command += ["--no-compile", "--no-cache-dir", *arguments]
        return call(command, self.settings.progress, cwd=venv.root)


def _edited(wheels: Sequence[Path], venv: Venv, started: int) -> dict[str, Path]:
    """Seals the environment's sound files, and gives the wheels of the others, by name."""
    doubtful = guard_shared(venv.site_packages, started)
    edited = edited_among(doubtful, venv) if doubtful else {}
    for path in doubtful - edited.keys():
        seal(path)
    named = {normalise(wheel.name.partition("-")[0]): wheel for wheel in wheels}
    return {name: named[name] for name in sorted(named.keys() & edited.values())}


def _now_on(folder: Path) -> int:
    """By the file system's own clock, which on a network is not this machine's."""
    folder.touch()
    return folder.stat().st_mtime_ns


def _bundled_pip(venv: Venv) -> Path | None:
    python = describe(venv.python)
    return next(Path(python.stdlib).glob("ensurepip/_bundled/pip-*.whl"), None) if python else None
