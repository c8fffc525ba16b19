"""Telling files that give an importer nothing from files that hold real code."""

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
    | __path__\s*=\s*locals\(\)\[['"]__path__['"]\]
    | del\s+(pkgutil|pkg_resources|extend_path|declare_namespace)
    | __(author|email|license|copyright)__\s*=[^\n]*
    """,
    re.VERBOSE,
)
_PREAMBLE = re.compile(r"^(import |from __future__ import |__all__ *=).*", re.MULTILINE)
_LAUNCHER = re.compile(
    r"""((__version__ *=|from __future__ import |import )[^\n]*\n\s*)*"""
    r"""if __name__ *== *['"]__main__['"] *:(?!.*\n\S).*""",
    re.DOTALL,
)


def is_namespace_stub(source: bytes) -> bool:
    return not _BOILERPLATE.sub("", _code(source)).strip("; \t\r\n")


def is_launcher(source: bytes) -> bool:
    """Tell whether a module only serves `python -m`, as jupyter's jupyter.py does."""
    return bool(_LAUNCHER.fullmatch(_code(source).strip()))


def is_fallback(source: bytes, module: str) -> bool:
    """Tell whether a module only stands in for a package of its name, as pytest's py.py does."""
    alias = rf"""sys\.modules\[['"]{re.escape(module)}\.\w+['"]\] *= *[\w.]+"""
    rest, aliases = re.subn(alias, "", _code(source))
    return bool(aliases) and not _PREAMBLE.sub("", rest).strip()


def _code(source: bytes) -> str:
    """Strip comments and docstrings, as text, since the source may be Python 2."""
    return _PROSE.sub("", source.decode("utf-8-sig", "replace")).replace("\r", "")
