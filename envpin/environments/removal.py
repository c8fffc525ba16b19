"""Removes files from an environment, and never reaches past its edge.

Paths here are relative to the environment's root, unless they are said to be absolute.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Collection, Container, Iterable
from contextlib import suppress
from pathlib import Path

from envpin.base.paths import remove_tree, write_whole
from envpin.base.scanning import scan
from envpin.distributions.installed import Installed, Recorded, read_distributions
from envpin.environments.inventory import folders_of
from envpin.environments.venv import Venv
from envpin.model.names import normalise

_JUNCTION = 0xA0000003  # Windows' other kind of link to a folder


def installed_in(venv: Venv) -> list[Installed]:
    """Return the installed distributions, less stray egg-info folders inside wheels."""
    found = list(read_distributions(venv.site_packages)) if venv.site_packages.is_dir() else []
    eggs = {each.folder.name for each in found if each.folder.suffix == ".egg-info"}
    for each in found if eggs else ():
        if each.folder.suffix == ".dist-info":
            eggs -= {path.partition("/")[0] for path in each.files}
    return [e for e in found if e.folder.suffix != ".egg-info" or e.folder.name in eggs]


def files_of(installed: Installed, venv: Venv) -> dict[str, Recorded]:
    """Return its files by absolute path. A record cannot claim one outside the environment."""
    site, inside = str(venv.site_packages), f"{venv.root}{os.sep}"
    files = {os.path.normpath(f"{site}/{path}"): each for path, each in installed.files.items()}
    return {path: each for path, each in files.items() if path.startswith(inside)}


class Remover:
    """Deletes what an installer wrote, and sets aside what may be someone's work."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.backup = (
            root / f".envpin-backup-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        )
        self.set_aside_paths: list[str] = []

    def set_aside(self, paths: Collection[str]) -> None:
        """Move whichever of these exist to the backup folder. A link is moved, not followed."""
        self.clear_folders(paths)
        self._move(sorted(paths))

    def clear_folders(self, paths: Iterable[str], trusted: Container[str] = ()) -> None:
        """Set aside each link or file that stands where one of the paths has a folder."""
        folders = (each for each in sorted(folders_of(paths)) if each not in trusted)
        self._move(each for each in folders if not self._is_folder(each))

    def make_room(self, paths: Collection[str], installed: Container[str]) -> None:
        """Set aside whatever writing these files would overwrite or follow, unless `installed`."""
        self.clear_folders(paths, installed)
        self._move(sorted(path for path in paths if path not in installed))

    def delete(self, paths: Collection[str]) -> None:
        """Delete files, their bytecode, and the folders that are then empty."""
        self.clear_folders(paths)
        root = f"{self._root}{os.sep}"
        for path in paths:
            for each in (path, f"{path}c", f"{path}o") if path.endswith(".py") else (path,):
                try:
                    os.unlink(root + each)
                except FileNotFoundError:
                    continue
                except OSError:  # it is a folder
                    self._move([each])
        for folder in {os.path.dirname(path) for path in paths if path.endswith(".py")}:
            remove_tree(self._root / folder / "__pycache__")
        # An empty folder would still import, as a namespace package.
        for folder in sorted(folders_of(paths), reverse=True):
            with suppress(OSError):
                os.rmdir(root + folder)

    def uninstall(self, installed: Installed, venv: Venv, kept: Container[str]) -> set[str]:
        """Remove a distribution by its own record, and return the paths that it claimed.

        Of a project that is only linked here, the link goes and the project stays.
        """
        paths = {path[len(str(self._root)) + 1 :] for path in files_of(installed, venv)}
        folder = (
            installed.folder.parent if installed.folder.name == "EGG-INFO" else installed.folder
        )
        if folder.parent == venv.site_packages:
            name = os.path.join(venv.site, folder.name)
            inside = scan(str(folder)) if self._is_folder(name) else {}
            files = {p for p, status in inside.items() if not stat.S_ISDIR(status.st_mode)}
            paths |= {os.path.join(name, path) for path in files} or {name}
        else:
            _unlink_project(installed, venv.site_packages)
        self.delete([path for path in paths if path not in kept])
        return paths

    def _is_folder(self, path: str) -> bool:
        try:
            status = os.lstat(f"{self._root}{os.sep}{path}")
        except OSError:
            return False
        return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION

    def _move(self, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(OSError):  # an empty folder is nobody's work
                os.rmdir(f"{self._root}{os.sep}{path}")
            if os.path.lexists(f"{self._root}{os.sep}{path}"):
                # Numbered, since a path kept later may lie inside a link that was kept earlier.
                place = self.backup / f"{len(self.set_aside_paths) + 1}-{os.path.basename(path)}"
                self.backup.mkdir(exist_ok=True)
                (self._root / path).rename(place)
                self.set_aside_paths.append(path)
                with (self.backup / "paths.txt").open("ab") as listing:
                    listing.write(os.fsencode(f"{place.name}\t{path}\n"))


def _unlink_project(installed: Installed, site: Path) -> None:
    """Undo `setup.py develop`."""
    for link in site.glob("*.egg-link"):
        if normalise(link.stem) == installed.name:
            place = link.read_bytes().partition(b"\n")[0].strip()
            link.unlink()
            with suppress(FileNotFoundError):
                lines = (site / "easy-install.pth").read_bytes().splitlines(keepends=True)
                kept = (line for line in lines if line.strip() != place)
                write_whole(site / "easy-install.pth", *kept)
