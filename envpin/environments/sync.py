"""Makes an environment hold exactly a lock, changing only what differs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_INSTALL
from envpin.base.eviction import trim
from envpin.base.paths import exclusive, write_whole
from envpin.base.threads import concurrently, cores, meanwhile
from envpin.environments import create, interpreters
from envpin.environments.errors import BuildFailed
from envpin.environments.host import (
    InstallChoice,
    environment_digest,
    host_resolution,
    loader_mark,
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
from envpin.environments.wheels import build_wheels, building, fetch_wheels
from envpin.environments.workshop import Workshop, open_workshop
from envpin.model.finding import Finding
from envpin.model.lock import Package, Resolution, StoredLock
from envpin.model.native import CondaPackage
from envpin.model.settings import Settings
from envpin.model.words import counted

if TYPE_CHECKING:
    from envpin.environments.own_packages import OwnPackages


class Synced(NamedTuple):
    venv: Venv
    resolution: Resolution
    installed: tuple[str, ...]
    removed: tuple[str, ...]
    findings: tuple[Finding, ...]
    # Builds that failed without stopping the install: the project's optional ones, and a group's.
    failures: tuple[BuildFailed, ...] = ()
    left_out: frozenset[str] = frozenset()  # the packages of groups that are missing as a result

    @property
    def python(self) -> Path:
        return self.venv.python


def sync(
    stored: StoredLock,
    venv: Path,
    settings: Settings,
    choice: InstallChoice | None = None,
    workshop: Workshop | None = None,
) -> Synced:
    """Make the environment hold the lock. A caller that syncs many times gives one `workshop`."""
    choice = choice or InstallChoice()
    resolution = host_resolution(stored.lock, choice)
    environment = Venv(Path(os.path.abspath(venv)), resolution.target.minor)
    create.refuse_unless_ours(environment)
    supply = supply_of(stored, choice.saved, settings)
    opened = nullcontext(workshop) if workshop else open_workshop()
    with FOR_INSTALL, exclusive(environment.root), opened as workshop:
        synced = _Sync(stored, resolution, environment, supply, settings, workshop).run()
    project, folder = stored.lock.project, project_folder(stored)
    if project and project.packages and folder:
        from envpin.environments.placing import place_built_files

        placed = place_built_files(environment, folder)
        synced = synced._replace(findings=(*synced.findings, *placed))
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
        workshop: Workshop,
    ) -> None:
        self.stored, self.resolution, self.venv = stored, resolution, venv
        self.supply, self.settings = supply, settings
        self.installer = Installer(self._fetch_pip, settings, workshop)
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
        own, tools = self._own_packages(), layer_digest(resolution.native.packages)
        locked = {
            package.name: recipe(package) + (tools if package.from_source else "")
            for package in resolution.packages
        }
        wanted = locked | (own.recipes() if own else {})
        outdated = {n for n, made_from in self.state.packages.items() if wanted.get(n) != made_from}
        runs = was if self.layer else host
        is_alike = self.state.digest and self.state.digest.endswith(loader_mark())
        if not (runs and is_alike and self.state.layer == layer_digest(self.layer)):
            outdated.add(BASE)
        stale = self.files.stale(outdated)
        names = sorted(wanted.keys() - (self.files.owners.keys() - stale))
        digest = environment_digest(self.stored, resolution)
        if not (stale or names or self.files.damage) and digest == self.state.digest:
            return Synced(venv, resolution, (), (), tuple(own.findings(()) if own else ()))

        # Whatever may fail slowly comes before the first change, and leaves the environment usable.
        coming = [package for package in resolution.packages if package.name in names]
        archives = fetch_layer(self.layer, self.supply, self.settings) if BASE in stale else {}
        with self.installer.unpacking_ahead(target.minor) as arrived:
            wheels = fetch_wheels(coming, self.supply, self.settings, arrived)
            host = search() if search else host
            built, failures, names = self._build(coming, own, names, host)
        left_out = _with_dependants({error.package for error in failures}, resolution)
        self.findings += map(_left_out, failures)
        wheels = {name: path for name, path in (wheels | built).items() if name not in left_out}
        coming = [package for package in coming if package.name not in left_out]
        names = [name for name in names if name not in left_out]
        wanted = locked | (own.recipes() if own else {})  # a build shows its name and its sources

        self._record(digest="")
        activation = create.activation_scripts(venv) if BASE in stale else {}
        removed = self.files.remove(stale) - wanted.keys()
        if BASE in stale:
            self._install_python(was, host, archives)
            for path, text in activation.items():
                write_whole(path, text)
        self._install(coming, wheels, own, names)
        self.files.record()
        self._record(digest=digest, packages=wanted, builds=own.digest if own else "")
        self.findings += self.files.findings()
        if wheels and target.os == "linux" and system_version():
            self.findings += missing_libraries(venv, wheels)
        if own:
            self.findings += own.findings(names)
            failures += own.failures.values()
            names = sorted(set(names) - own.unimportable(names).keys())
        changes = tuple(names), tuple(sorted(removed))
        return Synced(venv, resolution, *changes, tuple(self.findings), tuple(failures), left_out)

    def _build(
        self,
        packages: Sequence[Package],
        own: OwnPackages | None,
        names: list[str],
        host: Interpreter | None,
    ) -> tuple[dict[str, Path], list[BuildFailed], list[str]]:
        """Build those of the packages that have no wheel, and beside them the project's own."""
        sdists = [package for package in packages if package.from_source]
        if not (sdists or (own and own.needs_building(names))):
            return {}, [], names
        with building(self.resolution, host, self.installer, self.supply) as builder:
            tasks: list[Callable[[], Any]] = [
                lambda: build_wheels(sdists, builder, self.supply),
                lambda: own.build(names, builder) if own else names,
            ]
            (wheels, failures), names = concurrently(call, tasks, min(cores(), len(tasks)))
        return wheels, failures, names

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

    def _own_packages(self) -> OwnPackages | None:
        project, folder = self.stored.lock.project, project_folder(self.stored)
        if not (project and folder):
            return None
        from envpin.environments.own_packages import OwnPackages

        own = OwnPackages(project, folder, self.resolution, self.settings)
        own.recall_names(self.state.packages)
        return own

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
        self,
        packages: Sequence[Package],
        wheels: Mapping[str, Path],
        own: OwnPackages | None,
        names: Sequence[str],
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
            links = own.write(names, Path(scratch)) if own else []
            self._make_room(p for w in (*wheels.values(), *links) for p in destinations(w, venv))
            for batch in _batches(packages):
                paths = [wheels[package.name] for package in batch]
                self.installer.install(venv, paths, malformed=batch[0].repaired)
            self.installer.install(venv, links)
        for package in packages:
            record_origin(package, self.stored.folder, venv)

    def _make_room(self, paths: Iterable[str]) -> None:
        if not self.is_new:
            self.files.make_room(set(paths))


def _with_dependants(names: set[str], resolution: Resolution) -> frozenset[str]:
    users = {by for name in names if (found := resolution.package(name)) for by in found.via}
    users = {by for by in users - names if (found := resolution.package(by)) and found.groups}
    return _with_dependants(names | users, resolution) if users else frozenset(names)


def _left_out(error: BuildFailed) -> Finding:
    message = f"the program does not need {error.package}, so it is left out, since {error.message}"
    return Finding(error.code, "warning", message, (error.package,), error.hint)


def _batches(packages: Sequence[Package]) -> list[list[Package]]:
    """Group packages to install. Colliding ones go singly, so the one asked for always wins."""
    calm = [package for package in packages if not package.contested]
    batches = [[p for p in calm if not p.repaired], [p for p in calm if p.repaired]]
    apart = sorted((p for p in packages if p.contested), key=lambda p: bool(p.asked))
    return [batch for batch in batches if batch] + [[package] for package in apart]
