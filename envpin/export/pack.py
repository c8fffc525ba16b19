"""Makes one file that unpacks into a lock's whole environment, with the project."""

from __future__ import annotations

import hashlib
import json
import mmap
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from conda_pack import formats, prefixes

from envpin.base import trust
from envpin.base.backups import back_up
from envpin.base.git import ask_git
from envpin.base.locations import absolute
from envpin.base.paths import remove_tree, temporary_beside
from envpin.base.scratch import scratch_folder
from envpin.distributions.files import BUILT_RECORD, read_built_record
from envpin.environments.host import InstallChoice, host_resolution, system_findings
from envpin.environments.project_sources import ProjectSources
from envpin.environments.supply import supply_of, system_version
from envpin.environments.sync import sync
from envpin.environments.venv import INVENTORY_NAME, STATE_NAME
from envpin.lockfile import store
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Resolution, StoredLock
from envpin.model.platforms import PLATFORMS
from envpin.model.settings import Settings
from envpin.model.words import counted
from envpin.outputs.project import IGNORED, Shipped, project_test, shell_command, shipped
from envpin.outputs.project import settings as project_settings
from envpin.outputs.scripts import project as selection
from envpin.outputs.text import comment

_SCRIPTS = Path(__file__).with_name("scripts")
# A path in a binary can only be replaced by a shorter one. conda's own leave room for 255 bytes.
_PREFIX_BYTES = 250
_PROJECT = "project"
_BLANK = "0" * 64
_SYSTEMS = {"macos-x86_64": "'Darwin x86_64' | 'Darwin arm64'"}  # which has Rosetta
# How uv, pip and rattler start a Python script whose interpreter has a long path.
_LONG_SHEBANG = re.compile(
    rb"#!/bin/sh\n'''exec' ['\"]?(?P<long>[^'\" \n]+)['\"]?(?P<flags>.*?) \"\$0\" \"\$@\""
    rb"(\n'| #) ?''' *\n|#!/usr/bin/env (?P<name>python[\d.]*) *\n"
)


class Packed(NamedTuple):
    resolution: Resolution
    findings: list[Finding]


def pack(stored: StoredLock, out: Path, settings: Settings, choice: InstallChoice) -> Packed:
    """Install the lock for this machine's platform in a scratch folder, and archive that."""
    if os.name == "nt":
        hint = "pack in WSL, or move `envpin download`'s folder and use `envpin sync --from`"
        raise InputError("a pack is for Linux and macOS", hint=hint)
    _check_output(out, stored)
    resolution = host_resolution(stored.lock, choice)
    findings = [*system_findings(resolution), *_host_builds(resolution)]
    if not resolution.native.packages:
        python = supply_of(stored, choice.saved, settings).python(resolution.target)
        resolution = replace(resolution, native=replace(resolution.native, packages=tuple(python)))
    with scratch_folder("envpin-pack-") as scratch:
        prefix = scratch / "env".ljust(_PREFIX_BYTES - len(os.fsencode(scratch)) - 1, "_")
        if not re.fullmatch(r"[\w/.-]+", str(prefix), re.ASCII):
            message = "a pack cannot be made in a folder with such characters in its path"
            raise InputError(message, where=str(scratch.parent), hint="set TMPDIR to another")
        files = _ProjectCopy(stored, scratch / "source", out)
        lock = replace(stored.lock, resolutions=(resolution,))
        if lock.project:
            lock = replace(lock, project=replace(lock.project, path=str(files.project)))
        staged = StoredLock(stored.folder, lock)
        findings += sync(staged, prefix, settings, InstallChoice(saved=choice.saved)).findings
        settings.progress.step("Packing")
        files.move_into(prefix)
        _add_lock(stored, prefix)
        _prepare(prefix, files.root)
        findings += [*files.findings, *_write(out, prefix, _header(stored, resolution))]
    return Packed(resolution, findings)


def _check_output(out: Path, stored: StoredLock) -> None:
    trust.check_output(out)
    if out.exists() and not out.is_file():
        raise InputError("this is not a file", where=str(out), hint="give --out a file's name")
    if os.path.realpath(out) in map(os.path.realpath, store.paths(stored)):
        raise InputError("this is one of the lock's own files", where=str(out), hint="change --out")
    out.parent.mkdir(parents=True, exist_ok=True)


