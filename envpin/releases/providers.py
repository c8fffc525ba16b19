"""Tells which distribution provides a module or a tool. None is guessed from a likeness."""

from __future__ import annotations

from collections.abc import Collection

from envpin.knowledge.import_map import is_well_known, look_up
from envpin.knowledge.import_table import providers
from envpin.knowledge.misnomers import RENAMED
from envpin.knowledge.providers import PROGRAMS, STANDARD_MODULES
from envpin.knowledge.stdlib import STDLIB
from envpin.model.names import name_of, normalise


def provider_of(module: str) -> str:
    """Return the well-known distribution that has a module, if there is one."""
    top = module.partition(".")[0]
    if not top or top in STDLIB:
        return STANDARD_MODULES.get(top, "")
    return next((name_of(each.name) for each in providers(module) if each.is_trusted), "")


def provider_of_program(program: str) -> str:
    """Return the distribution of a well-known tool that is written in Python, if it is one."""
    return PROGRAMS.get(program.removeprefix("jupyter-"), "")


def is_trusted(name: str) -> bool:
    """Return whether a word in a message is a well-known distribution's name."""
    found = providers(name.replace("-", "_"))
    return is_well_known(name) or any(name_of(p.name) == name and p.is_trusted for p in found)


def likely_distribution(module: str, installed: Collection[str]) -> str:
    """Guess by names alone which distribution an installed module belongs to."""
    parts = module.split(".")
    names = [normalise("-".join(parts[:length])) for length in (3, 2, 1)]
    top = names[-1]
    known = name_of(look_up(module)[1]) or (RENAMED[top][0] if top in RENAMED else top)
    return next((name for name in (*names, known) if name in installed), known)
