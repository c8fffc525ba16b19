"""The environments that `envpin run` keeps in the cache."""

from __future__ import annotations

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import hold_past_exec, mark_grown
from envpin.base.digests import digest_of
from envpin.base.eviction import trim
from envpin.environments.host import (
    InstallChoice,
    environment_digest,
    host_resolution,
    project_folder,
)
from envpin.environments.inventory import read_inventory
from envpin.environments.venv import Venv
from envpin.model.lock import Resolution, StoredLock
from envpin.model.settings import Settings

_DECLARE_SCRIPTS = ("pyproject.toml", "setup.cfg", "setup.py")


def cached_environment(stored: StoredLock, settings: Settings, choice: InstallChoice) -> Venv:
    """Return the lock's own environment in the cache, after syncing it if anything differs.

    A ready one costs a look at its files' dates, and none of the imports of installing.
    """
    resolution, cache = host_resolution(stored.lock, choice), cache_folder(settings.cache_dir)
    digest = environment_digest(stored, resolution)
    # No two locks share one, since a program may save anything in it, a token included.
    name = digest_of(f"{digest} {stored.folder.resolve()}")[:16]
    venv = Venv(cache / "envs" / name, resolution.target.minor)
    hold_past_exec(venv.root)
    if not (_is_ready(venv, digest) and _has_project(venv, stored, resolution, settings)):
        from envpin.environments.sync import sync

        for finding in sync(stored, venv.root, settings, choice).findings:
            settings.progress.notice(finding)
        venv.state_file.touch()
        mark_grown(venv.root)
    trim(cache)
    return venv


def _is_ready(venv: Venv, digest: str) -> bool:
    if venv.read_state().digest != digest or not venv.python.exists():
        return False
    inventory = read_inventory(venv)
    return bool(inventory and inventory.is_in_place(venv) and not inventory.damage(venv))


def _has_project(
    venv: Venv, stored: StoredLock, resolution: Resolution, settings: Settings
) -> bool:
    """Tell whether the project is linked as it is now declared, and built from its sources."""
    project, folder = stored.lock.project, project_folder(stored)
    if not (project and folder):
        return True
    synced = venv.state_file.stat().st_mtime_ns
    homes = {".", *(package.folder for package in project.packages)}
    declarations = [folder / home / name for home in homes for name in _DECLARE_SCRIPTS]
    if any(path.exists() and path.stat().st_ctime_ns > synced for path in declarations):
        return False
    if not any(package.build for package in project.packages):
        return True
    from envpin.environments.placing import is_placed
    from envpin.environments.project_build import builds_digest, project_builds

    builds = project_builds(project, folder, resolution, settings)
    return venv.read_state().builds == builds_digest(builds) and is_placed(venv, folder)
