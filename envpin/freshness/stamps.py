"""Remembers an answer with the files that it rests on, so that an unchanged lock costs nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.digests import file_digest
from envpin.base.paths import code_stamp, profiles_folder
from envpin.base.pip_config import pip_setting
from envpin.model.settings import Settings

if TYPE_CHECKING:
    from envpin.model.spec import Spec


def rests_on_its_files(spec: Spec, settings: Settings) -> bool:
    """Tell whether only the source's files can change the answer: no variable or local place."""
    indexes = spec.indexes
    places = filter(None, (_index(settings), indexes.index_url, *indexes.extra_urls, indexes.dates))
    is_fixed = all(place.startswith("http") and "${" not in place for place in places)
    has_origins = any(need.origin for need in (*spec.requirements, *spec.constraints))
    return spec.exhaustive and is_fixed and not (indexes.find_links or has_origins)


def meaning_of(argument: str) -> object:
    """Return what decides which source or lock an argument, or the lack of one, stands for."""
    if argument:
        return argument, os.path.exists(argument)
    return sorted(Path("locks").glob("*/envpin.lock"))


def _index(settings: Settings) -> str:
    return settings.index_url or pip_setting("index-url")


def _digest(path: Path) -> tuple[str, list[str]]:
    """Sum up a file, with the names of its neighbours that a reader would look into."""
    beside = os.listdir(path.parent) if path.parent.is_dir() else ()
    return file_digest(path), sorted(name for name in beside if name.endswith((".toml", ".cfg")))


class Stamps:
    def __init__(self, settings: Settings, *question: object, start: float = 0) -> None:
        """`start` is when the files were first read, if that was before now."""
        self._cache = Cache(cache_folder(settings.cache_dir))
        self._start = start or time.time()
        self._key = repr((os.getcwd(), _index(settings), *question))  # only its digest is saved

    def recall(self) -> Any:
        """Return the remembered answer, or None if anything that it rests on has changed."""
        stamp = self._cache.load("stamps", self._key)
        if stamp is None:
            return None
        folder, state, digests, answer = stamp
        is_same = all(_digest(Path(path)) == digest for path, digest in digests.items())
        return answer if is_same and state == self._state(folder) else None

    def remember(self, folder: Path, files: Iterable[Path], answer: Any) -> None:
        place = os.path.abspath(folder)
        digests = {os.path.abspath(path): _digest(path) for path in files}
        sources = (path for path in digests if not Path(path).is_relative_to(place))
        if any(os.path.exists(path) and os.path.getmtime(path) > self._start for path in sources):
            return  # it was saved while the answer was worked out, perhaps after it was read
        self._cache.store("stamps", self._key, (place, self._state(place), digests, answer))

    def forget(self, folder: Path) -> None:
        """Void every answer about this lock."""
        self._cache.store("stamps", os.path.abspath(folder), os.urandom(8))

    def _state(self, folder: str) -> tuple[str, bytes | None]:
        code = code_stamp() + code_stamp(profiles_folder())
        return code, self._cache.load("stamps", folder)
