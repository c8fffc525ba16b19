"""Which distribution to add for a missing module. A name is never guessed from a likeness."""

from __future__ import annotations

from envpin.knowledge.import_map import look_up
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


def provider_of(module: str) -> str:
    """Empty if no curated list knows the module."""
    return _STANDARD.get(module.partition(".")[0]) or name_of(look_up(module)[1])
