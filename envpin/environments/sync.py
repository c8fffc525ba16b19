"""Makes an environment hold exactly a lock, changing only what differs."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_INSTALL
from envpin.base.eviction import trim
from envpin.base.paths import exclusive, write_whole
from envpin.base.threads import meanwhile
from envpin.environments import create, interpreters
from envpin.environments.host import (
    InstallChoice,
    environment_digest,
    host_resolution,
    project_folder,
)
from envpin.environments.installer import Installer, destinations, record_origin
from envpin.environments.interpreters import Interpreter
from envpin.environments.inventory import BASE, read_inventory
from envpin.environments.layer import fetch_layer, install_layer, layer_digest, layer_variables
from envpin.environments.libraries import missing_libraries
from envpin.environments.ownership import Ownership
from envpin.environments.supply import Supply, best_file, recipe, supply_of, system_version
from envpin.environments.venv import State, Venv
from envpin.environments.wheels import build_wheels, fetch_wheels
from envpin.model.finding import Finding
from envpin.model.lock import Package, Resolution, StoredLock
from envpin.model.native import CondaPackage
from envpin.model.settings import Settings
from envpin.model.words import counted

if TYPE_CHECKING:
    from envpin.environments.editable import Editable


class Synced(NamedTuple):
    venv: Venv
    resolution: Resolution
    installed: tuple[str, ...]
    removed: tuple[str, ...]
    findings: tuple[Finding, ...]

    @property
    def python(self) -> Path:
        return self.venv.python


def sync(
    stored: StoredLock, venv: Path, settings: Settings, choice: InstallChoice | None = None
) -> Synced:
    choice = choice or InstallChoice()
    resolution = host_resolution(stored.lock, choice)
    environment = Venv(Path(os.path.abspath(venv)), resolution.target.minor)
    create.refuse_unless_ours(environment)
    supply = supply_of(stored, choice.saved, settings)
    with FOR_INSTALL, exclusive(environment.root):
        synced = _Sync(stored, resolution, environment, supply, settings).run()
    trim(cache_folder(settings.cache_dir))
    return synced


class _Sync:
    def __init__(
        self,
        stored: StoredLock,
        resolution: Resolution,
        venv: Venv,
        supply: Supply,
        settings: Settings,
    ) -> None:
        self.stored, self.resolution, self.venv = stored, resolution, venv
        self.supply, self.settings = supply, settings
        self.installer = Installer(self._fetch_pip, settings)
        self.findings: list[Finding] = []
        self.layer = resolution.native.to_run
        self.state = venv.read_state()
        recorded = read_inventory(venv)
        if not (recorded or venv.state_file.exists()) and (venv.root / "pyvenv.cfg").exists():
            self.state = State(is_adopted=True)
        self.is_new = all(name.startswith(".envpin-guard") for name in os.listdir(venv.root))
        self.files = Ownership(venv, recorded, is_adopted=self.state.is_adopted)

    def run(self) -> Synced:
        venv, resolution, target = self.venv, self.resolution, self.resolution.target
        if self.layer and self.state.is_adopted and not venv.is_conda:
            create.refuse_unless_clear(venv)
        was = interpreters.describe(venv.python)
        host = was if was and self._may_stay_host(was) else None
        search = None if self.layer or host else self._search()
        editable, tools = self._editable(), layer_digest(resolution.native.packages)
        wanted = {
            package.name: recipe(package) + (tools if package.from_source else "")
            for package in resolution.packages
        }
        wanted |= {editable.name: editable.recipe} if editable else {}
        outdated = {n for n, made_from in self.state.packages.items() if wanted.get(n) != made_from}
        runs = was if self.layer else host
        if not (runs and self.state.digest and self.state.layer == layer_digest(self.layer)):
            outdated.add(BASE)
        stale = self.files.stale(outdated)
        names = sorted(wanted.keys() - (self.files.owners.keys() - stale))
        digest = environment_digest(self.stored, resolution)
        if not (stale or names or self.files.damage) and digest == self.state.digest:
            return Synced(venv, resolution, (), (), tuple(self.findings))

        # Whatever may fail slowly comes before the first change, and leaves the environment usable.
        coming = [package for package in resolution.packages if package.name in names]
        archives = fetch_layer(self.layer, self.supply, self.settings) if BASE in stale else {}
        with self.installer.unpacking_ahead(target.minor) as arrived:
            wheels = fetch_wheels(coming, self.supply, self.settings, arrived)
            host = search() if search else host
            wheels |= build_wheels(coming, resolution, host, self.installer, self.supply)

        self._record(digest="")
        activation = create.activation_scripts(venv) if BASE in stale else {}
        removed = self.files.remove(stale) - wanted.keys()
        if BASE in stale:
            self._install_python(was, host, archives)
            for path, text in activation.items():
                write_whole(path, text)
        self._install(coming, wheels, editable if editable and editable.name in names else None)
        self.files.record()
        self._record(digest=digest, packages=wanted)
        self.findings += self.files.findings()
        if wheels and target.os == "linux" and system_version():
            self.findings += missing_libraries(venv, wheels)
        return Synced(venv, resolution, tuple(names), tuple(sorted(removed)), tuple(self.findings))

    def _record(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self.venv.write_state(self.state)

    def _fetch_pip(self) -> Path | None:
        pip = self.resolution.pip
        return self.supply.fetch(pip, best_file(pip)) if pip else None

    def _may_stay_host(self, was: Interpreter) -> bool:
        target, packages = self.resolution.target, self.resolution.packages
        is_own = self.venv.is_conda or Path(was.path).is_relative_to(self.venv.root.resolve())
        return not (self.layer or is_own or was.objection(target, packages))

    def _search(self) -> Callable[[], Interpreter]:
        """Start looking for a Python, and return a function that waits for it."""
        wish = (self.resolution.target, self.resolution.packages, self.settings)
        found = meanwhile(lambda: interpreters.on_this_machine(*wish))
        return lambda: found() or interpreters.from_conda_forge(*wish, self.supply)

    def _editable(self) -> Editable | None:
        project, folder = self.stored.lock.project, project_folder(self.stored)
        if not (project and folder):
            return None
        from envpin.environments.editable import editable

        found = editable(project, folder)
        if found.name in self.resolution.versions:
            return None
        if found.needs_compiler:
            message = f"{found.name} is installed as an editable, so its extensions are not built"
            hint = f"for a built copy, lock again with --with {shlex.quote(str(folder))}"
            self.findings.append(Finding("editable", "note", message, (found.name,), hint))
        return found

    def _install_python(
        self,
        was: Interpreter | None,
        host: Interpreter | None,
        archives: Mapping[CondaPackage, Path],
    ) -> None:
        venv = self.venv
        if host:
            create.create(venv, host, self.settings.progress)
            self._record(layer="", variables={})
        else:
            from envpin.conda.archives import files_in

            self._make_room(os.path.normpath(p) for a in archives.values() for p in files_in(a))
            install_layer(archives, venv, self.settings)
            create.write_activate(venv)
            inherited = {k: v for k, v in os.environ.items() if k in ("PATH", "SYSTEMROOT")}
            self._record(layer=layer_digest(self.layer), variables=layer_variables(venv, inherited))
        self.files.claim_base()
        now = host.version if host else next(p.version for p in archives if p.name == "python")
        if was and was.version != now:
            message = f"the environment's Python changed from {was.version} to {now}"
            self.findings.append(Finding("python-changed", "note", message))

    def _install(
        self, packages: Sequence[Package], wheels: Mapping[str, Path], editable: Editable | None
    ) -> None:
        venv = self.venv
        venv.site_packages.mkdir(parents=True, exist_ok=True)
        # First, since on Windows conda's Python needs its PATH to run an installer.
        programs = venv.program_folders if self.layer else interpreters.dll_folders(venv.python)
        variables = {**self.state.variables, **self.resolution.system.env}
        create.set_variables(venv, variables, programs)
        create.guard_pip(venv, "pip" in self.resolution.versions)
        if packages:
            self.settings.progress.step(f"Installing {counted(len(packages), 'package')}")
        with TemporaryDirectory(prefix="envpin-") as scratch:
            own = [editable.write(Path(scratch))] if editable else []
            self._make_room(p for w in (*wheels.values(), *own) for p in destinations(w, venv))
            for batch in _batches(packages):
                paths = [wheels[package.name] for package in batch]
                self.installer.install(venv, paths, malformed=batch[0].repaired)
            self.installer.install(venv, own)
        for package in packages:
            record_origin(package, self.stored.folder, venv)

    def _make_room(self, paths: Iterable[str]) -> None:
        if not self.is_new:
            self.files.make_room(set(paths))


def _batches(packages: Sequence[Package]) -> list[list[Package]]:
    """Group packages to install. Colliding ones go singly, so the one asked for always wins."""
    calm = [package for package in packages if not package.contested]
    batches = [[p for p in calm if not p.repaired], [p for p in calm if p.repaired]]
    apart = sorted((p for p in packages if p.contested), key=lambda p: bool(p.asked))
    return [batch for batch in batches if batch] + [[package] for package in apart]
