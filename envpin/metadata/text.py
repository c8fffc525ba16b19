"""Turns a file's bytes into text, however an editor or a shell saved it."""

from __future__ import annotations

import codecs
import re

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODING = re.compile(rb"(?:[^\n]*\n)??[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")


def decode(raw: bytes) -> tuple[str, str]:
    """The text with `\\n` line ends, and what had to be guessed to get it (usually nothing)."""
    text, guess = _decode(raw)
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n"), guess


def _decode(raw: bytes) -> tuple[str, str]:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return _decode_wide(raw, encoding)
    if b"\0" in raw:
        return _decode_mixed(raw), "it holds UTF-16 text with no byte order mark at its start"
    try:
        return raw.decode("utf-8"), ""
    except UnicodeDecodeError:
        pass
    if declared := _CODING.match(raw[:500]):
        try:
            return raw.decode(declared[1].decode()).encode().decode(), ""
        except (LookupError, ValueError):
            pass
    return raw.decode("utf-8", "replace"), ""


def _decode_wide(raw: bytes, encoding: str) -> tuple[str, str]:
    """`echo x >> file` in cmd or bash appends narrow text to what PowerShell wrote."""
    newline = "\n".encode(encoding)
    end = raw.rfind(newline) + len(newline) if newline in raw else len(raw)
    tail = raw[end:]
    if len(tail) > 1 and b"\0" not in tail and tail.isascii():
        text = raw[:end].decode(encoding, "replace") + tail.decode()
        return text, "it is UTF-16 text with plain text appended"
    return raw.decode(encoding, "replace"), ""


def _decode_mixed(raw: bytes) -> str:
    """UTF-16 with no mark, perhaps after plain text. All that is read from it is ASCII."""
    for mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        raw = raw.replace(mark, b"")
    return raw.replace(b"\0", b"").decode("utf-8", "replace")
