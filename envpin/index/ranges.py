"""A remote file that can be read like a local one, by range requests."""

from __future__ import annotations

import hashlib
import io
import re
import struct
from pathlib import Path
from typing import IO, cast

from envpin.base import limits
from envpin.distributions.archive import Zip
from envpin.index.listing import RemoteFile, address
from envpin.model.errors import SurroundingsError
from envpin.net.client import Http, save, wrong_hash
from envpin.net.response import CUT_SHORT, Response, Transient

_KB = 1024
_WINDOW = 16 * _KB
_LAST_ENTRIES = 1 * _KB


class NoRanges(Exception):
    """The server does not honour ranges, so the whole file is needed."""


def first_read(size: int, brief: bool = False) -> int:
    """Estimate how much of a wheel's end holds its directory and its .dist-info."""
    if brief:  # a small wheel's METADATA is near enough to come in the same request
        return min(size, _WINDOW if size < limits.MB else _LAST_ENTRIES)
    if size <= limits.SMALL_WHEEL_BYTES:
        return size
    return min(64 * _KB + size // 32, 512 * _KB)


def metadata_from_tail(wheel: RangedFile) -> bytes | None:
    """Read METADATA by showing zipfile only the directory's end, where builders list it."""
    start = wheel.tail.find(b"PK\x01\x02", -_LAST_ENTRIES)
    entries, end = wheel.tail[start:-22], wheel.tail[-22:]
    if start < 0 or not end.startswith(b"PK\x05\x06"):
        return None
    place = struct.pack("<II", len(entries), wheel.size - len(end) - len(entries))
    wheel.tail = wheel.tail[: -len(end)] + end[:12] + place + end[20:]
    archive = Zip(cast(IO[bytes], wheel), "a wheel")
    found = [path for path in archive.files if re.fullmatch(r"[^/]+\.dist-info/METADATA", path)]
    return archive.read(found[0]) if len(found) == 1 else None


class RangedFile(io.RawIOBase):
    """Keeps the file's end, which grows backwards, and windows on anywhere else."""

    def __init__(self, http: Http, file: RemoteFile, whole: Path, brief: bool = False) -> None:
        """Fetch the file's end. If the server sends the whole file, it is saved at `whole`.

        `brief`: only the end of its directory is wanted.
        """
        self._http, self._file, self._whole = http, file, whole
        self._url = address(file)
        self.size = file.size
        self._position = 0
        head = b"" if self.size else self._fetch(0, limits.SMALL_WHEEL_BYTES)
        self._windows = [(0, head)]
        if len(head) == self.size:
            self.tail = head
        else:
            self.tail = self._fetch(self.size - first_read(self.size, brief), self.size)
        if len(self.tail) == self.size and file.sha256:
            digest = hashlib.sha256(self.tail).hexdigest()
            if digest != file.sha256:
                raise wrong_hash(file.name, file.sha256, digest)

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        start = self._position
        end = self.size if size is None or size < 0 else min(start + size, self.size)
        if end <= start:
            return b""
        if end - start > limits.ZIP_DIRECTORY_BYTES:
            megabytes = limits.ZIP_DIRECTORY_BYTES // limits.MB
            raise SurroundingsError(f"{self._file.name} has a directory over {megabytes} MB")
        self._position = end
        tail_start = self.size - len(self.tail)
        if start < tail_start <= end + _WINDOW:
            # Before a directory lies the .dist-info, most of it a RECORD of a third its size.
            wanted = max(0, start - 2 * _WINDOW - (end - start) // 2)
            self.tail = self._fetch(wanted, tail_start) + self.tail
            tail_start = wanted
        if start >= tail_start:
            return self.tail[start - tail_start : end - tail_start]
        return self._in_window(start, end)

    def expect(self, start: int, end: int) -> None:
        """Fetch what is about to be read. Unlike reading, this is safe on several threads."""
        if end + _WINDOW < self.size - len(self.tail):
            self._in_window(start, end)

    def _in_window(self, start: int, end: int) -> bytes:
        for offset, window in self._windows:
            if offset <= start <= end <= offset + len(window):
                return window[start - offset : end - offset]
        self._windows.append((start, window := self._fetch(start, end + _WINDOW)))
        return window[: end - start]

    def _fetch(self, start: int, end: int) -> bytes:
        def read(response: Response) -> bytes | None:
            if response.status == 200:
                save(response, self._whole, self._file.sha256)
                return None
            if response.status in (401, 403):
                raise response.refusal()
            span = re.fullmatch(
                r"bytes (\d+)-(\d+)/(\d+)", response.headers.get("content-range", "")
            )
            if response.status != 206 or not span:
                return None
            first, last, size = map(int, span.groups())
            if (first, last + 1, size) != (start, min(end, size), self.size or size):
                return None
            body = response.body(limits.ZIP_DIRECTORY_BYTES * 2)
            if len(body) != last + 1 - first:
                raise Transient(CUT_SHORT)
            self.size = size
            return body

        body = self._http.get(self._url, read, {"Range": f"bytes={start}-{end - 1}"}, resumes=True)
        if body is None:
            raise NoRanges
        return body
