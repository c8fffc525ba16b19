"""Doing each piece of work once, and some of it ahead of need."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
V = TypeVar("V")


def cores() -> int:
    """Return how many cores this process may use, which on a cluster are few of the machine's."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def concurrently(work: Callable[[T], V], items: Iterable[T], threads: int) -> list[V]:
    """Map `work` over the items on threads. A failure is raised once running work has ended.

    Unlike an executor's, these threads are daemons, so Ctrl-C does not wait for them.
    """
    pending = deque(enumerate(items))
    results: dict[int, V] = {}
    errors: dict[int, BaseException] = {}

    def drain() -> None:
        with suppress(IndexError):
            while not errors:
                position, item = pending.popleft()
                try:
                    results[position] = work(item)
                except BaseException as error:
                    errors[position] = error

    count = min(threads, len(pending))
    workers = [threading.Thread(target=drain, daemon=True) for _ in range(count)]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            _join(worker)
    finally:
        pending.clear()
    if errors:
        raise errors[min(errors)]
    return [results[position] for position in sorted(results)]


def meanwhile(work: Callable[[], V]) -> Callable[[], V]:
    """Start the work, and return a function that waits for its result or its error."""
    once: Once[None, V] = Once()

    def attempt() -> None:
        with suppress(Exception):
            once.get(None, work)

    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()

    def result() -> V:
        _join(worker)
        return once.get(None, work)

    return result


@contextmanager
def in_batches(work: Callable[[list[T]], None]) -> Iterator[Callable[[T], None]]:
    """Yield a function that queues an item, for `work` to take with all others that wait.

    It is work ahead of need: its errors, and the items that still wait at the end, are dropped.
    """
    waiting: deque[T] = deque()
    wake = threading.Semaphore(0)
    ended = threading.Event()

    def add(item: T) -> None:
        waiting.append(item)
        wake.release()

    def drain() -> None:
        while wake.acquire() and not ended.is_set():
            if batch := [waiting.popleft() for _ in range(len(waiting))]:
                with suppress(Exception):
                    work(batch)

    worker = threading.Thread(target=drain, daemon=True)
    worker.start()
    try:
        yield add
    finally:
        ended.set()
        wake.release()
    _join(worker)


def _join(worker: threading.Thread) -> None:
    while worker.is_alive():
        worker.join(0.2)  # on Windows, Ctrl-C cannot break an endless wait


class Once(Generic[K, V]):
    """The first thread to ask computes a key's value or error; the others wait for it."""

    def __init__(self) -> None:
        self._values: dict[K, V] = {}
        self._errors: dict[K, Exception] = {}
        self._locks: dict[K, threading.Lock] = {}

    def __contains__(self, key: K) -> bool:
        return key in self._values

    def get(self, key: K, compute: Callable[[], V]) -> V:
        if key in self._values:
            return self._values[key]
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._errors:
                raise self._errors[key]
            if key not in self._values:
                try:
                    self._values[key] = compute()
                except Exception as error:
                    self._errors[key] = error
                    raise
        return self._values[key]


class Prefetcher:
    """Runs guesses at what will be needed.

    Nothing runs until `start`, at the first cache miss, so that a warm run makes no request.
    A guess's error is dropped: whoever really needs that answer meets the error again.
    """

    def __init__(self, workers: int) -> None:
        self._queue: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._workers = workers
        self._starting = threading.Lock()
        self._started = False
        self._stopped = False

    def soon(self, task: Callable[[], object]) -> None:
        self._queue.put(task)

    def start(self) -> None:
        if not self._stopped and self._starting.acquire(blocking=False):
            self._started = True
            for _ in range(self._workers):
                # Daemons, so that a stalled guess never delays the exit.
                threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        for _ in range(self._workers * self._started):
            self._queue.put(lambda: None)

    def _work(self) -> None:
        while True:
            task = self._queue.get()
            if self._stopped:
                return
            with suppress(Exception):
                task()
