"""Finds the folder that is envpin's cache."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

MARKER = ".envpin-cache"
_SUBFOLDER = "envpin-cache"
# A cache that an earlier release made has no marker, and is known by holding only these.
_EARLIER_PROOF = re.compile(r"(listings|stamps|metadata)-v\d")
_EARLIER_PARTS = re.compile(r"[a-z-]+-v\d|archives|built|conda|envs|files|git|pythons")


def cache_folder(chosen: Path | None) -> Path:
    """Return the cache's folder, after marking it as envpin's if it is new."""
    folder = find_cache(chosen)
    if not (folder / MARKER).exists():
        with suppress(OSError):  # a cache that cannot be written still serves
            folder.mkdir(parents=True, exist_ok=True)
            (folder / MARKER).write_text("`envpin cache prune` deletes what is in this folder.\n")
    return folder


def find_cache(chosen: Path | None) -> Path:
    """Return the chosen folder, or one inside it if it holds anything else. Nothing is written."""
    folder = _chosen_or_usual(chosen)
    try:
        names = os.listdir(folder)
    except OSError:
        return folder
    visible = [name for name in names if not name.startswith((".", "lost+found"))]
    is_earlier = any(map(_EARLIER_PROOF.fullmatch, visible)) and all(
        map(_EARLIER_PARTS.fullmatch, visible)
    )
    return folder if MARKER in names or not visible or is_earlier else folder / _SUBFOLDER


def _chosen_or_usual(chosen: Path | None) -> Path:
    if given := chosen or os.environ.get("ENVPIN_CACHE_DIR"):
        return Path(given).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("envpin", appauthor=False)
