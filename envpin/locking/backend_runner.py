"""Runs a build backend to learn what it requires. Only `--allow-build` leads here."""

from __future__ import annotations

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from envpin.base.locations import relative_indexes
from envpin.environments.backend import built_metadata
from envpin.environments.errors import BuildFailed
from envpin.index.client import Index
from envpin.index.locked_files import LockedFiles
from envpin.locking.builds import Builds, plan_build
from envpin.model.lock import Lock, Request, StoredLock
from envpin.model.places import Indexes
from envpin.model.platforms import host_platform
from envpin.model.release import Metadata
from envpin.model.settings import Settings
from envpin.model.target import Target


def project_metadata(folder: Path, static: Metadata, python: str, settings: Settings) -> Metadata:
    """Ask the project's own backend, on the given Python or else on envpin's."""
    if not (platform := host_platform()):
        return static
    target = Target.parse(python or "{}.{}".format(*sys.version_info), platform)
    with closing(Index(settings)) as index:
        runner = BackendRunner(Builds(index, None), Indexes(), folder, settings)
        return runner.run(folder, target, static, "")


class BackendRunner:
    def __init__(self, builds: Builds, indexes: Indexes, folder: Path, settings: Settings) -> None:
        self._builds, self._settings = builds, settings
        empty = Lock("", Request(""), (), indexes=relative_indexes(indexes, folder))
        self._files = LockedFiles(StoredLock(folder, empty), settings)

    def run(self, tree: Path, target: Target, static: Metadata, day: str) -> Metadata:
        """Ask a backend for metadata.

        If it fails the answer stays uncertain, as the solver may only be trying this release.
        """
        self._settings.progress.step(f"Asking the build backend of {static.name or tree.name}")
        tools = self._builds.environment(plan_build(target, static, day))
        try:
            return built_metadata(tree, tools, target, self._files, self._settings)
        except BuildFailed as error:
            self._settings.progress.detail(error.message)
            doubt = f"{static.uncertain}, and its build backend failed (-v shows how)"
            return replace(static, uncertain=doubt)
