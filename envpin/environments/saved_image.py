"""The Dockerfile that builds a lock from what `download` saved, with no network."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envpin.base.backups import back_up
from envpin.base.digests import file_digest
from envpin.base.git import ask_git
from envpin.base.locations import absolute
from envpin.base.paths import write_whole
from envpin.base.trust import check_below
from envpin.environments.host import project_folder
from envpin.environments.supply import FolderSupply, saved_file_paths, saved_tree_path
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Package, Resolution, StoredLock
from envpin.model.places import Indexes, Origin
from envpin.outputs.dockerfile import dockerfile
from envpin.outputs.folder import DOCKERFILE
from envpin.outputs.image import Image, image, layered_resolutions, linux_resolutions
from envpin.outputs.layer import layer_files
from envpin.outputs.plan import plan
from envpin.outputs.project import project_files
from envpin.outputs.requirements import requirement_files


class SavedImage(NamedTuple):
    lock: Lock
    parts: Image
    findings: list[Finding]


def write_saved_image(stored: StoredLock, saved: Path, folder: Path) -> SavedImage:
    """Write the files that build the lock's first Python for Linux. `saved` is their context."""
    lock = stored.lock.for_python(None)
    lock = replace(lock, resolutions=tuple(linux_resolutions(lock)), indexes=Indexes(no_index=True))
    needs_python = image(lock, plan(lock.resolutions)).python_from_conda
    resolutions = (_from_folder(each, saved, needs_python) for each in lock.resolutions)
    lock = replace(lock, resolutions=tuple(resolutions))
    steps, project = plan(lock.resolutions), project_folder(stored)
    parts = image(lock, steps, saved=True)
    if parts.project:
        root = os.path.relpath(absolute(parts.project.root, stored.folder), folder)
        parts = parts._replace(project=parts.project._replace(root=Path(root).as_posix()))
    tag = ask_git(project, "describe", "--tags", "--abbrev=0") if project else ""
    version = re.search(r"\d[\w.]*$|$", tag)
    files = {
        **requirement_files(lock, steps),
        **project_files(lock, (version and version[0]) or "0"),
        **(layer_files(each, saved=True) if (each := layered_resolutions(lock)) else {}),
        DOCKERFILE: dockerfile(lock, steps, parts),
    }
    findings = []
    for name, text in files.items():
        check_below(folder.parent, path := folder / name)
        if path.exists() and b"Written by envpin" not in path.read_bytes()[:200]:
            findings.append(back_up(path))
        write_whole(path, text.encode())
    if apt := [*parts.system.apt, *(parts.build_packages if parts.has_toolchain else ())]:
        message = f"no download holds the Debian packages that the image needs: {' '.join(apt)}"
        hint = "to build it with no network, lock with a --base-image that has them"
        findings.append(Finding("image-needs-apt", "note", message, hint=hint))
    return SavedImage(lock, parts, findings)


def _from_folder(resolution: Resolution, saved: Path, needs_python: bool) -> Resolution:
    """Return a resolution whose every address is in the folder above its Dockerfile."""

    def moved(package: Package) -> Package:
        package = replace(package, index="", build=tuple(map(moved, package.build)))
        if not package.origin:
            return package
        place = saved_tree_path(saved, package)
        for file in package.files:
            usual, apart = saved_file_paths(saved, file)
            place = apart if file_digest(apart) == file.sha256 else usual
        location = f"../{place.relative_to(saved).as_posix()}"
        return replace(package, origin=Origin("path", location, "", package.origin.subdirectory))

    native = resolution.native
    if needs_python:  # it takes the layer's place, and meets none of the needs
        python = FolderSupply(saved).python(resolution.target)
        native = replace(native, packages=tuple(python), unmet=tuple(resolution.apt(to_build=True)))
    return replace(
        resolution,
        packages=tuple(map(moved, resolution.packages)),
        project_build=tuple(map(moved, resolution.project_build)),
        pip=resolution.pip and moved(resolution.pip),
        native=native,
    )
