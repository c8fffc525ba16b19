"""Makes a virtual environment hold exactly a lock, changing only what differs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.base.paths import exclusive
from envpin.distributions.installed import Installed
from envpin.environments import interpreters
from envpin.environments.backend import Builder, recipe
from envpin.environments.create import create, refuse_unless_ours, set_variables
from envpin.environments.host import host_resolution, resolution_digest
from envpin.environments.installer import Installer
from envpin.environments.removal import files_of, is_intact, removable, remove
from envpin.environments.supply import (
    DOWNLOADS,
    FolderSupply,
    IndexSupply,
    Supply,
    best_file,
    concurrently,
)
from envpin.environments.venv import State, Venv
from envpin.model.lock import Package, Resolution, StoredLock
from envpin.model.settings import Settings
from envpin.model.words import counted


@dataclass(frozen=True)
class Synced:
    venv: Venv
    resolution: Resolution
    interpreter: interpreters.Interpreter
    installed: tuple[str, ...]
    removed: tuple[str, ...]

    @property
    def python(self) -> Path:
        return self.venv.python


def sync(
    stored: StoredLock, venv: Path, settings: Settings, *, source_folder: Path | None = None
) -> Synced:
    """With `source_folder`, files come from there and the network is not used."""
    resolution = host_resolution(stored.lock)
    environment = Venv(Path(os.path.abspath(venv)), resolution.target.minor)
    refuse_unless_ours(environment)
    supply = FolderSupply(source_folder) if source_folder else IndexSupply(stored, settings)
    if source_folder:
        settings = replace(settings, offline=True)
    with exclusive(environment.root):
        return _sync(resolution, environment, supply, settings)


def _sync(resolution: Resolution, venv: Venv, supply: Supply, settings: Settings) -> Synced:
    state = venv.read_state()
    interpreter = interpreters.describe(venv.python)
    present = removable(venv) if state.digest else None
    if interpreter is None or interpreter.objection(resolution.target, resolution.packages):
        interpreter = interpreters.find(resolution.target, resolution.packages, settings)
        present = None

    wanted = {package.name: recipe(package) for package in resolution.packages}
    stale = _stale(present, wanted, state, venv) if present else set()
    kept = set(present or ()) - stale
    coming = [package for package in resolution.packages if package.name not in kept]

    def fetch_pip() -> Path | None:
        return supply.fetch(resolution.pip, best_file(resolution.pip)) if resolution.pip else None

    installer = Installer(interpreter, fetch_pip, settings.progress)
    # Whatever may fail slowly comes before the first change, and leaves the environment usable.
    wheels = _wheels(coming, supply, Builder(installer, supply, settings, resolution.system))
    if coming:
        count = counted(len(coming), "package")
        settings.progress.step(f"Installing {count} on Python {interpreter.version}")
    if present is None:
        create(venv, interpreter, settings.progress)
    elif stale or coming:
        venv.write_state(State())
        for name in stale:
            remove(present[name], venv)
    for batch in _batches(coming):
        installer.install(venv, [wheels[p.name] for p in batch], malformed=batch[0].repaired)
    set_variables(venv, resolution.system.env)
    venv.write_state(State(resolution_digest(resolution), wanted))
    names = tuple(package.name for package in coming)
    return Synced(venv, resolution, interpreter, names, tuple(sorted(stale - set(wanted))))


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


def _wheels(packages: Sequence[Package], supply: Supply, builder: Builder) -> dict[str, Path]:
    def source(package: Package) -> Path:
        if package.files:
            return supply.fetch(package, best_file(package))
        return supply.tree(package)

    def wheel(package: Package) -> Path:
        if not package.from_source:
            return source(package)
        return builder.wheel(package, lambda: source(package))

    if packages:
        builder.settings.progress.step("Fetching the locked files")
    ready = [package for package in packages if not package.from_source]
    ready.sort(key=lambda package: -package.files[0].size)
    unbuilt = [package for package in packages if package.from_source]
    paths = concurrently(wheel, ready, DOWNLOADS)
    paths += concurrently(wheel, unbuilt, min(os.cpu_count() or 1, 4))
    return {package.name: path for package, path in zip(ready + unbuilt, paths, strict=True)}


def _batches(packages: Sequence[Package]) -> list[list[Package]]:
    """Colliding packages go one by one, so that the same one always wins: the one asked for."""
    calm = [package for package in packages if not package.contested]
    batches = [[p for p in calm if not p.repaired], [p for p in calm if p.repaired]]
    apart = sorted((p for p in packages if p.contested), key=lambda p: bool(p.asked))
    return [batch for batch in batches if batch] + [[package] for package in apart]
