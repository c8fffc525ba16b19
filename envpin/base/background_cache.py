"""A cache that saves in the background, so that no request waits for the disk."""

from __future__ import annotations

import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from envpin.base.cache import Cache


class BackgroundCache(Cache):
    """A cache that serves an entry from memory until it is saved, or for good if it cannot be."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._unsaved: dict[tuple[str, str], tuple[Any, bytes]] = {}
        self._queue: SimpleQueue[tuple[str, str] | None] = SimpleQueue()
        self._saver = threading.Thread(target=self._save_all, daemon=True)
        self._saver.start()
        self._is_closed = False

    def load_with_bulk(self, kind: str, key: str) -> tuple[Any, memoryview]:
        if entry := self._unsaved.get((kind, key)):
            return entry[0], memoryview(entry[1])
        return super().load_with_bulk(kind, key)

    def store(self, kind: str, key: str, value: Any, bulk: bytes = b"") -> None:
        self._unsaved[kind, key] = (value, bulk)
        if self._is_closed:
            self._save(kind, key)
        else:
            self._queue.put((kind, key))

    def close(self) -> None:
        """Wait until all is saved. Later entries are saved at once."""
        self._is_closed = True
        self._queue.put(None)
        self._saver.join()

    def _save_all(self) -> None:
        while place := self._queue.get():
            self._save(*place)

    def _save(self, kind: str, key: str) -> None:
        entry = self._unsaved.get((kind, key))
        if entry and self._write(kind, key, *entry) and self._unsaved.get((kind, key)) is entry:
            self._unsaved.pop((kind, key), None)
