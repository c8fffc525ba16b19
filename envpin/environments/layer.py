"""Puts a lock's conda packages into an environment, or into a scratch one to build in."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_INSTALL
from envpin.base.digests import digest_of
from envpin.base.eviction import CONDA_STORE
from envpin.base.paths import exclusive, remove_tree, temporary_beside
from envpin.base.threads import concurrently
from envpin.environments import elf
from envpin.environments.stores import installing_from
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


def install_layer(archives: Mapping[CondaPackage, Path], venv: Venv, settings: Settings) -> None:
    """Copy the packages into a folder that holds no conda packages."""
    from envpin.conda import prefix

    settings.progress.step(f"Installing {counted(len(archives), 'conda package')}")
    cache = Cache(cache_folder(settings.cache_dir))
    store = cache.root / CONDA_STORE
    unpacked = [store / f"{each.name}-{each.version}-{each.build}" for each in archives]
    entries = [*unpacked, *(path.with_name(f"{path.name}.lock") for path in unpacked)]
    with exclusive(store), installing_from(cache, store, lambda: unpacked):
        prefix.install(archives, venv.root, store)
        for path in filter(Path.exists, entries):
            os.utime(path)  # rattler unpacks again if the record beside a package is evicted
    for name in layer_files(venv) if elf.refuses_executable_stacks() else ():
        elf.edit_library(venv.root / name, [elf.without_executable_stack])


def layer_files(venv: Venv) -> set[str]:
    """Return what the installed conda packages list, and those lists, from the root."""
    found = {"CACHEDIR.TAG"} if venv.is_conda else set()  # rattler writes it
    for record in venv.root.glob("conda-meta/*.json"):
        found.add(os.path.join("conda-meta", record.name))
        with suppress(OSError, ValueError, LookupError, TypeError):
            found.update(map(os.path.normpath, json.loads(record.read_bytes())["files"]))
    return {path for path in found if not (os.path.isabs(path) or path.startswith(os.pardir))}


def layer_variables(venv: Venv, variables: Mapping[str, str]) -> dict[str, str]:
    """Return what activating the environment with conda would add, apart from PATH."""
    from envpin.conda import prefix

    path = os.pathsep.join([*venv.program_folders, variables.get("PATH", os.defpath)])
    return prefix.activation(venv.root, {**variables, "PATH": path})


@contextmanager
def build_prefix(
    packages: Sequence[CondaPackage], minor: str, supply: CondaFiles, settings: Settings
) -> Iterator[Venv]:
    """Give a scratch environment of conda packages to build in, and delete it afterwards.

    What was built then finds its libraries in the final environment. It goes on naming this
    folder first, so the folder lies where no other user can make it again.
    """
    root = temporary_beside(cache_folder(settings.cache_dir) / "envs" / "build")
    venv = Venv(FOR_INSTALL.add(root), minor)
    try:
        install_layer(fetch_layer(packages, supply, settings), venv, settings)
        yield venv
    finally:
        remove_tree(venv.root)
