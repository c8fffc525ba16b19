"""Which distribution a module in a pasted traceback probably belongs to."""

from __future__ import annotations

from collections.abc import Collection

from envpin.knowledge.import_map import look_up
from envpin.knowledge.misnomers import RENAMED
from envpin.model.names import name_of, normalise


def likely_distribution(module: str, installed: Collection[str]) -> str:
    """Text shows no file lists, so this goes by names, and prefers one that is installed."""
    parts = module.split(".")
    names = [normalise("-".join(parts[:length])) for length in (3, 2, 1)]
    top = names[-1]
    known = name_of(look_up(module)[1]) or (RENAMED[top][0] if top in RENAMED else top)
    return next((name for name in (*names, known) if name in installed), known)
