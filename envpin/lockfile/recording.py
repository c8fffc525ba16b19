"""Writes the user's command as a lock's test, with no secret and no path of the host, and back."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from envpin.base.locations import absolute, relative
from envpin.base.secrets import redacted
from envpin.model.errors import InputError
from envpin.model.lock import RecordedTest

_SECRET = r"[\w-]*(?:token|secret|passw(?:or)?d|(?:api|access|secret|private)[-_]?key|credentials?)"
_ASSIGNED = re.compile(rf"(?i)(?<![\w-])(--{_SECRET}[ =]|{_SECRET}=)(?!\$)([^\s;&|'\"]+)")
_PATH = re.compile(r"(?<![\w:/.$})*\]-])(?:/|[A-Za-z]:[\\/])[\w.+@~-][^\s:;,&|'\"()<>]*")
_ON_EVERY_HOST = re.compile(r"/(dev(?!/shm/.)|proc|bin|usr/bin|etc)/|/tmp/?$")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HERE = "PWD"


def recorded(test: RecordedTest, project: Path, lock_folder: Path) -> RecordedTest:
    """Return the test as a lock stores it. Variables stand for whatever may not be stored."""
    outside: dict[str, str] = {}

    def portable(match: re.Match[str]) -> str:
        path = Path(match[0])
        if _ON_EVERY_HOST.match(match[0]) or not Path(*path.parts[:2]).is_dir():
            return match[0]  # the second is no path at all, such as a web page's route
        if path.is_relative_to(project):
            return f"${{{_HERE}}}/{Path(os.path.relpath(path, test.folder)).as_posix()}"
        is_home = path.is_relative_to(Path.home()) and path.parent == Path.home()
        name = "HOME" if is_home else outside.setdefault(str(path.parent), f"DIR{len(outside) + 1}")
        return f"${{{name}}}/{path.name}"

    def hidden(match: re.Match[str]) -> str:
        return f"{match[1]}${{{match[1].strip('-= ').replace('-', '_').upper()}}}"

    words = []
    for before, word in zip(("", *test.command), test.command, strict=False):
        if re.fullmatch(f"(?i)--{_SECRET}", before):
            word = _ASSIGNED.sub(hidden, f"{before}={word.replace(' ', '')}").partition("=")[2]
        word = (
            word.replace(str(project), f"${{{_HERE}}}/{os.path.relpath(project, test.folder)}")
            if " " in str(project)
            else word
        )
        words.append(redacted(_ASSIGNED.sub(hidden, _PATH.sub(portable, word))))
    given = set(_VARIABLE.findall(" ".join(test.command)))
    names = tuple(sorted(set(_VARIABLE.findall(" ".join(words))) - given))
    return RecordedTest(tuple(words), relative(test.folder, lock_folder), test.pass_after, names)


def located(test: RecordedTest, lock_folder: Path) -> RecordedTest:
    """Return a stored test with its own folder filled in, for reading what it would start."""
    folder = absolute(test.folder, lock_folder)
    words = (word.replace(f"${{{_HERE}}}", folder) for word in test.command)
    is_ours = _HERE in test.variables
    return replace(test, command=tuple(words) if is_ours else test.command, folder=folder)


def runnable(test: RecordedTest, lock_folder: Path) -> RecordedTest:
    """Return a stored test as it can run here, or raise InputError."""
    test, hint = located(test, lock_folder), "or give another command after --"
    if not os.path.isdir(test.folder):
        raise InputError("the folder of the lock's test is not here", hint=f"restore it, {hint}")
    if unset := [name for name in test.variables if name != _HERE and name not in os.environ]:
        message = f"the lock's test needs {', '.join(unset)}: {' '.join(test.command)}"
        raise InputError(message, hint=f"set {'it' if len(unset) == 1 else 'them'}, {hint}")

    def value(match: re.Match[str]) -> str:
        return os.environ[match[1]] if match[1] in test.variables else match[0]

    return replace(test, command=tuple(_VARIABLE.sub(value, word) for word in test.command))
