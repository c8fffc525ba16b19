"""Installs wheels that are already on disk and checked: with uv where it can, else with pip."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from uv import find_uv_bin

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.eviction import WHEEL_STORE
from envpin.base.locations import absolute
from envpin.base.threads import in_batches
from envpin.base.urls import as_url
from envpin.distributions.entry_points import SCRIPT_GROUPS, parse_entry_points
from envpin.environments import elf
from envpin.environments.interpreters import describe
from envpin.environments.process import Outcome, call
from envpin.environments.stores import installing_from
from envpin.environments.venv import Venv
from envpin.environments.workshop import Workshop
from envpin.failures.logs import excerpt
from envpin.model.errors import SurroundingsError
from envpin.model.lock import Package
from envpin.model.names import normalise
from envpin.model.settings import Settings

_UNKNOWN_TO_UV = ("2.7", "3.4", "3.5")


@dataclass(frozen=True)
class Installer:
    fetch_pip: Callable[[], Path | None]  # the lock's pip wheel; called only when it is needed
    settings: Settings
    workshop: Workshop
    uv: str = field(default_factory=find_uv_bin)  # found here: it is not safe on several threads

    @contextmanager
    def unpacking_ahead(self, minor: str) -> Iterator[Callable[[Path], None]]:
        """Give a function to call with each fetched wheel, which unpacks it in the background."""
        began = time.time_ns() - 5 * 10**7  # a file's dates are coarser than the clock

        def unpack(wheels: Sequence[Path]) -> None:
            # To hash a wheel, uv unpacks it into its cache. What fails here, `install` meets again.
            options = ("--python", sys.executable, "--python-version", minor, "--generate-hashes")
            self._uv(wheels, "pip", "compile", "-qq", *options)

        def arrived(wheel: Path) -> None:
            if minor not in _UNKNOWN_TO_UV and wheel.stat().st_ctime_ns >= began:
                add(wheel)

        with in_batches(unpack) as add:
            yield arrived

    def install(self, venv: Venv, wheels: Sequence[Path], *, malformed: bool = False) -> None:
        """Install wheels, so that their libraries load on this machine."""
        if not wheels:
            return
        names = {normalise(wheel.name.partition("-")[0]) for wheel in wheels}
        self._unpack(venv, wheels, names, malformed)
        edits: list[elf.Edit] = [elf.without_executable_stack] * elf.refuses_executable_stacks()
        if any(venv.root.glob("lib/libcudart.so*")):
            edits.append(elf.with_inherited_search_path)
        for name, folder in venv.metadata_folders().items() if edits else ():
            if name in names:
                elf.edit_distribution(venv, folder / "RECORD", edits)

    def _unpack(self, venv: Venv, wheels: Sequence[Path], names: set[str], malformed: bool) -> None:
        """Install wheels with uv, or with pip if uv cannot, as with many old releases."""
        logs, pip_options = "", []
        if not (malformed or venv.minor in _UNKNOWN_TO_UV):
            # A copy is a clone where the file system can make one. uv's `clone` would fall back
            # on hard links.
            options = ("--link-mode", "copy", "--no-installer-metadata", "--python", venv.python)
            outcome = self._uv(wheels, "pip", "install", *options, "-r")
            if not outcome.status:
                return
            logs, pip_options = outcome.log, ["--force-reinstall"]
        outcome = self._pip(venv, [*pip_options, *(wheel.as_uri() for wheel in wheels)])
        if outcome.status:
            message = f"cannot install the wheels:\n{excerpt(logs + outcome.log)}"
            raise SurroundingsError(message, where=str(venv.root))
        for name, folder in venv.metadata_folders().items():
            if name in names:
                _forget_location(folder)

    def _uv(self, wheels: Sequence[Path], *arguments: str | Path) -> Outcome:
        cache = Cache(cache_folder(self.settings.cache_dir))
        store = cache.root / WHEEL_STORE
        options = ["--no-index", "--no-deps", "--no-config", "--offline", "--no-progress"]
        # uv cuts a path or a URL at `#`, so it is given paths from the folder that it runs in.
        listings: dict[Path, str] = defaultdict(str)
        for wheel in wheels:
            folder = cache.root if wheel.is_relative_to(cache.root) else wheel.parent
            listings[folder] += f"./{wheel.relative_to(folder).as_posix()}\n"
        with (
            TemporaryDirectory(prefix="envpin-") as scratch,
            installing_from(cache, store, lambda: _unpacked(wheels, store)),
        ):
            file = Path(scratch, "wheels.txt")
            command = [self.uv, *arguments, file, *options, "--cache-dir", store]
            for folder, listing in listings.items():
                file.write_text(listing, encoding="utf-8")
                if (outcome := call(command, self.settings.progress, cwd=folder)).status:
                    break
        return outcome

    def _pip(self, venv: Venv, arguments: Sequence[str | Path]) -> Outcome:
        pip = self.fetch_pip() or _bundled_pip(venv)
        if pip is None:
            return Outcome(1, "error: pip is needed, and neither the lock nor this Python has one")
        # pip is not installed, so the environment holds nothing but the lock.
        command: list[str | Path] = [
            venv.python,
            self.workshop.unzipped(pip) / "pip",
            "install",
            "--no-index",
            "--no-deps",
        ]
        command += ["--no-compile", "--no-cache-dir", *arguments]
        return call(command, self.settings.progress, cwd=venv.root)


def destinations(wheel: Path, venv: Venv) -> Iterator[str]:
    """Yield the paths, from the environment's root, that installing a wheel writes."""
    folders = {"purelib": venv.site, "platlib": venv.site, "scripts": venv.scripts.name, "data": ""}
    folders["headers"] = f"include/site/python{venv.minor}/{wheel.name.partition('-')[0]}"
    with suppress(BadZipFile), ZipFile(wheel) as archive:  # the installer will say what is wrong
        for name in archive.namelist():
            top, _, rest = name.partition("/")
            kind, _, rest = rest.partition("/") if top.endswith(".data") else ("purelib", "", name)
            if (
                rest
                and kind in folders
                and not (name.endswith("/") or ".." in name or "//" in f"/{name}")
            ):
                yield os.path.normpath(os.path.join(folders[kind], rest))
            if name == f"{top}/entry_points.txt" and top.endswith(".dist-info"):
                points = parse_entry_points(archive.read(name).decode(errors="replace"))
                for group, script, _ in points:
                    if group in SCRIPT_GROUPS and re.fullmatch(r"\w[\w.+-]*", script):
                        yield os.path.join(venv.scripts.name, script)


