"""Copies of source trees: to build in, and to keep."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from envpin.base.digests import digest_of, file_digest
from envpin.base.paths import temporary_beside, write_whole
from envpin.environments.venv import STATE_NAME

_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta", STATE_NAME, "CACHEDIR.TAG")


def copy_tree(source: Path, destination: Path) -> Path:
    """Keeps .git, which may give the version. Leaves out environments and earlier builds."""
    own_folder = destination.parent.resolve()

    def is_unwanted(path: Path) -> bool:
        if not path.is_dir():
            return not (path.is_file() or path.is_symlink())
        return (
            path.name == "__pycache__"
            or (path.parent == source / "build" and path.name.startswith(("lib", "bdist", "temp")))
            or path.resolve() == own_folder
            or any(os.path.exists(path / sign) for sign in _ENVIRONMENT_SIGNS)
        )

    def unwanted(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_unwanted(Path(folder, name))]

    return Path(shutil.copytree(source, destination, symlinks=True, ignore=unwanted))


def save_tree(source: Path, destination: Path) -> None:
    """A digest beside the copy shows later whether it is still whole."""
    temporary = temporary_beside(destination)
    try:
        copy_tree(source, temporary)
        temporary.replace(destination)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
    write_whole(_digest_file(destination), _digest(destination))


def is_saved_whole(tree: Path) -> bool:
    return _digest_file(tree).is_file() and _digest_file(tree).read_bytes() == _digest(tree)


def _digest_file(tree: Path) -> Path:
    return tree.with_name(f"{tree.name}.sha256")


def _digest(tree: Path) -> bytes:
    files = {path.relative_to(tree).as_posix(): path for path in tree.rglob("*") if path.is_file()}
    listing = [(name, file_digest(files[name])) for name in sorted(files)]
    return digest_of(ascii(listing)).encode()
