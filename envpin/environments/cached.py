"""The environments that `envpin run` keeps in the cache."""

from __future__ import annotations

import os

from envpin.base.paths import cache_folder
from envpin.environments.host import host_resolution, resolution_digest
from envpin.environments.venv import Venv
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings


def cached_environment(stored: StoredLock, settings: Settings) -> Venv:
    """A ready one costs two looks at the disk, and none of the imports that installing needs."""
    resolution = host_resolution(stored.lock)
    digest = resolution_digest(resolution)
    venv = Venv(cache_folder(settings.cache_dir) / "envs" / digest[:16], resolution.target.minor)
    if venv.read_state().digest == digest and venv.python.exists():
        os.utime(venv.root)  # tells `cache prune` that it is in use
    else:
        from envpin.environments.sync import sync

        sync(stored, venv.root, settings)
    return venv
