"""The comment that opens each output."""

from __future__ import annotations

from envpin.model.lock import Lock
from envpin.outputs.text import comments


def heading(lock: Lock) -> list[str]:
    # Python and Docker read directives from the first two lines, so no user's text goes there.
    title = f"{lock.name}: Python {', '.join(lock.pythons)} on {', '.join(lock.platforms)}"
    return comments("Written by envpin from envpin.lock. Do not edit: lock again.", "", title, "")
