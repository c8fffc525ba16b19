"""The one table of facts about Python's releases."""

from __future__ import annotations

from datetime import date, timedelta
from typing import NamedTuple

END_OF_PYTHON_2 = date(2020, 1, 1)
SETTLING = timedelta(days=90)  # how long packages take to support a new Python


class PythonRelease(NamedTuple):
    """What envpin knows of one X.Y."""

    released: date
    patch: int  # the lowest patch release that an emitted environment has
    last_pip: str = ""  # empty while the pip that envpin usually locks still runs on it
    needs_setuptools: bool = False  # even its newest packages import it without saying so
    is_usable: bool = True  # False: its tools no longer install, so envpin never chooses it


PYTHONS = {
    "2.7": PythonRelease(date(2010, 7, 3), 15, "20.3.4", needs_setuptools=True),
    "3.4": PythonRelease(date(2014, 3, 16), 5, "19.1.1", is_usable=False),
    "3.5": PythonRelease(date(2015, 9, 13), 5, "20.3.4", needs_setuptools=True),
    "3.6": PythonRelease(date(2016, 12, 23), 15, "21.3.1", needs_setuptools=True),
    "3.7": PythonRelease(date(2018, 6, 27), 12, needs_setuptools=True),
    "3.8": PythonRelease(date(2019, 10, 14), 20),
    "3.9": PythonRelease(date(2020, 10, 5), 23),
    "3.10": PythonRelease(date(2021, 10, 4), 18),
    "3.11": PythonRelease(date(2022, 10, 24), 13),
    "3.12": PythonRelease(date(2023, 10, 2), 11),
    "3.13": PythonRelease(date(2024, 10, 7), 7),
    "3.14": PythonRelease(date(2025, 10, 7), 0),
    "3.15": PythonRelease(date(2026, 10, 1), 0),
}
USABLE_PYTHONS = tuple(python for python, release in PYTHONS.items() if release.is_usable)


def python_release(minor: str) -> PythonRelease:
    """Return the facts of an X.Y. One past the table comes out in an October (PEP 602)."""
    return PYTHONS.get(minor) or PythonRelease(date(2011 + int(minor.split(".")[1]), 10, 1), 0)
