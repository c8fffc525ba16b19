"""Finds a Python that fits a lock, on this machine or else on conda-forge."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.eviction import PYTHON_USERS
from envpin.base.paths import exclusive, remove_tree
from envpin.environments.layer import fetch_layer, install_layer
from envpin.environments.process import SCRIPTS, isolated_variables
from envpin.environments.supply import ChannelSupply, CondaFiles
from envpin.environments.venv import Venv
from envpin.model.errors import SurroundingsError
from envpin.model.lock import Package
from envpin.model.platforms import PLATFORMS
from envpin.model.settings import Settings
from envpin.model.target import Target

_COMPLETE = ".envpin-complete"
_PROBE_SECONDS = 30


@dataclass(frozen=True)
class Interpreter:
    path: str  # never a shim, nor the Python of a virtual environment
    version: str  # X.Y.Z
    machine: str
    stdlib: str
    flaw: str

    @property
    def minor(self) -> str:
        return self.version.rpartition(".")[0]

    def objection(self, target: Target, packages: Iterable[Package]) -> str:
        """Say why this interpreter cannot hold the packages, or return nothing if it can."""
        if target.python not in (self.minor, self.version):
            return f"it is Python {self.version}"
        if self.machine != PLATFORMS[target.platform].machine:
            return f"it is built for {self.machine}"
        for package in (member for p in packages for member in (p, *p.build)):
            with suppress(InvalidSpecifier):
                if self.version not in SpecifierSet(package.requires_python):
                    return f"{package.name} needs Python {package.requires_python}"
        return self.flaw


def dll_folders(python: Path) -> list[str]:
    """Return the folders that a conda Python on Windows needs on PATH to find its libraries."""
    home = python.parent
    with suppress(OSError, IndexError):  # a virtual environment names its base
        config = (home.parent / "pyvenv.cfg").read_text(encoding="utf-8")
        home = Path(re.findall(r"(?m)^home = (.*)", config)[0].strip())
    found = (home / "Library" / part for part in ("mingw-w64/bin", "usr/bin", "bin"))
    return [str(folder) for folder in found if os.name == "nt" and folder.is_dir()]


def with_dlls(variables: Mapping[str, str], python: Path) -> dict[str, str]:
    return {**variables, "PATH": os.pathsep.join([*dll_folders(python), variables.get("PATH", "")])}


def describe(executable: str | Path) -> Interpreter | None:
    """Ask a Python about itself. Return None if it does not run, as an unselected shim does not."""
    try:
        done = subprocess.run(
            [executable, "-E", "-s", "-B", SCRIPTS / "describe_python.py"],
            env=with_dlls(isolated_variables(), Path(executable)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
            check=True,
        )
        found = Interpreter(**json.loads(done.stdout.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError, TypeError):
        return None
    return found if os.path.isfile(found.path) else None


def find(target: Target, packages: Sequence[Package], settings: Settings) -> Interpreter:
    return on_this_machine(target, packages, settings) or from_conda_forge(
        target, packages, settings, ChannelSupply(settings)
    )


def on_this_machine(
    target: Target, packages: Sequence[Package], settings: Settings
) -> Interpreter | None:
    for candidate in _candidates(target):
        found = describe(candidate)
        objection = found.objection(target, packages) if found else "it does not run"
        if found and not objection:
            return found
        settings.progress.detail(f"passed over {candidate}: {objection}")
    return None


def from_conda_forge(
    target: Target, packages: Sequence[Package], settings: Settings, supply: CondaFiles
) -> Interpreter:
    prefix = _fetched(target, supply, settings)
    found = describe(_executable_in(prefix, target))
    objection = found.objection(target, packages) if found else "it does not run on this machine"
    if found is None or objection:
        raise SurroundingsError(
            f"Python {target.python} from conda-forge cannot be used: {objection}",
            where=str(prefix),
            hint=f"put a Python {target.python} on PATH, or delete that folder to fetch it again",
        )
    return found


def _fetched(target: Target, supply: CondaFiles, settings: Settings) -> Path:
    pythons = cache_folder(settings.cache_dir) / "pythons"
    prefix = FOR_COMMAND.add(pythons / f"{target.python}-{target.platform}")
    with exclusive(pythons):
        if not (prefix / _COMPLETE).exists():
            settings.progress.step(f"No Python {target.python} is here, so conda-forge's is taken")
            archives = fetch_layer(supply.python(target), supply, settings)
            remove_tree(prefix)
            install_layer(archives, Venv(prefix, target.minor), settings)
            (prefix / PYTHON_USERS).touch()
            (prefix / _COMPLETE).touch()
    return prefix


def _candidates(target: Target) -> Iterator[Path]:
    if target.minor == f"{sys.version_info.major}.{sys.version_info.minor}":
        yield Path(sys.executable)
    named = list(_on_path(f"python{target.minor}"))
    # A version manager's shim takes a fifth of a second, and mostly leads to one of the prefixes.
    shims = [path for path in named if path.parent.name == "shims"]
    yield from (path for path in named if path not in shims)
    for prefix in _prefixes(target.minor):
        if (executable := _executable_in(prefix, target)).is_file():
            yield executable
    yield from _registered(target.minor)
    yield from shims
    yield from _on_path("python")


def _registered(minor: str) -> Iterator[Path]:
    """Yield the Pythons that Windows' registry (PEP 514) and the `py` launcher know."""
    if sys.platform != "win32":
        return
    import winreg

    def subkeys(hive: int, path: str) -> list[str]:
        try:
            with winreg.OpenKey(hive, path) as key:
                count = winreg.QueryInfoKey(key)[0]
                return [f"{path}\\{winreg.EnumKey(key, at)}" for at in range(count)]
        except OSError:
            return []

    for hive in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
        for tag in (t for maker in subkeys(hive, "Software\\Python") for t in subkeys(hive, maker)):
            with suppress(OSError):
                yield Path(winreg.QueryValue(hive, f"{tag}\\InstallPath"), "python.exe")
    with suppress(OSError, subprocess.SubprocessError):
        command = ["py", "-0p"]
        listed = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_SECONDS)
        yield from map(
            Path, re.findall(rf"(?m){re.escape(minor)}\b.*?\s(\w:\\.*\.exe)", listed.stdout)
        )


def _on_path(name: str) -> Iterator[Path]:
    found = (shutil.which(name, path=folder) for folder in os.get_exec_path() if folder)
    return map(Path, dict.fromkeys(filter(None, found)))


def _executable_in(prefix: Path, target: Target) -> Path:
    return prefix / ("python.exe" if target.os == "windows" else f"bin/python{target.minor}")


def _prefixes(minor: str) -> Iterator[Path]:
    """Yield the folders where pyenv, uv and conda keep their Pythons."""
    home = Path(os.path.expanduser("~"))

    def folder(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default)

    yield from _newest_first(folder("PYENV_ROOT", home / ".pyenv") / "versions", f"{minor}.*")
    yield from _newest_first(home / ".pyenv/pyenv-win/versions", f"{minor}.*")
    data = folder("APPDATA" if os.name == "nt" else "XDG_DATA_HOME", home / ".local/share")
    uv = folder("UV_PYTHON_INSTALL_DIR", data / "uv/python")
    yield from _newest_first(uv, f"cpython-{minor}.*")
    with suppress(OSError, UnicodeError):
        listed = (home / ".conda/environments.txt").read_text().splitlines()
        yield from (Path(line) for line in listed if os.path.isabs(line))
    yield from sorted(folder("MAMBA_ROOT_PREFIX", home / "micromamba").glob("envs/*"))


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name), reverse=True)
