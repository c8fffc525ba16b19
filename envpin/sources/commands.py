"""Reads a command for the Python programs that it starts. Nothing is run."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from envpin.knowledge.providers import PROGRAMS
from envpin.knowledge.testing import RUNNERS

_PYTHON = re.compile(r"i?python[\d.]*(\.exe)?")
_SHELL = re.compile(r"(ba|z|da)?sh")
_PYTHON_OPTIONS_WITH_VALUE = ("-W", "-X", "-Q")
_MOST_NESTED_SHELLS = 5
_IN_PROSE = re.compile(
    r"(?:^|`)[ \t]*(?:[$>%] ?)?((?:cd \S+ *(?:&&|;) *)?(?:[A-Z_]+=\S+ +)*"
    r"(?:python[\d.]*|pytest|py\.test|nosetests|jupyter)(?: [^`\n]{1,500}|(?=`|$)))",
    re.MULTILINE,
)


class Invocation(NamedTuple):
    """One Python program that a command starts."""

    folder: str  # in which it runs, from the folder of the command
    arguments: tuple[str, ...]  # among them any script
    tool: str = ""  # such as `pytest`
    module: str = ""  # after `-m`
    code: str = ""  # after `-c`

    @property
    def runs_tests(self) -> bool:
        return (self.tool or self.module) in RUNNERS


def invocations(words: Sequence[str], depth: int = 0) -> Iterator[Invocation]:
    """Yield each Python program of a command, looking past wrappers and into a shell's script."""
    for at, word in enumerate(words):
        name, rest = posixpath.basename(word), words[at + 1 :]
        if _SHELL.fullmatch(name) and rest[1:] and re.fullmatch(r"-\w*c", rest[0]):
            yield from _of_script(rest[1], depth + 1) if depth < _MOST_NESTED_SHELLS else ()
            yield from invocations(rest[3:], depth)  # what `exec "$@"` would start
            return
        if _PYTHON.fullmatch(name):
            yield _of_python(rest)
            return
        if name.removeprefix("jupyter-") in PROGRAMS or word.endswith(".py"):
            is_script = word.endswith(".py")
            yield Invocation(
                ".", tuple(words[at:] if is_script else rest), "" if is_script else name
            )
            return


def _of_python(arguments: Sequence[str]) -> Invocation:
    for at, word in enumerate(arguments):
        if word[:2] in ("-m", "-c"):
            value, *rest = (
                [word[2:], *arguments[at + 1 :]] if word[2:] else arguments[at + 1 :] or [""]
            )
            module, code = (value, "") if word[1] == "m" else ("", value)
            return Invocation(".", tuple(rest), module=module, code=code)
        if not word.startswith("-") and arguments[at - 1] not in _PYTHON_OPTIONS_WITH_VALUE:
            return Invocation(".", tuple(arguments[at:]))
    return Invocation(".", ())


def _of_script(script: str, depth: int) -> Iterator[Invocation]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # an open quote, which the shell will report
        return
    folder = "."
    for is_operator, group in groupby(tokens, lambda token: not token.strip(";&|()\n")):
        words = [] if is_operator else list(group)
        if words[:1] == ["cd"]:
            folder = posixpath.join(folder, *words[1:2])
        for each in invocations(words, depth):
            yield each._replace(folder=posixpath.normpath(posixpath.join(folder, each.folder)))


def commands_in_prose(text: str) -> Iterator[tuple[str, ...]]:
    """Yield the Python commands that a README shows, on a line of their own or in backticks."""
    for match in _IN_PROSE.finditer(text.replace("\\\n", " ")):
        line = re.sub(r"\s#.*", "", match[1]).strip()
        try:
            is_plain = not re.search(r"[;&|<>$*]|^[A-Z_]+=", line)
            yield tuple(shlex.split(line)) if is_plain else ("sh", "-c", line)
        except ValueError:
            continue