def _unpacked(wheels: Sequence[Path], store: Path) -> list[Path]:
    """Return the folders that uv has unpacked these wheels into, and touch its pointers to them."""
    wanted = {}
    for wheel in wheels:
        name, _, rest = wheel.stem.partition("-")
        wanted[normalise(name)] = rest
    found = []
    for pointer in store.glob("wheels-v*/url/*/*"):
        if rest := wanted.get(pointer.name, ""):
            # uv shortens a long name to the version and a digest.
            named = [pointer / rest] if len(rest) < 64 else pointer.glob(f"{rest.split('-')[0]}-*")
            for link in named:
                with suppress(OSError, ValueError):
                    # On Windows a link is a file that holds its target.
                    target = link.readlink() if link.is_symlink() else Path(link.read_text())
                    if (folder := store.joinpath(*target.parts[-2:])).parent.match("archive-v*"):
                        os.utime(pointer.parent)
                        found += [folder] if folder.exists() else []
    return found


def record_origin(package: Package, lock_folder: Path, venv: Venv) -> None:
    """Write where a package that is on no index came from, as PEP 610 has it."""
    if not (origin := package.origin):
        return
    location = absolute(origin.location, lock_folder)
    document: dict[str, object] = {"url": as_url(location)}
    if origin.kind == "git":
        document["vcs_info"] = {"vcs": "git", "commit_id": origin.commit}
    else:
        document["dir_info" if os.path.isdir(location) else "archive_info"] = {}
    document |= {"subdirectory": origin.subdirectory} if origin.subdirectory else {}
    if folder := venv.metadata_folders().get(package.name):
        (folder / "direct_url.json").write_text(json.dumps(document))
        with (folder / "RECORD").open("a", encoding="utf-8") as record:
            record.write(f"{folder.name}/direct_url.json,,\n")


def _forget_location(folder: Path) -> None:
    """Remove pip's note of the wheel's path, which `pip freeze` would print for a version."""
    with suppress(FileNotFoundError):
        (folder / "direct_url.json").unlink()
        lines = (folder / "RECORD").read_bytes().splitlines(keepends=True)
        kept = [line for line in lines if b".dist-info/direct_url.json," not in line]
        (folder / "RECORD").write_bytes(b"".join(kept))


def _bundled_pip(venv: Venv) -> Path | None:
    python = describe(venv.python)
    return next(Path(python.stdlib).glob("ensurepip/_bundled/pip-*.whl"), None) if python else None
