"""Finds a text attribute in an HDF5 file, by its attribute message and the global heap."""

import re
import struct
from contextlib import suppress
from typing import IO

_STRING, _VARIABLE_LENGTH = 3, 9  # classes of datatype
_LONGEST = 100
_HEAP_BYTES = 2**20


def attribute(stream: IO[bytes], start: bytes, name: str) -> str:
    """Return the first short text of this name whose message lies in `start`, the file's start."""
    key = name.encode() + b"\0"
    # The message's version and flags, three sizes, and in version 3 the name's encoding.
    header = rb"([\x01-\x03]).%s(.{4})[\0\x01]?" % re.escape(struct.pack("<H", len(key)))
    for found in re.finditer(re.escape(key), start):
        message = re.search(header + rb"\Z", start[found.start() - 9 : found.start()], re.DOTALL)
        if message:
            sizes = (len(key), *struct.unpack("<HH", message[2]))
            if message[1] == b"\x01":  # it pads each part
                sizes = tuple(map(_padded, sizes))
            datatype, value = found.start() + sizes[0], found.start() + sum(sizes)
            with suppress(struct.error, OSError, OverflowError, ValueError):
                text = _text(stream, start[datatype : datatype + 8], start[value:][:_LONGEST])
                return text.partition(b"\0")[0].decode("ascii").strip()
    return ""


def _text(stream: IO[bytes], datatype: bytes, value: bytes) -> bytes:
    kind, size = struct.unpack("<B3xI", datatype)
    if kind & 15 == _STRING:
        return value[:size]
    if kind & 15 != _VARIABLE_LENGTH:
        raise ValueError("the attribute is not text")
    length, address, wanted = struct.unpack_from("<IQI", value)
    stream.seek(address)
    heap, position = stream.read(_HEAP_BYTES), 16
    while True:
        index, size = struct.unpack_from("<H6xQ", heap, position)
        if index == wanted:
            return heap[position + 16 :][: min(length, _LONGEST)]
        position += 16 + _padded(size)


def _padded(size: int) -> int:
    return (size + 7) // 8 * 8
