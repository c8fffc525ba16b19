"""Local paths are absolute in memory and relative in a lock, which holds no host path."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from envpin.base.paths import shown
from envpin.base.urls import is_url, local_path, storable, without_credentials
from envpin.model.places import Indexes


def relative(location: str | Path, folder: Path) -> str:
    """Return a path or URL as the lock in `folder` stores it."""
    text = _path_if_local(str(location))
    if not text or is_url(text):
        return storable(text)
    path, start = os.path.abspath(text), os.path.abspath(folder)
    try:
        shared = Path(os.path.commonpath([path, start]))
    except ValueError:  # on different drives
        return Path(path).name
    # A route through the root would spell out the host's folders, and work on no other host.
    if shared == shared.parent:
        return Path(path).name
    return Path(os.path.relpath(path, start)).as_posix()


def absolute(location: str, folder: Path) -> str:
    """Undo `relative`. A bare name that is not beside the lock may be in the current folder."""
    if not location or is_url(location):
        return location
    path = os.path.abspath(folder / location)
    if "/" not in location and not os.path.exists(path):
        # A project's package often has the name of its checkout.
        is_here = not os.path.exists(location) or Path(location, "__init__.py").exists()
        if is_here and Path.cwd().name == location:
            return os.getcwd()
        if os.path.exists(location):
            return os.path.abspath(location)
    return path


def place_key(location: str, folder: Path) -> str:
    """Return what all spellings of one place have in common, for the lock in `folder`."""
    return without_credentials(relative(location, folder)).rstrip("/")


def place_identity(location: str) -> str:
    """Return what tells a place from all others. Two distant folders may share a `place_key`."""
    text = _path_if_local(location)
    return place_key(text, Path()) if is_url(text) else os.path.abspath(text)


def dropping_hint(location: str, first: str = "") -> str:
    """Return a hint, followed by the flag that drops this place."""
    place = without_credentials(location) if is_url(location) else shown(Path(location))
    flag = f"if it is gone for good, lock with --without-place {shlex.quote(place)}"
    return f"{first}; {flag}" if first else flag


def relative_indexes(indexes: Indexes, folder: Path) -> Indexes:
    return _moved(indexes, lambda location: relative(location, folder))


def absolute_indexes(indexes: Indexes, folder: Path) -> Indexes:
    return _moved(indexes, lambda location: absolute(location, folder))


def _moved(indexes: Indexes, move: Callable[[str], str]) -> Indexes:
    return replace(
        indexes,
        index_url=move(indexes.index_url),
        extra_urls=tuple(map(move, indexes.extra_urls)),
        find_links=tuple(map(move, indexes.find_links)),
        tied=tuple((names, move(index)) for names, index in indexes.tied),
        barred=tuple((names, move(index)) for names, index in indexes.barred),
        after_main=tuple(map(move, indexes.after_main)),
        dates=move(indexes.dates),
    )


def _path_if_local(text: str) -> str:
    return str(local_path(text)) if text.startswith("file:") and "${" not in text else text
