"""The layout of a virtual environment, and envpin's record of what it holds."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from envpin.base.paths import write_whole

STATE_NAME = ".envpin-state.json"


@dataclass(frozen=True)
class State:
    """Empty while the environment is being changed, so that an interrupted one is made anew."""

    digest: str = ""  # of the resolution that it holds
    packages: Mapping[str, str] = field(default_factory=dict)  # name: what it was made from
    format: int = 1


@dataclass(frozen=True)
class Venv:
    root: Path  # absolute
    minor: str

    @property
    def scripts(self) -> Path:
        return self.root / ("Scripts" if os.name == "nt" else "bin")

    @property
    def python(self) -> Path:
        return self.scripts / ("python.exe" if os.name == "nt" else "python")

    @property
    def site_packages(self) -> Path:
        library = "Lib" if os.name == "nt" else f"lib/python{self.minor}"
        return self.root / library / "site-packages"

    @property
    def state_file(self) -> Path:
        return self.root / STATE_NAME

    def read_state(self) -> State:
        try:
            state = State(**json.loads(self.state_file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return State()
        return state if state.format == 1 and isinstance(state.packages, dict) else State()

    def write_state(self, state: State) -> None:
        write_whole(self.state_file, json.dumps(asdict(state), indent=1).encode())

    def activated(self, variables: Mapping[str, str]) -> dict[str, str]:
        """`variables`, as they would be after activating the environment."""
        path = os.pathsep.join([str(self.scripts), variables.get("PATH", os.defpath)])
        kept = {name: value for name, value in variables.items() if name != "PYTHONHOME"}
        return kept | {"PATH": path, "VIRTUAL_ENV": str(self.root)}
