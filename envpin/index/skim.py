"""Quick readings of an ordinary zip file. Whatever is unusual or damaged is left to `zipfile`.

`zipfile` takes five times as long over a directory, and a lock reads one for every wheel.
"""

from __future__ import annotations

import os
import re
import struct
import zlib
from typing import IO

from envpin.index import limits

TAIL_BYTES = 4096  # builders put .dist-info last, so its entries end the directory
_END = struct.Struct("<4s6xHII2x")  # signature, entries, the directory's size and offset
_LISTED = struct.Struct("<4s12xI8xHHH12x")  # signature, CRC, lengths of name, extra and comment
_STORAGE = struct.Struct("<10xH4xIIIH12xI")  # method, CRC, packed size, size, name length, offset
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and the extra field
_METADATA_ENTRY = re.compile(rb"PK\x01\x02.{42}[\w.+!-]+\.dist-info/METADATA", re.DOTALL)
_STORED, _DEFLATED = 0, 8


class Unusual(Exception):
    pass


class PlainZip:
    """One with no comment, no prefix, no ZIP64 records, and only ASCII names."""

    def __init__(self, file: IO[bytes]) -> None:
        end = file.seek(0, os.SEEK_END) - _END.size
        if end < 0:
            raise Unusual
        file.seek(end)
        signature, count, size, offset = _END.unpack(file.read(_END.size))
        if signature != b"PK\x05\x06" or offset + size != end:
            raise Unusual
        file.seek(offset)
        self._file, self._directory = file, file.read(size)
        self.files = _files(self._directory, count)  # path: CRC-32

    def read(self, path: str) -> bytes | None:
        if path not in self.files:
            return None
        name, at = path.encode(), len(self._directory)
        while (at := self._directory.rfind(name, _STORAGE.size, at + len(name) - 1)) >= 0:
            entry = self._directory[at - _STORAGE.size : at + len(name)]
            if entry.startswith(b"PK\x01\x02") and _STORAGE.unpack_from(entry)[4] == len(name):
                return _member(self._file, entry)
        raise Unusual


def _files(directory: bytes, count: int) -> dict[str, int]:
    files, text, at = {}, directory.decode("latin-1"), 0
    unpack, header = _LISTED.unpack_from, _LISTED.size
    try:
        for _ in range(count):
            signature, crc, name_length, extra, comment = unpack(directory, at)
            end = at + header + name_length
            if signature != b"PK\x01\x02":
                raise Unusual
            if text[end - 1] != "/":
                files[text[at + header : end]] = crc
            at = end + extra + comment
    except (struct.error, IndexError):
        raise Unusual from None
    names = "".join(files)
    if at != len(directory) or not names.isascii() or "\0" in names or "\\" in names:
        raise Unusual
    return files


def skim_metadata(wheel: IO[bytes], size: int) -> bytes | None:
    """From the last few kilobytes alone: backtracking reads hundreds of wheels, to reject them."""
    wheel.seek(max(0, size - TAIL_BYTES))
    entries = _METADATA_ENTRY.findall(wheel.read())
    try:
        return _member(wheel, entries[0]) if len(entries) == 1 else None
    except Unusual:
        return None


def _member(file: IO[bytes], entry: bytes) -> bytes:
    """`entry` is the member's in the directory, to the end of its name."""
    method, crc, packed_size, full_size, name_length, offset = _STORAGE.unpack_from(entry)
    is_plain = method in (_STORED, _DEFLATED) and len(entry) == _STORAGE.size + name_length
    if not is_plain or max(packed_size, full_size) > limits.METADATA_BYTES:
        raise Unusual
    try:
        file.seek(offset)
        lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        raw = file.read(sum(lengths) + packed_size)[sum(lengths) :]
        if method == _DEFLATED:
            raw = zlib.decompressobj(-zlib.MAX_WBITS).decompress(raw, full_size + 1)
    except (struct.error, zlib.error):
        raise Unusual from None
    if zlib.crc32(raw) != crc:
        raise Unusual
    return raw
