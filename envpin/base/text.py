"""Turns a file's bytes into text, however an editor or a shell saved it."""

from json import detect_encoding


def decode(raw: bytes) -> str:
    """UTF-8, 16 or 32, with any line ends. A code page's letters, seen in comments, are replaced.

    A statistical detector would do worse: it takes a short line such as `a^1.0` for UTF-16.
    """
    return raw.decode(detect_encoding(raw), "replace").replace("\r\n", "\n").replace("\r", "\n")
