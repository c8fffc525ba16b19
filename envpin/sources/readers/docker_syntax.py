"""Splits a Dockerfile into instructions, and fills in its own variables."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from envpin.base.paths import shown
from envpin.model.errors import InputError
from envpin.model.words import word_set
from envpin.sources import limits
from envpin.sources.lines import quoted

_KEYWORDS = word_set("""
    ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN SHELL
    STOPSIGNAL USER VOLUME WORKDIR
""")
_HEREDOC = re.compile(r"""(?<!<)<<-?(["']?)([A-Za-z_]\w*)\1""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?([-+])([^{}]*))?\})")
_FLAGS = re.compile(r"(?:--\S+\s+)*")


class Instruction(NamedTuple):
    keyword: str
    flags: str  # such as `--from=builder`
    text: str  # as a shell would be given it. The lines of a here-document follow.
    where: str


def instructions(text: str, path: Path) -> Iterator[Instruction]:
    escape = "`" if re.match(r"(#.*=.*\n)*?# *escape *= *`", text, re.IGNORECASE) else "\\"
    lines = enumerate(map(str.rstrip, text.split("\n")), 1)
    significant = (each for each in lines if each[1] and not each[1].lstrip().startswith("#"))
    for number, line in significant:
        where = shown(path, number)
        while line.endswith(escape) and len(line) <= limits.LINE_LENGTH:
            line = line[:-1] + next(significant, (0, " "))[1]
        if len(line) > limits.LINE_LENGTH:
            raise InputError(f"a line is over {limits.LINE_LENGTH:,} characters", where=where)
        keyword, rest, *_ = *line.split(None, 1), "", ""
        if keyword.upper() not in _KEYWORDS:
            hint = f"if it continues the line before, end that one with `{escape}`"
            message = f"{quoted(keyword)} is no instruction of a Dockerfile"
            raise InputError(message, where=where, hint=hint)
        flags = "".join(_FLAGS.findall(rest)[:1])
        rest = rest.removeprefix(flags)
        with suppress(ValueError, TypeError, RecursionError):
            rest = shlex.join(json.loads(rest)) if rest.startswith("[") else rest
        for _, end in _HEREDOC.findall(rest):
            body = takewhile(end.__ne__, (each.strip() for _, each in lines))
            rest = "\n".join([rest, *body]).replace("\\\n", " ")
        yield Instruction(keyword.upper(), flags, rest, where)


def substituted(text: str, variables: Mapping[str, str]) -> str:
    """Fill in the variables that the file defines. Any other stays as it is written."""

    def value(found: re.Match[str]) -> str:
        known = variables.get(found[1] or found[2])
        if found[3]:
            return (known or found[4]) if found[3] == "-" else (found[4] if known else "")
        return found[0] if known is None else known[:1000]

    return _VARIABLE.sub(value, text)
