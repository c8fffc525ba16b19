"""Makes an environment hold exactly a lock, changing only what differs."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from envpin.base.paths import exclusive
from envpin.base.threads import meanwhile
from envpin.distributions.installed import Installed
from envpin.environments import create, interpreters
from envpin.environments.host import Choice, environment_digest, host_resolution, project_folder
from envpin.environments.installer import Installer
from envpin.environments.interpreters import Interpreter
from envpin.environments.layer import fetch_layer, install_layer, layer_digest, layer_variables
from envpin.environments.libraries import missing_libraries
from envpin.environments.removal import files_of, installed_in, is_intact, removable, remove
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
    stored: StoredLock, venv: Path, settings: Settings, choice: Choice | None = None
) -> Synced:
    choice = choice or Choice()
    resolution = host_resolution(stored.lock, choice)
    environment = Venv(Path(os.path.abspath(venv)), resolution.target.minor)
    create.refuse_unless_ours(environment)
    if resolution.native.packages:
        create.refuse_unless_clear(environment)
    supply = supply_of(stored, choice.saved, settings)
    with exclusive(environment.root):
        return _Sync(stored, resolution, environment, supply, settings).run()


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
        if not venv.state_file.exists() and (venv.root / "pyvenv.cfg").exists():
            self.state = State(is_adopted=True)

    def run(self) -> Synced:
        venv, resolution, target = self.venv, self.resolution, self.resolution.target
        was = interpreters.describe(venv.python)
        host = was if was and self._may_stay_host(was) else None
        keeps_python = bool(was if self.layer else host)
        keeps_python &= self.state.layer == layer_digest(self.layer)
        search = None if self.layer or host else self._search()
        editable, tools = self._editable(), layer_digest(resolution.native.packages)
        wanted = {
            package.name: recipe(package) + (tools if package.from_source else "")
            for package in resolution.packages
        }
        wanted |= {editable.name: editable.recipe} if editable else {}
        is_whole = keeps_python and self.state.digest
        present = removable(venv, self.state.conda_entries) if is_whole else None
        stale = _stale(present, wanted, self.state, venv) if present else set()
        self._report_damage(stale, wanted)
        names = sorted(wanted.keys() - (set(present or ()) - stale))
        coming = [package for package in resolution.packages if package.name in names]

        # Whatever may fail slowly comes before the first change, and leaves the environment usable.
        archives = {} if keeps_python else fetch_layer(self.layer, self.supply, self.settings)
        with self.installer.unpacking_ahead(target.minor) as arrived:
            wheels = fetch_wheels(coming, self.supply, self.settings, arrived)
            host = search() if search else host
            wheels |= build_wheels(coming, resolution, host, self.installer, self.supply)

        if present is None:
            stale = self._empty(was)
        elif stale or names:
            self._record(digest="")
            for name in stale:
                remove(present[name], venv)
        if not keeps_python:
            self._replace_python(was, host, archives)
        self._install(coming, wheels, editable if editable and editable.name in names else None)
        if wheels and target.os == "linux" and system_version():
            self.findings += missing_libraries(venv, wheels)
        self._record(digest=environment_digest(self.stored, resolution), packages=wanted)
        removed = tuple(sorted(stale - wanted.keys()))
        return Synced(venv, resolution, tuple(names), removed, tuple(self.findings))

    def _record(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self.venv.write_state(self.state)

    def _report_damage(self, stale: set[str], wanted: Mapping[str, str]) -> None:
        if names := sorted(n for n in stale if wanted.get(n, "") == self.state.packages.get(n)):
            message = f"files of {', '.join(names)} were edited or lost, and are restored"
            self.findings.append(Finding("edited-files", "note", message, tuple(names)))

    def _fetch_pip(self) -> Path | None:
        pip = self.resolution.pip
        return self.supply.fetch(pip, best_file(pip)) if pip else None

    def _may_stay_host(self, was: Interpreter) -> bool:
        target, packages = self.resolution.target, self.resolution.packages
        return not (self.layer or self.venv.is_conda or was.objection(target, packages))

    def _search(self) -> Callable[[], Interpreter]:
        """Starts looking for a Python, which need not hold up the downloads."""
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

    def _empty(self, was: Interpreter | None) -> set[str]:
        """The names of what it held."""
        before = replace(self.venv, minor=was.minor) if was else self.venv
        names = {each.name for each in installed_in(before, self.state.conda_entries)}
        self._record(digest="")
        create.empty(self.venv, self.state)
        return names

    def _replace_python(
        self,
        was: Interpreter | None,
        host: Interpreter | None,
        archives: Mapping[CondaPackage, Path],
    ) -> None:
        venv = self.venv
        self._record(layer="unfinished")
        if not venv.is_conda:
            create.dismantle(venv)
        if archives or venv.is_conda:
            install_layer(archives, venv, self.settings)
        if host:
            create.dismantle(venv)
            create.create(venv, host, self.settings.progress)
            self._record(layer="", conda_entries=(), variables={})
        else:
            create.write_activate(venv)
            venv.site_packages.mkdir(parents=True, exist_ok=True)
            entries = sorted(set(os.listdir(venv.site_packages)) - {create.VARIABLES_FILE})
            inherited = {k: v for k, v in os.environ.items() if k in ("PATH", "SYSTEMROOT")}
            variables = layer_variables(venv, inherited)
            self._record(layer=layer_digest(self.layer), conda_entries=entries, variables=variables)
        now = host.version if host else next(p.version for p in archives if p.name == "python")
        if was and was.version != now:
            message = f"the environment's Python changed from {was.version} to {now}"
            self.findings.append(Finding("python-changed", "note", message))

    def _install(
        self, packages: Sequence[Package], wheels: Mapping[str, Path], editable: Editable | None
    ) -> None:
        venv = self.venv
        # First, since on Windows conda's Python needs its PATH to run an installer.
        programs = venv.program_folders if self.layer else interpreters.dll_folders(venv.python)
        variables = {**self.state.variables, **self.resolution.system.env}
        create.set_variables(venv, variables, programs)
        create.guard_pip(venv, "pip" in self.resolution.versions)
        if packages:
            self.settings.progress.step(f"Installing {counted(len(packages), 'package')}")
        for batch in _batches(packages):
            paths = [wheels[package.name] for package in batch]
            self.installer.install(venv, paths, malformed=batch[0].repaired)
        if editable:
            with TemporaryDirectory(prefix="envpin-") as scratch:
                self.installer.install(venv, [editable.write(Path(scratch))])


def _stale(
    present: Mapping[str, Installed], wanted: Mapping[str, str], state: State, venv: Venv
) -> set[str]:
    """What must be removed: the unwanted, the damaged, and whatever shares a file with those."""
    files = {name: files_of(installed, venv) for name, installed in present.items()}
    owners = Counter(path for each in files.values() for path in each)
    shared = {path for path, count in owners.items() if count > 1}
    since = venv.state_file.stat().st_mtime_ns
    stale = {
        name
        for name in present
        if name not in wanted
        or wanted[name] != state.packages.get(name)
        or not is_intact(files[name], since, shared)
    }
    while True:
        lost = {path for name in stale for path in shared.intersection(files[name])}
        losers = {name for name in present.keys() - stale if lost & files[name].keys()}
        if not losers:
            return stale
        stale |= losers


def _batches(packages: Sequence[Package]) -> list[list[Package]]:
    """Colliding packages go one by one, so that the same one always wins: the one asked for."""
    calm = [package for package in packages if not package.contested]
    batches = [[p for p in calm if not p.repaired], [p for p in calm if p.repaired]]
    apart = sorted((p for p in packages if p.contested), key=lambda p: bool(p.asked))
    return [batch for batch in batches if batch] + [[package] for package in apart]
