"""Picks the lines that matter out of a tool's output."""

from __future__ import annotations

import re
import shlex

from envpin.knowledge.error_shapes import SHAPES, conda_provider_of, unquoted
from envpin.knowledge.native import COMPILER

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_FAULT = re.compile(
    r"\b(fatal )?error( C\d+)?:|^ERROR\b|^E: |^\w*(Error|Exception)\b|^critical\b"
    r"|Expected sha256|^Got +[0-9a-f]{64}|from versions:|not found$"
)
_TRACEBACK = "Traceback (most recent call last)"
_NOISE = re.compile(
    r"^(DEPRECATION:|\[notice\]|You should consider upgrading|cc1plus: warning)"
    r"|^\S*(cc|\+\+|fortran) (.* )?-(fPIC|shared)\b"
)


def excerpt(log: str, limit: int = 16) -> str:
    """The end of the last traceback or else of the log, after any errors that came before it."""
    lines = [line.rstrip()[:400] for line in _COLOUR.sub("", log).splitlines()]
    lines = [line for line in lines if line.strip() and not _NOISE.search(line)]
    starts = [number for number, line in enumerate(lines) if _TRACEBACK in line]
    start, end = max(len(lines) - limit, 0), len(lines)
    if starts:
        end = min(_exception_line(lines, starts[-1]) + limit // 2, end)
        start = max(starts[-1], end - limit)
    others = lines[:start] + lines[end:]
    errors = list(dict.fromkeys(line for line in others if _FAULT.search(line.strip())))
    shown = [*errors[: limit // 2], *(["..."] if errors else []), *lines[start:end]]
    return "\n".join(shown) or "(it printed nothing)"


def _exception_line(lines: list[str], start: int) -> int:
    """A traceback's frames are indented; the first line that is not names the exception."""
    margin = lines[start].index(_TRACEBACK)
    after = range(start + 1, len(lines))
    return next((n for n in after if lines[n][margin : margin + 1].strip()), len(lines))


def missing_in(log: str) -> str:
    """The flag of `lock` that supplies what a failed build did not find, if one is known."""
    text = unquoted(log)
    for shape in (shape for shape in SHAPES if shape.family.is_native):
        for match in re.finditer(shape.pattern, text):
            spec = conda_provider_of(shape.family, shape.name or match["name"])
            if spec == COMPILER:
                return "--native always"
            if spec:
                return f"--conda {shlex.quote(spec)}"
    return ""
