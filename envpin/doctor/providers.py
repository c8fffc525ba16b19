"""Which distribution to add for a missing module or tool. None is guessed from a likeness."""

from __future__ import annotations

from envpin.knowledge.import_table import providers
from envpin.knowledge.stdlib import STDLIB
from envpin.model.names import name_of

_REPUBLISHED = """
    aifc cgitb chunk crypt imghdr mailcap nntplib pipes smtpd sndhdr sunau telnetlib uu xdrlib
"""
# Modules that some Pythons lack.
_STANDARD = {
    **{module: f"standard-{module}" for module in _REPUBLISHED.split()},
    **{module: module for module in ("contextvars", "dataclasses", "pathlib", "typing")},
    "asynchat": "pyasynchat",
    "asyncore": "pyasyncore",
    "audioop": "audioop-lts",
    "cgi": "legacy-cgi",
    "cgitb": "legacy-cgi",
    "concurrent": "futures",
    "distutils": "setuptools",
    "enum": "enum34",
    "imp": "zombie-imp",
    "zoneinfo": "backports-zoneinfo",
}
# Tools that a project's tests are run with, and that it seldom declares.
_PROGRAMS = {
    **{name: name for name in ("behave", "coverage", "gunicorn", "ipython", "nose2", "papermill")},
    "cython": "cython",
    "jupyter": "jupyter-core",
    "nbconvert": "nbconvert",
    "notebook": "notebook",
    "nosetests": "nose",
    "py.test": "pytest",
    "pytest": "pytest",
    "uvicorn": "uvicorn",
}


def provider_of(module: str) -> str:
    """Empty unless a well-known distribution has the module."""
    top = module.partition(".")[0]
    if not top or top in STDLIB:
        return _STANDARD.get(top, "")
    return next((name_of(each.name) for each in providers(module) if each.is_trusted), "")


def provider_of_program(program: str) -> str:
    """Empty unless it is a well-known tool that is written in Python."""
    return _PROGRAMS.get(program.removeprefix("jupyter-"), "")
