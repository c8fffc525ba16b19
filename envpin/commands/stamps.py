"""Remembers an answer with the files that it rests on, so that an unchanged lock costs nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from envpin.base.cache import Cache
from envpin.base.digests import file_digest
from envpin.base.paths import cache_folder, code_stamp, profiles_folder
from envpin.model.settings import Settings


class Stamps:
    def __init__(self, settings: Settings, *question: object) -> None:
        self._cache = Cache(cache_folder(settings.cache_dir))
        self._key = repr((os.getcwd(), *question))

    def recall(self) -> Any:
        """The remembered answer, or None if anything that it rests on has changed."""
        stamp = self._cache.load("stamps", self._key)
        if stamp is None:
            return None
        folder, state, digests, answer = stamp
        is_same = all(file_digest(Path(path)) == digest for path, digest in digests.items())
        return answer if is_same and state == self._state(folder) else None

    def remember(self, folder: Path, files: Iterable[Path], answer: Any) -> None:
        digests = {os.path.abspath(path): file_digest(path) for path in files}
        place = os.path.abspath(folder)
        self._cache.store("stamps", self._key, (place, self._state(place), digests, answer))

    def forget(self, folder: Path) -> None:
        """Void every answer about this lock."""
        self._cache.store("stamps", os.path.abspath(folder), os.urandom(8))

    def _state(self, folder: str) -> tuple[str, bytes | None]:
        code = code_stamp() + code_stamp(profiles_folder())
        return code, self._cache.load("stamps", folder)
