"""Shows in a log that a long stage is alive, as a spinner does on a terminal."""

import threading
from collections.abc import Callable
from time import monotonic

FIRST_SECONDS, LONGEST_SECONDS = 10.0, 60.0  # of silence


class Pulse:
    """Names the stages that are under way whenever nothing has been printed for a while."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._stopped = show, threading.Event()
        self._stages: dict[threading.Thread, tuple[str, float]] = {}  # builds run side by side
        self._heard, self._silence = monotonic(), FIRST_SECONDS
        threading.Thread(target=self._beat, daemon=True).start()

    def begin(self, stage: str) -> None:
        self._stages.pop(threading.current_thread(), None)
        self._stages[threading.current_thread()] = stage.strip(), monotonic()

    def hear(self) -> None:
        """Note that something else was printed."""
        self._heard, self._silence = monotonic(), FIRST_SECONDS

    def stop(self) -> None:
        self._stopped.set()

    def _beat(self) -> None:
        while not self._stopped.wait(FIRST_SECONDS / 10):
            if (now := monotonic()) - self._heard < self._silence:
                continue
            self._heard, self._silence = now, min(2 * self._silence, LONGEST_SECONDS)
            stages = [(t, *stage) for t, stage in list(self._stages.items()) if t.is_alive()]
            # A thread that has started others only waits for them.
            stages = [each for each in stages if each[0].daemon] or stages
            if stages:
                listed = (f"{stage} ({_duration(now - began)})" for _, stage, began in stages)
                self._show(f"  still at work: {'; '.join(listed)}")


def _duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
