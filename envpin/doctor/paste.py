"""Undoing what terminals, notebooks, Markdown and Windows do to a traceback."""

from __future__ import annotations

import html
import re

_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b|\\033|\u241b|\ufffd)\[[0-9;]*[A-Za-z]")
_MARKDOWN_ESCAPE = re.compile(r"(?<!\\)\\(?=[*`<>\[\]()#])|(?<=[\w\s'\"])\\(?=_)(?!\w+[\\.])")
# Colab and VS Code make links of file names and line numbers.
_LINK = re.compile(
    r"\[([^\[\]\n]{1,400})]\([\w-]{2,30}:[^)\s]{0,600}\)|</?a(?: href=[^>\n]{0,600})?>"
)
_QUOTED_LINE = re.compile(r"^(?:[ \t]*>)+ ?", re.MULTILINE)
_DECORATION = re.compile("__|\\*\\*|['\"`\u2018\u2019\u201c\u201d\u200b]")
_SPACE = re.compile(r"[\s\u2500-\u257f]+")


def cleaned(text: str) -> str:
    """Plain text with its lines kept, and `/` between the parts of every path."""
    text = html.unescape(_COLOUR.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"<br ?/?>", "\n", _QUOTED_LINE.sub("", _LINK.sub(r"\1", text)))
    # Markdown writers escape underscores; in a Windows path the backslash is a separator.
    text = text.replace("\\_", "_") if "\\_\\_" in text else _MARKDOWN_ESCAPE.sub("", text)
    return re.sub(r"\\+", "/", text)


def flattened(text: str) -> str:
    """One line with no quotes or double underscores, which pasting so often loses.

    Signatures and pastes both pass through here, so it makes no odds whether they were lost.
    """
    return _SPACE.sub(" ", _DECORATION.sub("", text)).strip()
