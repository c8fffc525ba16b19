"""`--allow-build`: asks an sdist's build backend what static reading could not tell."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from envpin.commands.lock.builds import Builds, plan_build
from envpin.distributions.archive import extract
from envpin.environments.backend import built_metadata
from envpin.environments.errors import BuildFailed
from envpin.index.client import Index
from envpin.index.listing import RemoteFile
from envpin.index.locked_files import LockedFiles
from envpin.model.platforms import host_platform
from envpin.model.release import Metadata
from envpin.model.settings import Settings
from envpin.model.target import Target


class Backend:
    def __init__(self, index: Index, builds: Builds, files: LockedFiles, settings: Settings):
        self._index, self._builds, self._files, self._settings = index, builds, files, settings

    def metadata(self, target: Target, file: RemoteFile, static: Metadata) -> Metadata:
        if target.platform != host_platform():
            return static  # a setup.py run here would describe this platform, not the target
        key = f"{file.name} {file.sha256} {target.minor} {target.platform}"
        fields = self._index.cache.load("built-metadata", key) if file.sha256 else None
        if fields is None:
            self._settings.progress.step(f"Asking the build backend of {file.name}")
            tools = self._builds.environment(plan_build(target, static, file.uploaded[:10]))
            with TemporaryDirectory(prefix="envpin-") as folder:
                source = extract(self._index.download(file), Path(folder))
                try:
                    built = built_metadata(source, tools, target, self._files, self._settings)
                except BuildFailed as error:
                    # The solver may only be trying this release, so it must be able to go on.
                    self._settings.progress.detail(error.message)
                    doubt = f"{static.uncertain}, and its build backend failed (-v shows how)"
                    return replace(static, uncertain=doubt)
            fields = (built.requires, built.requires_python, built.extras, built.repairs)
            self._index.cache.store("built-metadata", key, fields)
        requires, python, extras, repairs = fields
        return replace(
            static,
            requires=requires,
            requires_python=python,
            extras=extras,
            repairs=repairs,
            uncertain="",
        )
