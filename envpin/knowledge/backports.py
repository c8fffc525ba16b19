"""Distributions that give an old Python a later one's standard module."""

from __future__ import annotations

from typing import NamedTuple


class Backport(NamedTuple):
    harmful_from: str = ""  # the first Python whose own module it would break
    module: str = ""  # importing this is reason to lock it, on a Python that lacks the module
    marks_python2: bool = False  # a freeze that lists several of these was made on Python 2


BACKPORTS = {
    "asyncio": Backport("3.4"),
    "backports-abc": Backport(marks_python2=True),
    "backports-functools-lru-cache": Backport(marks_python2=True),
    "backports-shutil-get-terminal-size": Backport(marks_python2=True),
    "backports-ssl-match-hostname": Backport(marks_python2=True),
    "backports-zoneinfo": Backport("3.9"),
    "configparser": Backport(module="configparser"),
    "contextvars": Backport("3.7", "contextvars"),
    "dataclasses": Backport("3.7", "dataclasses"),
    "enum": Backport("3.4"),
    "enum34": Backport("3.4", "enum", marks_python2=True),
    "faulthandler": Backport("3"),
    "funcsigs": Backport(marks_python2=True),
    "functools32": Backport("3", marks_python2=True),
    "future": Backport(module="builtins"),
    "futures": Backport("3", "concurrent", marks_python2=True),
    "ipaddress": Backport("3", marks_python2=True),
    "pathlib": Backport("3.4", "pathlib"),
    "pickle5": Backport("3.8"),
    "pysqlite": Backport("3", marks_python2=True),
    "ruamel-ordereddict": Backport("3", marks_python2=True),
    "singledispatch": Backport(marks_python2=True),
    "statistics": Backport("3.4"),
    "subprocess32": Backport("3", marks_python2=True),
    "typing": Backport("3.5", "typing"),
    "wsgiref": Backport(marks_python2=True),
}


def harmful_from(name: str) -> str:
    return BACKPORTS.get(name, Backport()).harmful_from
