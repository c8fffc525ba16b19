"""Prepares a log or a pasted report for reading: plain text, with its warnings told apart."""

from __future__ import annotations

import html
import re

# Patterns backtrack within a word, so this limit keeps their cost in proportion to the text.
_LONG_WORD = re.compile(r"(?<!\S)(\S{200})\S+(\S{200})")
_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b|\\033|\u241b|\ufffd)\[[0-9;?]*[A-Za-z]")
_MARKDOWN_ESCAPE = re.compile(r"(?<!\\)\\(?=[*`<>\[\]()#])|(?<=[\w\s'\"])\\(?=_)(?!\w+[\\.])")
# Colab and VS Code make links of file names and line numbers.
_LINK = re.compile(
    r"\[([^\[\]\n]{1,400})]\([\w-]{2,30}:[^)\s]{0,600}\)|</?a(?: href=[^>\n]{0,600})?>"
)
_QUOTED_LINE = re.compile(r"^(?:[ \t]*>)+ ?", re.MULTILINE)
_DECORATION = re.compile("__|\\*\\*|['\"`\u2018\u2019\u201c\u201d\u200b]")
_SPACE = re.compile(r"[\s\u2500-\u257f]+")

_WARNING = re.compile(
    # Python's, with the line that it blames. Test runners indent both.
    r"^(?:(?P<indent> *)\S.{0,300}:\d+: \w*Warning: .*(?:\n(?P=indent)  \S.*)?"
    r"|(?:.{0,40}\s)?(?:WARN(?:ING)?\b|[Ww]arning:|[WI] \S+:\d+\]|[WI]\d{4} ).*)$",
    re.MULTILINE,
)
# What a finalizer or an exit handler raises is printed, and the program goes on.
_IGNORED = re.compile(
    r"^(?:Exception ignored |Error in (?:atexit\._run_exitfuncs|sys\.exitfunc):).*\n"
    r"(?:Traceback \(most .*\n)?(?: .*\n)*(?:[\w.]+(?::.*)?$)?|^Exception .{1,1000} ignored$",
    re.MULTILINE,
)
_ERROR = re.compile(
    r"Traceback \(most recent|(?:Error|Exception): |\b(?:error|ERROR|[Ff]atal|FATAL)[: ]"
    "|Segmentation fault"
)
_LONGEST_WARNING = 1000  # a longer line is probably a whole log that lost its line breaks


def cleaned(text: str) -> str:
    """Return plain text with its lines kept, `/` in every path, and very long words cut short."""
    text = _LINK.sub(r"\1", without_colours(text).replace("\r\n", "\n").replace("\r", "\n"))
    text = html.unescape(_LONG_WORD.sub(r"\1...\2", text))
    text = re.sub(r"<br ?/?>", "\n", _QUOTED_LINE.sub("", text))
    # Markdown writers escape underscores; in a Windows path the backslash is a separator.
    text = text.replace("\\_", "_") if "\\_\\_" in text else _MARKDOWN_ESCAPE.sub("", text)
    return re.sub(r"\\+", "/", text)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


def flattened(text: str) -> str:
    """Return one line with no quotes or double underscores, which pasting so often loses."""
    return _SPACE.sub(" ", _DECORATION.sub("", text)).strip()


def without_ignored_errors(text: str) -> str:
    return _IGNORED.sub("", text)


def without_warnings(text: str) -> str:
    """Remove warnings and ignored errors, since many of them quote a well-known error."""

    def kept(warning: re.Match[str]) -> str:
        is_collapsed = len(warning[0]) > _LONGEST_WARNING or "Traceback (most" in warning[0]
        return warning[0] if is_collapsed else ""

    return _WARNING.sub(kept, without_ignored_errors(text))


def has_only_warnings(text: str) -> bool:
    rest = without_warnings(text)
    return rest != text and not _ERROR.search(rest)
