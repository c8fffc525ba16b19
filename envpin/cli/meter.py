"""How far a batch of downloads has come."""

from time import monotonic


class Meter:
    def __init__(self, files: int, size: int, interval: float) -> None:
        self._files, self._size, self._interval = files, size, interval
        self._started = self._shown = monotonic()
        self._held: dict[str, int] = {}  # the bytes of each file, fetched or found in the cache
        self._finished = self._fetched = 0

    def receive(self, filename: str, count: int) -> None:
        self._held[filename] = self._held.get(filename, 0) + count
        self._fetched += count

    def finish(self, filename: str, size: int) -> None:
        self._held[filename] = size or self._held.get(filename, 0)
        self._finished += 1

    def line_if_due(self) -> str:
        if (now := monotonic()) - self._shown < self._interval:
            return ""
        self._shown, held = now, sum(list(self._held.values()))
        amount = f"{held / 1e6:,.0f} of {max(held, self._size) / 1e6:,.0f} MB"
        rate = self._fetched / 1e6 / (now - self._started)
        return f"{self._finished} of {self._files} files, {amount}, {rate:,.1f} MB/s"
