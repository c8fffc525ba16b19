"""Removes installed distributions by their RECORD files, and tells which are damaged."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from envpin.distributions.installed import Installed, Recorded, read_distributions, recorded_digest
from envpin.environments.venv import Venv


def removable(venv: Venv) -> dict[str, Installed] | None:
    """What is installed; None if some of it cannot be removed file by file."""
    if not venv.site_packages.is_dir():
        return None
    found = list(read_distributions(venv.site_packages))
    recorded = {each.name: each for each in found if (each.folder / "RECORD").is_file()}
    # Some wheels carry a stray egg-info folder, which their own record lists.
    tops = {path.partition("/")[0] for each in recorded.values() for path in each.files}
    return recorded if all(each.folder.name in tops for each in found) else None


def files_of(installed: Installed, venv: Venv) -> dict[str, Recorded]:
    """By absolute path. A record cannot claim a file outside the environment."""
    site, inside = str(venv.site_packages), f"{venv.root}{os.sep}"
    files = {os.path.normpath(f"{site}/{path}"): each for path, each in installed.files.items()}
    return {path: each for path, each in files.items() if path.startswith(inside)}


def is_intact(files: Mapping[str, Recorded], since_ns: int, shared: Collection[str]) -> bool:
    """No file is gone, and none but the shared ones was altered after `since_ns`."""
    try:
        return all(
            os.stat(path).st_ctime_ns < since_ns
            or path in shared
            or recorded.sha256 in ("", recorded_digest(path))
            for path, recorded in files.items()
        )
    except OSError:
        return False


def remove(installed: Installed, venv: Venv) -> None:
    folders: set[Path] = set()
    for path in map(Path, files_of(installed, venv)):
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


def _remove_stale_bytecode(folder: Path) -> None:
    for compiled in folder.glob("__pycache__/*.pyc"):
        if not (folder / f"{compiled.name.partition('.')[0]}.py").exists():
            compiled.unlink()
    with suppress(OSError):
        (folder / "__pycache__").rmdir()
