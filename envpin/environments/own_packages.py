"""The project's own packages during a sync: what each is made from, its build, and its wheel."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from envpin.environments.editable import Editable
from envpin.environments.errors import ProjectBuildFailed
from envpin.environments.layer import layer_digest
from envpin.environments.project_build import Built, builds_digest, project_builds
from envpin.model.finding import Finding
from envpin.model.lock import OwnProject, Resolution
from envpin.model.settings import Settings

if TYPE_CHECKING:
    from envpin.environments.backend import Builder

_FAILED = "failed"  # matches no recipe, so the next `sync` tries again


class OwnPackages:
    """The packages by the names that their files have now."""

    def __init__(
        self, project: OwnProject, folder: Path, resolution: Resolution, settings: Settings
    ) -> None:
        builds = project_builds(project, folder, resolution, settings)
        self._resolution, self._all_builds = resolution, builds
        self._is_older = not project.packages
        homes = (each.folder for each in project.packages if (folder / each.folder).is_dir())
        editables = {home: Editable(folder, home) for home in homes}
        editables = editables or {".": Editable(folder, ".", project.roots)}
        self._editables = {
            e.name: e for e in editables.values() if e.name not in resolution.versions
        }
        self._builds = {editables[build.package.folder].name: build for build in builds}
        self._versions = {name: e.metadata.version or "0" for name, e in self._editables.items()}
        self._built: dict[str, Built] = {}
        self.failures: dict[str, ProjectBuildFailed] = {}  # of builds that it can run without

    def recipes(self) -> dict[str, str]:
        """Return a digest of what each package is installed from."""
        tools = layer_digest(self._resolution.native.packages)
        builds = {name: build.recipe + tools for name, build in self._builds.items()}
        builds |= dict.fromkeys(self.failures, _FAILED)
        return {
            name: each.recipe(self._resolution, self._versions) + builds.get(name, "")
            for name, each in self._editables.items()
        }

    @property
    def digest(self) -> str:
        return builds_digest(self._all_builds)

    def recall_names(self, installed: Mapping[str, str]) -> None:
        """Take the names that earlier builds showed. `installed` has each package's recipe."""
        names = {recipe: name for name, recipe in installed.items()}
        for name, recipe in self.recipes().items():
            self._rename(name, names.get(recipe, name))

    def _rename(self, old: str, new: str) -> None:
        if old in self._builds:
            self._editables[new] = self._editables.pop(old)
            self._builds[new] = self._builds.pop(old)

    def needs_building(self, names: Collection[str]) -> bool:
        return not self._builds.keys().isdisjoint(names)

    def build(self, names: Collection[str], builder: Builder) -> list[str]:
        """Build those of `names` that have a build, and return `names` as the builds spell them.

        A failure is raised if the package cannot run unbuilt.
        """
        spelt = {}
        for name in sorted(self._builds.keys() & names):
            try:
                built = self._builds[name].built(builder)
            except ProjectBuildFailed as error:
                if self._builds[name].package.build == "required":
                    raise
                self.failures[name] = error
                continue
            spelt[name] = built.name
            self._rename(name, built.name)
            self._built[built.name] = built
            if built.name in self._resolution.versions:  # the lock has a release of it
                del self._editables[built.name], self._builds[built.name]
        return sorted(
            {spelt.get(name, name) for name in names} - (self._built.keys() - self._builds.keys())
        )

    def write(self, names: Collection[str], folder: Path) -> list[Path]:
        return [
            each.write(folder, self._resolution, self._versions, self._built.get(name))
            for name, each in self._editables.items()
            if name in names
        ]

    def unimportable(self, names: Collection[str]) -> dict[str, list[str]]:
        """Return what each of `names` declares, and neither the tree nor its build has."""
        found = {}
        for name in self._editables.keys() & names:
            built = self._built.get(name)
            made = {*built.homes, *(p for f in built.files for p in f.split("/"))} if built else ()
            found[name] = [top for top in self._editables[name].layout.missing if top not in made]
        return {name: missing for name, missing in found.items() if missing}

    def findings(self, names: Collection[str]) -> Iterator[Finding]:
        """Yield what is amiss with those of `names` that were just installed."""
        for name, error in self.failures.items():
            is_minor = self._builds[name].package.build == "metadata"
            lack = "its version and entry points may be wrong" if is_minor else "nothing is built"
            message = f"{name} is linked, but {lack}, since {error.message}"
            yield Finding(error.code, "warning", message, (name,), error.hint)
        for name, missing in self.unimportable(names).items():
            message = f"{name} cannot be imported: it declares {', '.join(missing)}, which it lacks"
            hint = "check its `packages` and `package_dir`, and that its submodules are checked out"
            yield Finding("not-importable", "warning", message, (name,), hint)
        for name, each in self._editables.items():
            if self._is_older and each.metadata.needs_compiler:
                message = f"{name} is installed as an editable, so its extensions are not built"
                yield Finding("editable", "note", message, (name,), "lock again to have them built")
