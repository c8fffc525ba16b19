"""packaging's verdicts on markers and tags, which a lock saves for the next.

Importing the modules that give them would be a tenth of a warm lock.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar

T = TypeVar("T")

verdicts: dict[str, Any] = {}


def remembered(function: Callable[..., T]) -> Callable[..., T]:
    """For a pure function whose arguments' `repr` tells them apart, and whose value is plain."""

    @wraps(function)
    def recall(*arguments: object) -> Any:
        question = f"{function.__name__}{arguments!r}"
        if question not in verdicts:
            verdicts[question] = function(*arguments)
        return verdicts[question]

    return cache(recall)
