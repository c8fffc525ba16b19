"""Runs py-rattler's coroutines from ordinary code."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from envpin.base.threads import concurrently

_T = TypeVar("_T")
_BUSY = threading.Semaphore(32)


def wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    """Return the result, from another thread if this one has an event loop, as Jupyter's has."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return concurrently(asyncio.run, [work], 1)[0]
    return asyncio.run(work)  # here, Ctrl-C cancels it


async def on_thread(work: Callable[[], _T]) -> _T:
    """Await blocking work. Unlike `asyncio.to_thread`, this never makes Ctrl-C wait for it."""
    future: Future[_T] = Future()

    def run() -> None:
        with _BUSY:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
