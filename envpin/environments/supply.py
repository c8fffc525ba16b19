"""Where a lock's files come from: the index, or a folder that `envpin download` filled."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from envpin.base.digests import file_digest
from envpin.base.locations import absolute
from envpin.environments.trees import is_saved_whole
from envpin.index.locked_files import LockedFiles
from envpin.index.origins.fetch import fetch
from envpin.model.errors import HashMismatch, InputError, SurroundingsError
from envpin.model.lock import File, Package, StoredLock
from envpin.model.settings import Settings

DOWNLOADS = 8
_LEGACY_GLIBC = {"manylinux1": (2, 5), "manylinux2010": (2, 12), "manylinux2014": (2, 17)}
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Files(Protocol):
    def fetch(self, package: Package, file: File) -> Path:
        """The file, under its own name, with its hash checked."""
        ...


class Supply(Files, Protocol):
    def tree(self, package: Package) -> Path:
        """The git repository or local folder of a package that has no files."""
        ...


class IndexSupply(LockedFiles):
    def __init__(self, stored: StoredLock, settings: Settings) -> None:
        super().__init__(stored, settings)
        self.folder, self.settings = stored.folder, settings

    def tree(self, package: Package) -> Path:

        if package.origin is None:
            raise InputError(f"not a valid lock: {package.name} has no files and no origin")
        location = absolute(package.origin.location, self.folder)
        return fetch(replace(package.origin, location=location), self.settings)[1]


class FolderSupply:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()

    def fetch(self, package: Package, file: File) -> Path:
        paths = [path for path in saved_file_paths(self._folder, file) if path.is_file()]
        if not paths:
            raise self._missing(file.name)
        if (found := file_digest(paths[-1])) != file.sha256:
            raise HashMismatch(
                f"wrong hash: the lock has sha256 {file.sha256}, the file has {found}",
                where=str(paths[-1]),
                hint="`envpin download` replaces a damaged file",
            )
        return paths[-1]

    def tree(self, package: Package) -> Path:

        path = saved_tree_path(self._folder, package)
        if not path.is_dir():
            raise self._missing(path.name)
        if not is_saved_whole(path):
            raise HashMismatch("these files are not the ones that were saved", where=str(path))
        return path

    def _missing(self, name: str) -> SurroundingsError:
        hint = "run `envpin download` on this lock"
        return SurroundingsError(f"{name} is not here", where=str(self._folder), hint=hint)


def saved_file_paths(folder: Path, file: File) -> tuple[Path, Path]:
    """Its usual place, and its place when another locked file has the same name."""
    name = _plain(file.name)
    return folder / name, folder / _plain(file.sha256[:16]) / name


def saved_tree_path(folder: Path, package: Package) -> Path:
    return folder / _plain(f"{package.name}-{source_pin(package)[:16]}")


def source_pin(package: Package) -> str:
    if package.files or package.origin is None:
        return ",".join(file.sha256 for file in package.files)
    return package.origin.commit or package.origin.sha256


def best_file(package: Package) -> File:
    """The first of the package's files that this machine's system is new enough for."""
    host = system_version()
    for file in package.files:
        if not (host and file.is_wheel) or _floor(file.name) <= host:
            return file
    version = ".".join(map(str, host))
    raise SurroundingsError(
        f"{package.files[0].name} needs a newer system than this one ({version})",
        hint=f"lock again with @{version} after the platform, as in --platform linux-x86_64@2.17",
    )


def system_version() -> tuple[int, ...]:
    """Of glibc or macOS; empty elsewhere."""
    text = platform.mac_ver()[0]
    if "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ()):
        try:
            text = os.confstr("CS_GNU_LIBC_VERSION") or ""
        except OSError:
            return ()
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def concurrently(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> list[_Result]:
    """In order. After a failure, what has not started is dropped."""
    pool = ThreadPoolExecutor(threads)
    try:
        results = list(pool.map(work, items))
    except Exception:
        pool.shutdown(cancel_futures=True)
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results


def _floor(filename: str) -> tuple[int, ...]:
    def of(tag: str) -> tuple[int, ...]:
        if match := re.match(r"(?:manylinux|macosx)_(\d+)_(\d+)_", tag):
            return int(match[1]), int(match[2])
        return _LEGACY_GLIBC.get(tag.partition("_")[0], ())

    return min(map(of, filename.removesuffix(".whl").rpartition("-")[2].split(".")))


def _plain(name: str) -> str:
    if name.startswith(".") or not name or re.search(r"[/\\:\x00]", name):
        raise InputError(f"not a valid lock: {name!r} is not a file name")
    return name
