"""Picks the lines that matter out of a tool's output."""

from __future__ import annotations

import re
import shlex

from envpin.failures.causes import said_by_tools
from envpin.failures.text import cleaned, without_colours, without_ignored_errors
from envpin.failures.tracebacks import HEADING
from envpin.knowledge.native import COMPILER
from envpin.model.words import shortened

_FAULT = re.compile(
    r"\b(fatal )?error( C\d+)?:|^ERROR\b|^E: |^E +\w*Error\b|^\w*(Error|Exception)\b|^critical\b"
    r"|Expected sha256|^Got +[0-9a-f]{64}|from versions:|not found$"
)
_NOISE = re.compile(
    r"^(DEPRECATION:|\[notice\]|You should consider upgrading|cc1plus: warning)"
    r"|^\S*(cc|\+\+|fortran) (.* )?-(fPIC|shared)\b"
)


def excerpt(log: str, limit: int = 16) -> str:
    """Return the end of the last traceback or else of the log, after any earlier errors."""
    plain = without_ignored_errors(without_colours(log))
    lines = [shortened(line.rstrip(), 400) for line in plain.splitlines()]
    lines = [line for line in lines if line.strip() and not _NOISE.search(line)]
    starts = [number for number, line in enumerate(lines) if HEADING in line]
    start, end = max(len(lines) - limit, 0), len(lines)
    if starts:
        end = min(_exception_line(lines, starts[-1]) + limit // 2, end)
        start = max(starts[-1], end - limit)
    others = lines[:start] + lines[end:]
    errors = list(dict.fromkeys(line for line in others if _FAULT.search(line.strip())))
    shown = [*errors[: limit // 2], *(["..."] if errors else []), *lines[start:end]]
    return "\n".join(shown) or "(it printed nothing)"


def _exception_line(lines: list[str], start: int) -> int:
    """Return the number of a traceback's first line that is not indented, as its frames are."""
    margin = lines[start].index(HEADING)
    after = range(start + 1, len(lines))
    return next((n for n in after if lines[n][margin : margin + 1].strip()), len(lines))


def missing_in(log: str) -> str:
    """Return the flag of `lock` that supplies what a failed build did not find, if one is known."""
    spec = next(filter(None, (each.conda_spec for each in said_by_tools(cleaned(log)))), "")
    return "--native always" if spec == COMPILER else spec and f"--conda {shlex.quote(spec)}"
