"""Telling a namespace package's `__init__.py` from one that holds real code."""

from __future__ import annotations

import re

_PROSE = re.compile(r"""(?s)[rRuU]?('''|\"\"\").*?\1|#[^\n]*""")
_BOILERPLATE = re.compile(
    r"""
      try\s*: | except[\w\s(),]*: | else\s*: | pass
    | import\s+(pkgutil|pkg_resources)
    | from\s+(__future__|pkgutil|pkg_resources)\s+import\s+[\w, ]+
    | (__path__\s*(:[^=\n]+)?=\s*)?
      (__import__\(\s*['"](pkgutil|pkg_resources)['"]\s*\)\.|pkgutil\.|pkg_resources\.)?
      (extend_path|declare_namespace)\([\w\s,]*\)
    | del\s+(pkgutil|pkg_resources|extend_path|declare_namespace)
    | __(author|email|license|copyright)__\s*=[^\n]*
    """,
    re.VERBOSE,
)


def is_namespace_stub(source: bytes) -> bool:
    """Read as text, since it may be Python 2."""
    code = _PROSE.sub("", source.decode("utf-8-sig", "replace"))
    return not _BOILERPLATE.sub("", code).strip("; \t\r\n")
