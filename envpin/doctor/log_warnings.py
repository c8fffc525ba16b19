"""Tells a log's warnings from its errors, since many warnings quote a well-known error."""

from __future__ import annotations

import re

_WARNING = re.compile(
    # Python's, with the line that it blames. Test runners indent both.
    r"^(?:(?P<indent> *)\S.{0,300}:\d+: \w*Warning: .*(?:\n(?P=indent)  \S.*)?"
    r"|(?:.{0,40}\s)?(?:WARN(?:ING)?\b|[Ww]arning:|[WI] \S+:\d+\]|[WI]\d{4} ).*)$",
    re.MULTILINE,
)
_ERROR = re.compile(
    r"Traceback \(most recent|\b\w*(?:Error|Exception): |\b(?:error|ERROR|[Ff]atal|FATAL)[: ]"
    "|Segmentation fault"
)
_LONGEST_LINE = 1000  # a longer one is probably a whole log that lost its line breaks


def without_warnings(text: str) -> str:
    def kept(warning: re.Match[str]) -> str:
        is_collapsed = len(warning[0]) > _LONGEST_LINE or "Traceback (most" in warning[0]
        return warning[0] if is_collapsed else ""

    return _WARNING.sub(kept, text)


def has_only_warnings(text: str) -> bool:
    rest = without_warnings(text)
    return rest != text and not _ERROR.search(rest)
