"""Finds the install commands in a line of shell, however they are spelt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from envpin.sources.readers.options import words

_QUOTED = r""""[^"]*"|'[^']*'"""
_MARKER = r";(?= *(?:python|sys|platform|os|implementation)_)"
_COMMAND = re.compile(rf"(?:{_QUOTED}|\$\([^)]*\)|{_MARKER}|&(?![&\s]|$)|[^;|&])+")
# `a>=1` is taken for a requirement, as its author meant it, though a shell would redirect.
_REDIRECTION = re.compile(r"(?:^|\s)(?:[12&]?>>?(?:\s|[/&])|[12&]>|>>|<\s(?!\d)).*|(?<=\w)>/.*")
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s)#.*")
_PRINTS = re.compile(r"(echo|printf|grep|cat|sed|man|which|apt|apt-get)\s")
_SHELL = re.compile(r"(?:^|[\s/])(?:ba|z|da)?sh +-\w*c +(.*)")
_OPTIONS = r"(?: +-\S+(?: +[^\s-]\S*)??)*?"
_INSTALLERS = {
    "pip": rf"""(?:pip[\d.]*(?:\.exe)?["']?{_OPTIONS} +install|easy_install[\d.-]*)""",
    "uninstall": rf"""pip[\d.]*(?:\.exe)?["']?{_OPTIONS} +uninstall""",
    "conda": rf"(?:conda|mamba|micromamba){_OPTIONS} +(?:install|create)",
    "other": r"(?:(?:uv|poetry|pdm|pixi) +add|(?:pipenv|poetry|pdm|pixi) +install"
    r"|(?:uv|pdm|pipenv) +sync|setup\.py +(?:install|develop)"
    r"|(?:conda|mamba|micromamba) +env +(?:update|create))",
}
_INSTALLER = re.compile(
    r"""(?:^|[\s/\\"'(]|-m)(?:{})(?:\s+|$)""".format(
        "|".join(f"(?P<{name}>{pattern})" for name, pattern in _INSTALLERS.items())
    )
)


class Install(NamedTuple):
    tool: str  # a key of _INSTALLERS
    arguments: str
    command: str


def commands(line: str) -> list[str]:
    line = _COMMENT.sub(lambda match: match[1] or "", line)
    return [command.strip().lstrip("( ") for command in _COMMAND.findall(line)]


def installs(line: str) -> Iterator[Install]:
    for command in commands(line):
        if inner := _SHELL.search(command):
            yield from installs("".join(words(inner[1])[:1]))
        elif (found := _INSTALLER.search(command)) and not _PRINTS.match(command):
            arguments = _REDIRECTION.sub("", command[found.end() :]).strip()
            if "(" not in arguments:
                arguments = arguments.rstrip(") ")  # of a subshell
            yield Install(str(found.lastgroup), arguments, command)
