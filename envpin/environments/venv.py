"""The layout of a virtual environment, and envpin's record of what it holds."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from envpin.base.paths import write_whole
from envpin.model.errors import InputError
from envpin.model.names import normalise

STATE_NAME = ".envpin-state.json"
INVENTORY_NAME = ".envpin-inventory"
_CONDA_ON_WINDOWS = (
    "",
    "Library/mingw-w64/bin",
    "Library/usr/bin",
    "Library/bin",
    "Scripts",
    "bin",
)


def no_such_command(name: str) -> InputError:
    hint = f"to run a script, give `python {name}`" if name.endswith(".py") else ""
    return InputError(f"`{name}` is not a command in the environment or on PATH", hint=hint)


@dataclass(frozen=True)
class State:
    """What an environment was made from. The digest is empty during a change, or after a crash."""

    digest: str = ""  # of the resolution that it holds
    packages: Mapping[str, str] = field(default_factory=dict)  # name: what it was made from
    format: int = 1
    is_adopted: bool = False  # someone else made it, so it may hold files of theirs
    layer: str = ""  # a digest of its conda packages
    variables: Mapping[str, str] = field(default_factory=dict)  # what those set
    builds: str = ""  # a digest of the sources that the project's own packages were built from


@dataclass(frozen=True)
class Venv:
    root: Path  # absolute
    minor: str

    @property
    def scripts(self) -> Path:
        return self.root / ("Scripts" if os.name == "nt" else "bin")

    @property
    def python(self) -> Path:
        if os.name == "nt":
            return (self.root if self.is_conda else self.scripts) / "python.exe"
        return self.scripts / "python"

    @property
    def is_conda(self) -> bool:
        return (self.root / "conda-meta").is_dir()

    @property
    def program_folders(self) -> list[str]:
        """The folders that belong on PATH. On Windows, conda's DLLs are found there too."""
        folders = _CONDA_ON_WINDOWS if os.name == "nt" and self.is_conda else [self.scripts.name]
        return [str(self.root / folder) for folder in folders]

    @property
    def site(self) -> str:
        """The path of site-packages from the root."""
        return "Lib\\site-packages" if os.name == "nt" else f"lib/python{self.minor}/site-packages"

    @property
    def site_packages(self) -> Path:
        return self.root / self.site

    @property
    def state_file(self) -> Path:
        return self.root / STATE_NAME

    def metadata_folders(self) -> dict[str, Path]:
        """Return the .dist-info folder of each installed wheel, by the distribution's name."""
        found = (record.parent for record in self.site_packages.glob("*.dist-info/RECORD"))
        return {normalise(folder.name.partition("-")[0]): folder for folder in found}

    def read_state(self) -> State:
        try:
            saved = json.loads(self.state_file.read_bytes())
            state = State(**{key: saved[key] for key in asdict(State()) if key in saved})
        except (OSError, ValueError, TypeError):
            return State()
        return state if state.format == 1 and isinstance(state.packages, dict) else State()

    def write_state(self, state: State) -> None:
        write_whole(self.state_file, json.dumps(asdict(state), indent=1).encode())

    def find_program(self, name: str, variables: Mapping[str, str], folder: Path) -> str | None:
        """Return the path of a command that is given in `folder`, under `activated` variables."""
        name = os.path.join(folder, name) if os.path.dirname(name) else name
        return shutil.which(name, path=variables["PATH"])

    def has_program(self, path: str) -> bool:
        return os.path.dirname(path) in self.program_folders

    def activated(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Return `variables` as they would be after activating the environment."""
        path = os.pathsep.join([*self.program_folders, variables.get("PATH", os.defpath)])
        kept = {name: value for name, value in variables.items() if name != "PYTHONHOME"}
        return {**self.read_state().variables, **kept} | {
            "PATH": path,
            "VIRTUAL_ENV": str(self.root),
        }
