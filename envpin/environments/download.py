"""Saves everything that installing a lock fetches."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from envpin.base.digests import file_digest
from envpin.base.paths import temporary_beside
from envpin.environments.supply import (
    DOWNLOADS,
    IndexSupply,
    concurrently,
    saved_file_paths,
    saved_tree_path,
)
from envpin.environments.trees import is_saved_whole, save_tree
from envpin.model.lock import File, Package, Resolution, StoredLock
from envpin.model.settings import Settings
from envpin.outputs.pins import every_package


def download(
    stored: StoredLock, resolutions: Sequence[Resolution], folder: Path, settings: Settings
) -> list[Path]:
    """Files that are already there and whole are not fetched again."""
    supply = IndexSupply(stored, settings)
    files: dict[Path, tuple[Package, File]] = {}
    trees: dict[Path, Package] = {}
    for package in every_package(resolutions):
        if not package.files:
            trees[saved_tree_path(folder, package)] = package
        for file in package.files:
            usual, apart = saved_file_paths(folder, file)
            if files.setdefault(usual, (package, file))[1].sha256 != file.sha256:
                files[apart] = package, file

    def save(path: Path) -> None:
        package, file = files[path]
        if file_digest(path) != file.sha256:
            _copy_whole(supply.fetch(package, file), path)

    settings.progress.step(f"Saving {len(files) + len(trees)} files")
    folder.mkdir(parents=True, exist_ok=True)
    for path, package in trees.items():  # first, since `folder` may lie inside one of them
        if not is_saved_whole(path):
            save_tree(supply.tree(package), path)
    concurrently(save, files, DOWNLOADS)
    return sorted([*files, *trees])


def _copy_whole(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    temporary = temporary_beside(destination)
    try:
        shutil.copyfile(source, temporary)
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)
