"""The disk cache. A damaged entry is a miss, and an entry that cannot be saved is skipped."""

from __future__ import annotations

import marshal
import mmap
import os
import sys
import zlib
from pathlib import Path
from stat import S_ISDIR
from typing import Any

from envpin.base.digests import digest_of
from envpin.base.paths import write_whole
from envpin.base.scanning import scan

_LAYOUT = "v2"
_MARSHAL_VERSION = 4  # every Python that envpin runs on reads this one
_MAPPED_BYTES = 1 << 20  # few are so large, and each map holds a file open


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root

    def has_any(self, kind: str) -> bool:
        return os.path.isdir(os.path.dirname(self._path(kind, "")))

    def load(self, kind: str, key: str) -> Any:
        return self.load_with_bulk(kind, key)[0]

    def load_with_bulk(self, kind: str, key: str) -> tuple[Any, memoryview]:
        try:
            raw = _read(self._path(kind, key))
        except OSError:
            raw = memoryview(b"")
        if len(raw) <= 8 or raw[:4] != _checksum(key, raw[4:]):
            return None, raw[:0]
        end = 8 + int.from_bytes(raw[4:8])
        return marshal.loads(raw[8:end]), raw[end:]

    def store(self, kind: str, key: str, value: Any, bulk: bytes = b"") -> None:
        """Save a value. `bulk` is for bytes that are seldom all read again."""
        self._write(kind, key, value, bulk)

    def _write(self, kind: str, key: str, value: Any, bulk: bytes) -> bool:
        packed = marshal.dumps(value, _MARSHAL_VERSION)
        head = len(packed).to_bytes(4) + packed
        try:
            write_whole(Path(self._path(kind, key)), _checksum(key, head, bulk) + head, bulk)
        except OSError:
            return False
        return True

    def file_path(self, identity: str, filename: str) -> Path:
        """Return where a download is kept. It has its real name, which installers need."""
        return Path(f"{self.root}/files/{identity[:32]}/{filename}")

    def note(self, path: Path) -> None:
        """Remember a file or a folder of the cache as it is now, when it is known to be sound."""
        self.store("sound", str(path), _fingerprint(path))

    def is_as_noted(self, path: Path) -> bool | None:
        """Tell whether its files still have their sizes and dates. None: it was never noted."""
        noted = self.load("sound", str(path))
        return None if noted is None else bool(noted == _fingerprint(path))

    def _path(self, kind: str, key: str) -> str:
        return f"{self.root}/{kind}-{_LAYOUT}/{digest_of(key)[:32]}"


def _fingerprint(path: Path) -> str:
    files = {"": path.stat()} if path.is_file() else scan(str(path))
    listed = ((n, s.st_size, s.st_mtime_ns) for n, s in files.items() if not S_ISDIR(s.st_mode))
    return digest_of(ascii(sorted(listed)))


def _read(path: str) -> memoryview:
    with open(path, "rb", buffering=0) as file:
        # Mapping saves a copy, but on Windows it would keep the entry from being replaced.
        if os.fstat(file.fileno()).st_size > _MAPPED_BYTES and sys.platform != "win32":
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return memoryview(file.readall())


def _checksum(key: str, *parts: bytes | memoryview) -> bytes:
    crc = zlib.crc32(key.encode(errors="surrogateescape"))
    for part in parts:
        crc = zlib.crc32(part, crc)
    return crc.to_bytes(4)
