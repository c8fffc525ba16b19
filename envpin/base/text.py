"""Turns a file's bytes into text, however an editor or a shell saved it."""

from json import detect_encoding
from pathlib import Path


def decode(raw: bytes) -> str:
    """Decode UTF-8, 16 or 32, with any line ends. Bytes of another encoding are replaced.

    A statistical detector would do worse: it takes a short line such as `a^1.0` for UTF-16.
    """
    return raw.decode(detect_encoding(raw), "replace").replace("\r\n", "\n").replace("\r", "\n")


def text_or_empty(path: Path) -> str:
    """Return a file's text, or an empty string if there is no such file."""
    return decode(path.read_bytes()) if path.is_file() else ""
