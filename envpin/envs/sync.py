"""Makes a virtual environment hold exactly a lock, changing only what differs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.envs import interpreters
from envpin.envs.backend import Builder, recipe
from envpin.envs.create import create, refuse_unless_ours, set_variables
from envpin.envs.host import host_resolution, resolution_digest
from envpin.envs.installed import Installed, read_installed, remove
from envpin.envs.installer import Installer
from envpin.envs.supply import DOWNLOADS, FolderSupply, IndexSupply, Supply, best_file, concurrently
from envpin.envs.venv import State, Venv
from envpin.lockfile.store import StoredLock
from envpin.model.lock import Lock, Package, Resolution
from envpin.model.settings import Settings
from envpin.paths import exclusive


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
        return _sync(stored.lock, resolution, environment, supply, settings)


def _sync(
    lock: Lock, resolution: Resolution, venv: Venv, supply: Supply, settings: Settings
) -> Synced:
    state = venv.read_state()
    interpreter = interpreters.describe(venv.python)
    present = read_installed(venv) if state.digest else None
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
        count = f"{len(coming)} package{'s' * (len(coming) != 1)}"
        settings.progress.step(f"Installing {count} on Python {interpreter.version}")
    if present is None:
        create(venv, interpreter, settings.progress)
    elif stale or coming:
        venv.write_state(State())
        for name in stale:
            remove(present[name], venv)
    for batch in _batches(coming, lock):
        installer.install(venv, [wheels[p.name] for p in batch], malformed=batch[0].repaired)
    set_variables(venv, resolution.system.env)
    venv.write_state(State(resolution_digest(resolution), wanted))
    names = tuple(package.name for package in coming)
    return Synced(venv, resolution, interpreter, names, tuple(sorted(stale - set(wanted))))


def _stale(
    present: Mapping[str, Installed], wanted: Mapping[str, str], state: State, venv: Venv
) -> set[str]:
    """What must be removed: the unwanted, the damaged, and whatever shares a file with those."""
    owners = Counter(path for installed in present.values() for path in installed.files)
    shared = {path for path, count in owners.items() if count > 1}
    since = venv.state_file.stat().st_mtime_ns
    stale = {
        name
        for name, installed in present.items()
        if name not in wanted
        or wanted[name] != state.packages.get(name)
        or not installed.is_intact(since, shared)
    }
    while True:
        lost = {path for name in stale for path in shared.intersection(present[name].files)}
        losers = {name for name in present.keys() - stale if lost & present[name].files.keys()}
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


def _batches(packages: Sequence[Package], lock: Lock) -> list[list[Package]]:
    """Colliding packages go one by one, so that the same one always wins: the one asked for."""
    colliding = {name for f in lock.findings if f.code == "clobber" for name in f.packages}
    calm = [package for package in packages if package.name not in colliding]
    batches = [[p for p in calm if not p.repaired], [p for p in calm if p.repaired]]
    apart = sorted((p for p in packages if p.name in colliding), key=lambda p: bool(p.asked))
    return [batch for batch in batches if batch] + [[package] for package in apart]
