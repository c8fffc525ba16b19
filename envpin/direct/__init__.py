"""Requirements that are on no index: git repositories, archives at a URL, and local files."""

from __future__ import annotations

from pathlib import Path

from envpin.model.release import DirectRelease
from envpin.model.settings import Settings
from envpin.model.spec import Origin


def read_direct(origin: Origin, settings: Settings) -> DirectRelease:
    """Pin an origin, unless it is pinned, and read it. SurroundingsError if it is out of reach."""
    from envpin.direct.release import read_release

    return read_release(origin, settings)


def materialise(origin: Origin, settings: Settings) -> Path:
    """The archive, or the folder before its subdirectory is applied, checked against the pin."""
    from envpin.direct.fetch import fetch

    return fetch(origin, settings)[1]


def folder_digest(path: Path) -> str:
    """A sha256 of a folder's source files, which building or importing it does not change."""
    from envpin.direct.digest import digest_folder

    return digest_folder(path)
