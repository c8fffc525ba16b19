"""Reads and removes installed distributions, by their RECORD files."""

from __future__ import annotations

import base64
import csv
import hashlib
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from envpin.envs.venv import Venv
from envpin.model.names import normalise


@dataclass(frozen=True)
class Installed:
    name: str
    folder: Path
    files: dict[str, str]  # absolute path: RECORD's hash, which may be empty

    def is_intact(self, since_ns: int, shared: Collection[str]) -> bool:
        """No file is gone, and none that it alone owns was altered after `since_ns`."""
        try:
            return all(
                os.stat(path).st_ctime_ns < since_ns or path in shared or _matches(path, digest)
                for path, digest in self.files.items()
                if not path.endswith(".pyc")
            )
        except OSError:
            return False


def read_installed(venv: Venv) -> dict[str, Installed] | None:
    """None if something is installed that cannot be removed file by file."""
    found: dict[str, Installed] = {}
    if not venv.site_packages.is_dir():
        return None
    for path in venv.site_packages.iterdir():
        if path.suffix != ".dist-info":
            continue
        name = normalise(path.stem.rpartition("-")[0])
        if name in found or not (path / "RECORD").is_file():
            return None
        found[name] = Installed(name, path, _recorded(path, venv))
    for pattern in ("*.egg-info", "*.egg-link", "*.egg"):
        for egg in map(str, venv.site_packages.glob(pattern)):
            # Some wheels carry a stray egg-info folder.
            if not any(file.startswith(egg) for one in found.values() for file in one.files):
                return None
    return found


def remove(installed: Installed, venv: Venv) -> None:
    folders: set[Path] = set()
    for path in map(Path, installed.files):
        with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
            path.unlink()
        if path.suffix == ".py":
            path.with_suffix(".pyc").unlink(missing_ok=True)  # Python 2 would still import it
        folders.add(path.parent)
    shutil.rmtree(installed.folder, ignore_errors=True)
    for folder in folders:
        _remove_stale_bytecode(folder)
    # An empty folder would still import, as a namespace package.
    kept = {venv.scripts, venv.site_packages, *venv.site_packages.parents}
    folders.update(*(folder.parents for folder in list(folders)))
    for folder in sorted(folders - kept, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def forget_location(folder: Path) -> None:
    """Else `pip freeze` would print the path of a cached wheel instead of a version."""
    with suppress(FileNotFoundError):
        (folder / "direct_url.json").unlink()
        lines = (folder / "RECORD").read_bytes().splitlines(keepends=True)
        kept = [line for line in lines if b".dist-info/direct_url.json," not in line]
        (folder / "RECORD").write_bytes(b"".join(kept))


def _recorded(folder: Path, venv: Venv) -> dict[str, str]:
    site, inside = str(venv.site_packages), f"{venv.root}{os.sep}"
    with (folder / "RECORD").open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = [[*row, ""] for row in csv.reader(file) if row]
    files = {os.path.normpath(os.path.join(site, row[0])): row[1] for row in rows}
    return {path: digest for path, digest in files.items() if path.startswith(inside)}


def _matches(path: str, recorded: str) -> bool:
    algorithm, _, expected = recorded.partition("=")
    if algorithm not in hashlib.algorithms_guaranteed:
        return True
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, algorithm).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=") == expected.rstrip("=")


def _remove_stale_bytecode(folder: Path) -> None:
    for compiled in folder.glob("__pycache__/*.pyc"):
        if not (folder / f"{compiled.name.partition('.')[0]}.py").exists():
            compiled.unlink()
    with suppress(OSError):
        (folder / "__pycache__").rmdir()