def _host_builds(resolution: Resolution) -> Iterator[Finding]:
    compilers = [spec for spec in resolution.native.left_to_host if spec.endswith("-compiler")]
    if compilers and (version := ".".join(map(str, system_version()))):
        message = f"this machine's compiler is used, so the pack needs a system as new ({version})"
        yield Finding("host-compiler", "note", message)


class _ProjectCopy:
    """The user's files that a pack may hold, in a scratch folder where they are built."""

    def __init__(self, stored: StoredLock, scratch: Path, out: Path) -> None:
        self.root = self.project = scratch
        self.findings: list[Finding] = []
        self._paths: list[str] = []
        self._test = project_test(stored.lock)
        if not (place := shipped(stored.lock) or _plain_folder(stored)):
            return
        real = Path(absolute(place.root, stored.folder))
        if not real.is_dir():
            hint = "run this where the project is, or lock again from its new place"
            raise InputError("the lock's project is not here", where=str(real), hint=hint)
        lock_folder = os.path.relpath(stored.folder, real)
        where = selection.located(project_settings(stored.lock, place), lock_folder)
        listing = ask_git(real, *IGNORED.split(), "-z")
        ignored, wanted = set(listing.split("\0")), selection.wanted(str(real), where)
        paths, withheld = selection.select(str(real), ignored, wanted)
        self._paths = [path for path in paths if (real / path).resolve() != out.resolve()]
        self._folder = where["folder"]
        if stored.lock.project and any(each.build for each in stored.lock.project.packages):
            self._copy_repository(real.resolve(), (real / where["project"]).resolve())
        self.project = self.root / where["project"]
        selection.copy_files(str(real), self._paths, str(self.root))
        for path, reason in sorted(withheld.items()):
            if reason != selection.IS_PACK:
                self.findings.append(Finding("left-out", "note", f"{path} is left out: {reason}"))

    def _copy_repository(self, root: Path, project: Path) -> None:
        """Give a build what it has in `sync`: the history, and the files around the project."""
        sources = ProjectSources(project)
        copy = self.root / sources.top.name
        if sources.top.is_relative_to(root):
            self.root, copy = copy, copy / sources.top.relative_to(root)
        else:
            self.root = copy / root.relative_to(sources.top)
        sources.copy_to(copy)
        kept = {self.root / path for path in self._paths}
        for path in (copy / each for each in sources.paths):
            if path.is_relative_to(self.root) and path not in kept:
                path.unlink(missing_ok=True)

    def move_into(self, prefix: Path) -> None:
        """Put the files and what their build made into the environment, with the test's script."""
        if not self.root.exists():
            return
        below = self.project.relative_to(self.root)
        built = [BUILT_RECORD, *record] if (record := read_built_record(self.project)) else []
        paths = {*self._paths, *((below / path).as_posix() for path in built)}
        selection.copy_files(str(self.root), paths, str(prefix / _PROJECT))
        (prefix / _PROJECT / self._folder).mkdir(parents=True, exist_ok=True)
        if self._test:
            folder = shlex.quote(f"{_PROJECT}/{self._folder}")
            lines = [
                "#!/bin/sh -e",
                'CDPATH= cd -- "$(dirname -- "$0")"',
                'export PATH="$PWD/bin:$PATH"',
                f"cd {folder}",
                f'exec {shell_command(self._test)} "$@"\n',
            ]
            (prefix / "run-test").write_text("\n".join(lines), "utf-8")
            (prefix / "run-test").chmod(0o755)


def _plain_folder(stored: StoredLock) -> Shipped | None:
    """Return a locked folder that has nothing to import, as one of notebooks may not."""
    request = stored.lock.request
    is_folder = Path(absolute(request.source, stored.folder)).is_dir()
    is_own = is_folder and not (request.builtin or request.captured)
    return Shipped(request.source, ".", ".") if is_own else None


