"""The copies of git repositories and local packages that `download` saves."""

import shutil
from pathlib import Path

from envpin.base.digests import digest_of, file_digest
from envpin.base.paths import temporary_beside, write_whole
from envpin.distributions.files import SNAPSHOT
from envpin.distributions.shipped import copy_shipped


def save_tree(source: Path, destination: Path) -> None:
    """Copy a package's files, with a digest beside them that shows later if they are whole."""
    temporary = temporary_beside(destination)
    try:
        (copy_shipped(source, temporary) / SNAPSHOT).touch()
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
