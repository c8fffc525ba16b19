"""Pins a local folder by its files."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from envpin.distributions.files import FolderTree

# What building, importing or merely looking at a project leaves in it.
_DERIVED = re.compile(
    r"^(build|dist)/|\.egg-info/|\.(py[cod]|so|o)$|(^|/)(\.DS_Store|\.coverage|\.envpin-.*)$"
)


def source_files(folder: Path) -> list[str]:
    return [path for path in FolderTree(folder).paths if not _DERIVED.search(path)]


def folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in source_files(folder):
        file = folder / path
        if file.is_file():
            digest.update(path.encode(errors="surrogateescape") + b"\0" + _digest_file(file))
    return digest.hexdigest()


def _digest_file(file: Path) -> bytes:
    """git on Windows checks text out with CRLF, which must not change the pin."""
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        is_text = b"\0" not in stream.read(8000)
        stream.seek(0)
        while chunk := stream.readline(2**20) if is_text else stream.read(2**20):
            digest.update(chunk.replace(b"\r\n", b"\n") if is_text else chunk)
    return digest.digest()
