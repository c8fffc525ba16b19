"""Where a lock's files come from: the index, or a folder that `envpin download` filled."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_INSTALL
from envpin.base.digests import digest_of, file_digest
from envpin.base.locations import absolute
from envpin.base.threads import Once
from envpin.environments.trees import is_saved_whole
from envpin.lockfile.formats import loads_conda_packages
from envpin.model.errors import HashMismatch, InputError, SurroundingsError
from envpin.model.lock import File, Package, StoredLock
from envpin.model.native import CondaPackage
from envpin.model.settings import Settings
from envpin.model.target import Target

if TYPE_CHECKING:
    from envpin.conda.archives import Archives
    from envpin.index.locked_files import LockedFiles

DOWNLOADS = 8
_LEGACY_GLIBC = {"manylinux1": (2, 5), "manylinux2010": (2, 12), "manylinux2014": (2, 17)}


class Files(Protocol):
    def fetch(self, package: Package, file: File) -> Path:
        """Return the path of the file, under its own name, with its hash checked."""
        ...


class CondaFiles(Protocol):
    def conda(self, package: CondaPackage) -> Path: ...

    def python(self, target: Target) -> Sequence[CondaPackage]:
        """Return the conda packages of a Python alone, for a machine that lacks the lock's."""
        ...


class Supply(Files, CondaFiles, Protocol):
    def tree(self, package: Package) -> Path:
        """Return the git checkout or local folder of a package that has no files."""
        ...


class ChannelSupply:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cache = Cache(cache_folder(settings.cache_dir))
        self._archives: Once[None, Archives] = Once()

    def conda(self, package: CondaPackage) -> Path:
        from envpin.conda.archives import Archives

        archives = self._archives.get(None, lambda: Archives(self._settings))
        return self._once_checked(conda_file(package), lambda: archives.fetch(package))

    def python(self, target: Target) -> Sequence[CondaPackage]:
        if self._settings.offline:
            raise no_python(target, "envpin is offline")
        from envpin.conda.channel import Channel
        from envpin.conda.layer import python_alone

        return python_alone(Channel(target, self._settings))

    def _once_checked(self, file: File, fetch: Callable[[], Path]) -> Path:
        path = self._cache.file_path(file.sha256, file.name)
        FOR_INSTALL.add(path.parent)
        if not self._cache.is_as_noted(path):
            self._cache.note(fetch())
        return path


class IndexSupply(ChannelSupply):
    """Fetches from the index and the channel, whose clients are imported only on a cache miss."""

    def __init__(self, stored: StoredLock, settings: Settings) -> None:
        super().__init__(settings)
        self._stored = stored
        self._index: Once[None, LockedFiles] = Once()

    def fetch(self, package: Package, file: File) -> Path:
        def connect() -> LockedFiles:
            from envpin.index.locked_files import LockedFiles

            return LockedFiles(self._stored, self._settings)

        return self._once_checked(file, lambda: self._index.get(None, connect).fetch(package, file))

    def tree(self, package: Package) -> Path:
        from envpin.index.origins.fetch import fetch

        if package.origin is None:
            raise InputError(f"not a valid lock: {package.name} has no files and no origin")
        location = absolute(package.origin.location, self._stored.folder)
        return fetch(replace(package.origin, location=location), self._settings)[1]


class FolderSupply:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()

    def fetch(self, package: Package, file: File) -> Path:
        return self._checked(file)

    def conda(self, package: CondaPackage) -> Path:
        return self._checked(conda_file(package))

    def python(self, target: Target) -> Sequence[CondaPackage]:
        try:
            return loads_conda_packages(saved_python_path(self._folder, target).read_bytes())
        except (OSError, ValueError):
            raise no_python(target, f"none is saved in {self._folder}") from None

    def _checked(self, file: File) -> Path:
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


def supply_of(stored: StoredLock, saved: Path | None, settings: Settings) -> Supply:
    return FolderSupply(saved) if saved else IndexSupply(stored, settings)


def no_python(target: Target, why: str) -> SurroundingsError:
    return SurroundingsError(
        f"no suitable Python {target.python} was found, and {why}",
        hint="put one on PATH; -v says why each Python was passed over",
    )


def conda_file(package: CondaPackage) -> File:
    return File(package.filename, package.sha256, package.size)


def saved_python_path(folder: Path, target: Target) -> Path:
    return folder / f"python-{target.python}-{target.platform}.json"


def saved_file_paths(folder: Path, file: File) -> tuple[Path, Path]:
    """Return a saved file's usual place, and its place when another has the same name."""
    name = _plain(file.name)
    return folder / name, folder / _plain(file.sha256[:16]) / name


def saved_tree_path(folder: Path, package: Package) -> Path:
    return folder / _plain(f"{package.name}-{source_pin(package)[:16]}")


def recipe(package: Package) -> str:
    """Return a digest that is equal for two packages exactly when they install the same files."""
    subdirectory = package.origin.subdirectory if package.origin else ""
    parts = [package.pin, subdirectory, *map(source_pin, (package, *package.build))]
    return digest_of(ascii(parts))


def source_pin(package: Package) -> str:
    if package.files or package.origin is None:
        return ",".join(file.sha256 for file in package.files)
    return package.origin.commit or package.origin.sha256


def best_file(package: Package) -> File:
    """Return the first of the package's files that this machine's system is new enough for."""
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
    """Return the version of glibc or macOS, or nothing on other systems."""
    text = platform.mac_ver()[0]
    if "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ()):
        try:
            text = os.confstr("CS_GNU_LIBC_VERSION") or ""
        except OSError:
            return ()
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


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
