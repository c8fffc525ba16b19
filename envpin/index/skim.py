"""Finds a wheel's METADATA from its last few kilobytes, without reading its zip directory.

Backtracking reads hundreds of releases that it then rejects, and `zipfile` would fetch and parse
each one's whole file list. Whatever is unusual is left to `zipfile`.
"""

from __future__ import annotations

import re
import struct
import zlib
from typing import IO

from envpin.index import limits

TAIL_BYTES = 4096  # builders put .dist-info last, so its entries end the directory
_ENTRY = struct.Struct("<10xH4xIIIH12xI")  # method, CRC, packed size, size, name length, offset
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and the extra field
_METADATA_ENTRY = re.compile(rb"PK\x01\x02.{42}([\w.+!-]+\.dist-info/METADATA)", re.DOTALL)
_DEFLATED = 8


def skim_metadata(wheel: IO[bytes], size: int) -> bytes | None:
    wheel.seek(max(0, size - TAIL_BYTES))
    entries = list(_METADATA_ENTRY.finditer(wheel.read()))
    if len(entries) != 1:
        return None
    method, crc, packed_size, full_size, name_length, offset = _ENTRY.unpack_from(entries[0][0])
    is_plain = method == _DEFLATED and name_length == len(entries[0][1])
    if not is_plain or max(packed_size, full_size) > limits.METADATA_BYTES:
        return None
    try:
        wheel.seek(offset)
        lengths = _LOCAL_HEADER.unpack(wheel.read(_LOCAL_HEADER.size))
        packed = wheel.read(sum(lengths) + packed_size)[sum(lengths) :]
        raw = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, full_size + 1)
    except (struct.error, zlib.error):
        return None
    return raw if zlib.crc32(raw) == crc else None
