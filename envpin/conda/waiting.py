"""Runs py-rattler's coroutines from ordinary code."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from envpin.base.threads import concurrently

_T = TypeVar("_T")


def wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    """Return the result, from another thread if this one has an event loop, as Jupyter's has."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return concurrently(asyncio.run, [work], 1)[0]
    return asyncio.run(work)  # here, Ctrl-C cancels it
