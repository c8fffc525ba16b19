"""Saves everything that installing a lock fetches."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from envpin.base.backups import back_up
from envpin.base.digests import file_digest
from envpin.base.paths import temporary_beside, write_whole
from envpin.base.threads import concurrently
from envpin.base.trust import check_below, check_output
from envpin.distributions.files import SNAPSHOT
from envpin.environments.supply import (
    DOWNLOADS,
    FolderSupply,
    IndexSupply,
    Supply,
    conda_file,
    saved_file_paths,
    saved_python_path,
    saved_tree_path,
)
from envpin.environments.trees import is_saved_whole, save_tree
from envpin.lockfile.formats import dumps_conda_packages
from envpin.model.errors import SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import File, Package, Resolution, StoredLock
from envpin.model.native import CondaPackage
from envpin.model.settings import Settings
from envpin.outputs.pins import every_package


def download(
    stored: StoredLock, resolutions: Sequence[Resolution], folder: Path, settings: Settings
) -> list[Path]:
    """Save a lock's files into a folder. Those that are there and whole are not fetched again."""
    supply = IndexSupply(stored, settings)
    files: dict[Path, tuple[File, Callable[[], Path]]] = {}
    trees: dict[Path, Package] = {}

    def want(file: File, fetch: Callable[[], Path]) -> None:
        usual, apart = saved_file_paths(folder, file)
        if files.setdefault(usual, (file, fetch))[0].sha256 != file.sha256:
            files[apart] = file, fetch

    for package in every_package(resolutions):
        if not package.files:
            trees[saved_tree_path(folder, package)] = package
        for file in package.files:
            want(file, partial(supply.fetch, package, file))
    check_output(folder)
    if not os.path.lexists(folder):  # marked, so that it never counts as a part of a project
        folder.mkdir(parents=True)
        (folder / SNAPSHOT).touch()
    for resolution in resolutions:
        for each in resolution.native.packages or _python(resolution, supply, folder, settings):
            want(conda_file(each), partial(supply.conda, each))

    def save(path: Path) -> None:
        file, fetch = files[path]
        check_below(folder, path)
        if file_digest(path) != file.sha256:
            source = fetch()
            if os.path.lexists(path):
                settings.progress.notice(back_up(path))
            _copy_whole(source, path)

    settings.progress.step(f"Saving {len(files) + len(trees)} files")
    for path, package in trees.items():  # first, since `folder` may lie inside one of them
        if not is_saved_whole(path):
            source = supply.tree(package)
            if os.path.lexists(path):
                settings.progress.notice(back_up(path))
            save_tree(source, path)
    concurrently(save, files, DOWNLOADS)
    return sorted([*files, *trees])


def _python(
    resolution: Resolution, supply: Supply, folder: Path, settings: Settings
) -> Sequence[CondaPackage]:
    """Return the Python that was saved before, or else the channel's, or none with a note."""
    target = resolution.target
    with suppress(SurroundingsError):
        return FolderSupply(folder).python(target)
    try:
        packages = supply.python(target)
    except SurroundingsError as error:
        message = f"no Python {target.python} is saved for {target.platform}: {error.message}"
        settings.progress.notice(Finding("no-python", "note", message))
        return ()
    path = saved_python_path(folder, target)
    if os.path.lexists(path):
        settings.progress.notice(back_up(path))
    write_whole(path, dumps_conda_packages(packages))
    return packages


def _copy_whole(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    temporary = temporary_beside(destination)
    try:
        shutil.copyfile(source, temporary)
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)
