"""Removes installed distributions by their RECORD files, and tells which are damaged."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from pathlib import Path

from envpin.base.paths import remove_tree
from envpin.distributions.installed import Installed, Recorded, read_distributions, recorded_digest
from envpin.environments.seals import SEAL_NS
from envpin.environments.venv import Venv
from envpin.model.names import normalise


def installed_in(venv: Venv, conda_entries: Collection[str] = ()) -> list[Installed]:
    """Less what belongs to conda packages, and stray egg-info folders inside wheels."""
    if not venv.site_packages.is_dir():
        return []
    found = [
        e for e in read_distributions(venv.site_packages) if e.folder.name not in conda_entries
    ]
    eggs = {each.folder.name for each in found if each.folder.suffix == ".egg-info"}
    for each in found if eggs else ():
        if each.folder.suffix == ".dist-info":
            eggs -= {path.partition("/")[0] for path in each.files}
    return [e for e in found if e.folder.suffix != ".egg-info" or e.folder.name in eggs]


def removable(venv: Venv, conda_entries: Collection[str] = ()) -> dict[str, Installed] | None:
    """What is installed; None if some of it cannot be told apart file by file."""
    found = installed_in(venv, conda_entries)
    recorded = {each.name: each for each in found if (each.folder / "RECORD").is_file()}
    return recorded if venv.site_packages.is_dir() and len(recorded) == len(found) else None


def files_of(installed: Installed, venv: Venv) -> dict[str, Recorded]:
    """By absolute path. A record cannot claim a file outside the environment."""
    site, inside = str(venv.site_packages), f"{venv.root}{os.sep}"
    files = {os.path.normpath(f"{site}/{path}"): each for path, each in installed.files.items()}
    return {path: each for path, each in files.items() if path.startswith(inside)}


def is_intact(files: Mapping[str, Recorded], since_ns: int, shared: Collection[str]) -> bool:
    """No file is gone, and none but those of two packages was altered after `since_ns`."""

    def is_untouched(status: os.stat_result) -> bool:
        return status.st_mtime_ns == SEAL_NS or status.st_ctime_ns < since_ns

    try:
        return all(
            is_untouched(os.stat(path)) or path in shared or _is_as_recorded(path, recorded)
            for path, recorded in files.items()
        )
    except OSError:
        return False


def edited_among(paths: Set[str], venv: Venv) -> dict[str, str]:
    """Those that match no record of them, each with a distribution that has it."""
    claims: dict[str, list[tuple[str, Recorded]]] = {}
    for installed in installed_in(venv):
        files = files_of(installed, venv)
        for path in paths & files.keys():
            claims.setdefault(path, []).append((installed.name, files[path]))
    return {
        path: owners[0][0]
        for path, owners in claims.items()
        if not any(_is_as_recorded(path, recorded) for _, recorded in owners)
    }


def _is_as_recorded(path: str, recorded: Recorded) -> bool:
    return recorded.sha256 in ("", recorded_digest(path))


def remove(installed: Installed, venv: Venv) -> None:
    """Of a project that is only linked here, the link goes and the project stays."""
    folders: set[Path] = set()
    for path in map(Path, files_of(installed, venv)):
        if path.is_file() or path.is_symlink():
            path.unlink(missing_ok=True)
        if path.suffix == ".py":
            path.with_suffix(".pyc").unlink(missing_ok=True)  # Python 2 would still import it
        folders.add(path.parent)
    if installed.folder.parent == venv.site_packages:
        remove_tree(installed.folder)
    elif installed.folder.name == "EGG-INFO":
        remove_tree(installed.folder.parent)
    else:
        _unlink_project(installed, venv.site_packages)
    for folder in folders:
        _remove_stale_bytecode(folder)
    # An empty folder would still import, as a namespace package.
    kept = {venv.scripts, venv.site_packages, *venv.site_packages.parents}
    folders.update(*(folder.parents for folder in list(folders)))
    for folder in sorted(folders - kept, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def _unlink_project(installed: Installed, site: Path) -> None:
    """Undoes `setup.py develop`."""
    for link in site.glob("*.egg-link"):
        if normalise(link.stem) == installed.name:
            place = link.read_text().partition("\n")[0]
            link.unlink()
            with suppress(FileNotFoundError):
                lines = (site / "easy-install.pth").read_text().splitlines(keepends=True)
                kept = (line for line in lines if line.strip() != place.strip())
                (site / "easy-install.pth").write_text("".join(kept))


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