def _add_lock(stored: StoredLock, prefix: Path) -> None:
    for path in store.paths(stored):
        if path.is_file() and trust.is_within(path, stored.folder):
            copy = prefix / "lock" / path.relative_to(stored.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


def _prepare(prefix: Path, source: Path) -> None:
    """Drop what is only true here, and list the files that name the prefix, for `finish.py`."""
    for name in (STATE_NAME, INVENTORY_NAME):
        (prefix / name).unlink()
    # conda's records name this machine's cache. Backups and caches pass over a tagged folder.
    for path in (*prefix.glob("conda-meta/*"), prefix / "CACHEDIR.TAG"):
        remove_tree(path)
    old, naming = os.fsencode(prefix), []
    for path in list(_entries(prefix)):
        if path.is_relative_to(prefix / _PROJECT):
            continue
        if path.is_symlink():
            if (target := path.readlink()).is_relative_to(prefix):
                path.unlink()
                path.symlink_to(os.path.relpath(target, path.parent))
        elif path.suffix in (".pyc", ".pyo") and _has_source(path):
            path.unlink()
        elif path.is_file():
            if path.parent == prefix / "bin" or path.name.startswith("__editable__"):
                _normalise(path, prefix, source)
            if _holds(path, old):
                naming.append(path.relative_to(prefix).as_posix())
    for cache in [each for each in _entries(prefix) if each.name == "__pycache__"]:
        remove_tree(cache)
    (folder := prefix / ".envpin-finish").mkdir()
    (folder / "files.json").write_text(json.dumps({"prefix": str(prefix), "paths": naming}))
    for script in (prefixes.__file__, _SCRIPTS / "finish.py"):
        shutil.copy(script, folder)


def _has_source(bytecode: Path) -> bool:
    return bytecode.parent.name == "__pycache__" or bytecode.with_suffix(".py").exists()


def _normalise(path: Path, prefix: Path, source: Path) -> None:
    """Give a script a plain shebang, and point a link to the project at the pack's copy."""
    if _holds(path, b"\0"):
        return
    data = before = path.read_bytes()
    if start := _LONG_SHEBANG.match(data):
        python = start["long"] or os.fsencode(prefix / "bin") + b"/" + start["name"]
        if os.path.exists(python):
            data = b"#!" + python + (start["flags"] or b"") + b"\n" + data[start.end() :]
    data = data.replace(os.fsencode(source), os.fsencode(prefix / _PROJECT))
    if data != before:
        path.chmod(path.stat().st_mode | 0o200)
        path.write_bytes(data)


def _holds(path: Path, text: bytes) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(text) >= 0


def _entries(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders.sort()
        yield from (Path(parent, name) for name in sorted(folders + names))


def _header(stored: StoredLock, resolution: Resolution) -> bytes:
    text, target = (_SCRIPTS / "unpack.sh").read_text("utf-8"), resolution.target
    platform = PLATFORMS[target.platform]
    packages = counted(len(resolution.versions), "package")
    values = {
        "SHA256": _BLANK,
        "TITLE": comment(f"{stored.lock.name}: Python {target.python} and {packages}")[2:],
        "SYSTEMS": _SYSTEMS.get(target.platform, f"'{platform.system} {platform.machine}'"),
        "PLATFORM": target.platform,
        "LONGEST": str(_PREFIX_BYTES),
        "LINE": str(text.count("\n") + 1),
    }
    return re.sub(r"@([A-Z0-9]+)@", lambda name: values[name[1]], text).encode()


def _write(out: Path, prefix: Path, header: bytes) -> list[Finding]:
    """Write the pack whole or not at all. Its hash covers every line but the one that holds it."""
    out = Path(os.path.realpath(out))
    temporary = temporary_beside(out)
    try:
        with temporary.open("xb+") as file:
            file.write(header)
            with formats.archive(file, str(temporary), "", "tar.gz", n_threads=-1) as archive:
                for path in _entries(prefix):
                    archive.add(str(path), path.relative_to(prefix).as_posix())
            file.seek(0)
            first, _ = file.readline(), file.readline()
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(first))
            file.seek(header.index(_BLANK.encode()))
            file.write(digest.hexdigest().encode())
        temporary.chmod(temporary.stat().st_mode | 0o100)
        start = selection.read(str(out), len(selection.PACK_START))
        is_foreign = start not in (b"", selection.PACK_START)
        findings = [back_up(out)] if is_foreign else []
        temporary.replace(out)
    finally:
        temporary.unlink(missing_ok=True)
    return findings
