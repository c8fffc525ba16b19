"""Puts a lock's conda packages into an environment, or into a scratch one to build in."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from envpin.base.cache_folder import cache_folder
from envpin.base.digests import digest_of
from envpin.base.paths import remove_tree, temporary_beside
from envpin.base.threads import concurrently
from envpin.environments.supply import DOWNLOADS, CondaFiles
from envpin.environments.venv import Venv
from envpin.model.native import CondaPackage
from envpin.model.settings import Settings
from envpin.model.words import counted


def layer_digest(packages: Sequence[CondaPackage]) -> str:
    return digest_of(" ".join(package.sha256 for package in packages)) if packages else ""


def fetch_layer(
    packages: Sequence[CondaPackage], supply: CondaFiles, settings: Settings
) -> dict[CondaPackage, Path]:
    if packages:
        settings.progress.step(f"Fetching {counted(len(packages), 'conda package')}")
        settings.progress.expect(len(packages), sum(each.size for each in packages))

    def fetch(package: CondaPackage) -> Path:
        path = supply.conda(package)
        settings.progress.finished(package.filename, package.size)
        return path

    return dict(zip(packages, concurrently(fetch, packages, DOWNLOADS), strict=True))


def install_layer(
    archives: Mapping[CondaPackage, Path], venv: Venv, settings: Settings, *, links: bool = False
) -> None:
    """With no archives, the conda packages that are there are removed."""
    from envpin.conda import prefix

    settings.progress.step(f"Installing {counted(len(archives), 'conda package')}")
    prefix.install(archives, venv.root, settings, links=links)
    if not archives:
        remove_tree(venv.root / "conda-meta")


def layer_variables(venv: Venv, variables: Mapping[str, str]) -> dict[str, str]:
    """What activating it with conda would add to `variables`, apart from PATH."""
    from envpin.conda import prefix

    path = os.pathsep.join([*venv.program_folders, variables.get("PATH", os.defpath)])
    return prefix.activation(venv.root, {**variables, "PATH": path})


@contextmanager
def build_prefix(
    packages: Sequence[CondaPackage], minor: str, supply: CondaFiles, settings: Settings
) -> Iterator[Venv]:
    """It is deleted, so what was built there finds its libraries in the final environment.

    Built files go on naming this folder first, so it lies where no other user can make it again.
    """
    venv = Venv(temporary_beside(cache_folder(settings.cache_dir) / "envs" / "build"), minor)
    try:
        install_layer(fetch_layer(packages, supply, settings), venv, settings, links=True)
        yield venv
    finally:
        remove_tree(venv.root)
