"""Recognises an environment that envpin made, which is mended through its lock and not by pip."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from envpin.environments.host import environment_digest, host_resolution
from envpin.environments.venv import STATE_NAME, Venv
from envpin.lockfile import store
from envpin.lockfile.store import LOCK_NAME
from envpin.model.errors import InputError

UNKNOWN_LOCK = "LOCK"
_ROOT = re.compile(r"""(?<![^\s"'(])([^\s"'(]{1,400}?)/(?:lib/python[\d.]+|Lib)/site-packages/""")
_IN_CACHE = re.compile(r"/envs/[0-9a-f]{16}$|/envpin-(?:search|verify)-")


def lock_of(root: Path, here: Path) -> str:
    """Return the folder below `here` of the lock that made an environment, if a lock did."""
    if not (root / STATE_NAME).is_file():
        return ""
    digest = Venv(root, "").read_state().digest
    for path in sorted((*here.glob(f"locks/*/{LOCK_NAME}"), *here.glob(f"*/{LOCK_NAME}"))):
        with suppress(InputError):
            stored = store.read(path)
            if environment_digest(stored, host_resolution(stored.lock)) == digest:
                return path.parent.relative_to(here).as_posix()
    return UNKNOWN_LOCK


def lock_behind(text: str, here: Path) -> str:
    """Return `lock_of` the environment that the paths in a traceback lie in."""
    for root in list(dict.fromkeys(_ROOT.findall(text)))[:3]:
        with suppress(OSError, ValueError):
            if lock := lock_of(here / root, here):
                return lock
        if _IN_CACHE.search(root):
            return UNKNOWN_LOCK
    return ""
