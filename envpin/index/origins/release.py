"""Reads the name, version, requirements and files of a fetched origin."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from envpin.base.urls import without_credentials
from envpin.distributions.archive import ArchiveTree
from envpin.distributions.files import FolderTree, SourceTree
from envpin.distributions.shipped import shipped_files
from envpin.distributions.tree import read_release
from envpin.distributions.wheels import read_local_wheel
from envpin.index.origins.fetch import fetch
from envpin.model.errors import Gone
from envpin.model.names import VALID_NAME
from envpin.model.places import Origin
from envpin.model.release import DirectRelease, Metadata
from envpin.model.settings import Settings

UNKNOWN_VERSION = "0"


class _Part:
    """Some of a tree's files, below one of its folders."""

    def __init__(self, tree: SourceTree, paths: Collection[str], folder: str) -> None:
        self._tree = tree
        self._prefix = f"{folder}/" if folder else ""
        self.paths = {
            path.removeprefix(self._prefix) for path in paths if path.startswith(self._prefix)
        }

    def read(self, path: str) -> bytes | None:
        return self._tree.read(self._prefix + path) if path in self.paths else None


def read_direct(origin: Origin, settings: Settings) -> DirectRelease:
    """Pin an origin, unless it is pinned, and read it. SurroundingsError if it is out of reach."""
    pinned, path = fetch(origin, settings)
    label = without_credentials(origin.location) if "http" in origin.location[:4] else _base(origin)
    if path.is_file() and path.suffix == ".whl":
        metadata, contents = read_local_wheel(path)
    else:
        tree = _tree(path, origin.subdirectory)
        if not {"setup.py", "pyproject.toml"} & set(tree.paths):
            raise Gone(
                f"{label} cannot be installed: it has no setup.py or pyproject.toml",
                hint="if the project is further down, add #subdirectory=FOLDER",
            )
        metadata, contents = read_release(tree)
        metadata = _with_version(metadata)
    if not VALID_NAME.fullmatch(metadata.name):
        metadata = replace(metadata, name="")
    if path.is_dir():
        return DirectRelease(pinned, metadata, contents)
    return DirectRelease(pinned, metadata, contents, path.name, path.stat().st_size)


def _base(origin: Origin) -> str:
    return origin.location.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _tree(path: Path, subdirectory: str) -> SourceTree:
    if path.is_dir():  # what an earlier build left there is not part of the pin, so it is not read
        return _Part(FolderTree(path), shipped_files(path), subdirectory)
    archive = ArchiveTree(path)
    return _Part(archive, archive.paths, subdirectory)


def _with_version(metadata: Metadata) -> Metadata:
    """Normalise the version. One that only a build would tell is recorded as 0."""
    try:
        return replace(metadata, version=str(Version(metadata.version)))
    except InvalidVersion:
        return replace(metadata, version=UNKNOWN_VERSION)
