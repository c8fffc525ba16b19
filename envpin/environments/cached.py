"""The environments that `envpin run` keeps in the cache."""

from __future__ import annotations

import os

from envpin.base.cache_folder import cache_folder, hold
from envpin.environments.host import Choice, environment_digest, host_resolution
from envpin.environments.seals import has_unsealed
from envpin.environments.venv import Venv
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings


def cached_environment(stored: StoredLock, settings: Settings, choice: Choice) -> Venv:
    """A ready one costs a look at its files' dates, and none of the imports of installing."""
    resolution = host_resolution(stored.lock, choice)
    digest = environment_digest(stored, resolution)
    venv = Venv(cache_folder(settings.cache_dir) / "envs" / digest[:16], resolution.target.minor)
    hold(venv.root)
    is_ready = venv.read_state().digest == digest and venv.python.exists()
    if is_ready and not has_unsealed(venv.site_packages):
        os.utime(venv.root)  # tells `cache prune` that it is in use
        return venv
    from envpin.environments.sync import sync

    for finding in sync(stored, venv.root, settings, choice).findings:
        settings.progress.notice(finding)
    return venv
