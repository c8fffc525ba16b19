"""An explicit conda list: the exact files, with their hashes, so that no solver runs."""

from __future__ import annotations

from collections.abc import Iterable

from envpin.model.lock import Lock
from envpin.outputs.conda import variables
from envpin.outputs.heading import heading
from envpin.outputs.plan import MAIN
from envpin.outputs.text import comments, document, slug


def conda_explicit(lock: Lock, subdir: str, addresses: Iterable[str]) -> str:
    """`lock` has one platform. Each address is a URL, `#`, and the file's hash."""
    lines = heading(lock) + comments(
        "This holds Python and the system libraries. conda cannot list pip's packages here.",
        "",
        f"  conda create -n {slug(lock.name)} --file THIS-FILE",
        "",
        f"Then activate it, and run the commands at the top of the lock's {MAIN}.",
    )
    if settings := variables(lock.resolution()):
        lines += comments("Set these variables:", *(f"  {k}='{v}'" for k, v in settings.items()))
    return document([*lines, f"# platform: {subdir}", "@EXPLICIT", *addresses])
