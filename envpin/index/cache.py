"""The disk cache. A damaged entry is a miss, and an entry that cannot be saved is skipped."""

from __future__ import annotations

import hashlib
import marshal
import os
import zlib
from pathlib import Path
from typing import Any

from envpin.paths import write_whole

_LAYOUT = "v2"
_MARSHAL_VERSION = 4  # every Python that envpin runs on reads this one


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root

    def load(self, kind: str, key: str) -> Any:
        try:
            with open(self._path(kind, key), "rb", buffering=0) as file:
                raw = memoryview(file.read())
        except OSError:
            return None
        is_whole = len(raw) > 4 and raw[:4] == _checksum(key, raw[4:])
        return marshal.loads(raw[4:]) if is_whole else None

    def has(self, kind: str, key: str) -> bool:
        return os.path.exists(self._path(kind, key))

    def store(self, kind: str, key: str, value: Any) -> bool:
        """Whether the entry was saved."""
        raw = marshal.dumps(value, _MARSHAL_VERSION)
        try:
            write_whole(Path(self._path(kind, key)), _checksum(key, raw) + raw)
        except OSError:
            return False
        return True

    def file_path(self, identity: str, filename: str) -> Path:
        """Where a download lies. Installers need the real file name."""
        return self.root / "files" / identity[:32] / filename

    def _path(self, kind: str, key: str) -> str:
        return f"{self.root}/{kind}-{_LAYOUT}/{digest_of(key)[:32]}"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def file_digest(path: Path) -> str:
    """The sha256 of a file, or an empty string if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _checksum(key: str, raw: bytes | memoryview) -> bytes:
    return zlib.crc32(raw, zlib.crc32(key.encode(errors="surrogateescape"))).to_bytes(4)
