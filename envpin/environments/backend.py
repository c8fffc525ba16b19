"""Runs build backends, each in a new environment that holds exactly its locked requirements."""

from __future__ import annotations

import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_INSTALL
from envpin.base.digests import digest_of, file_digest
from envpin.base.git import GitFailed, run_git
from envpin.base.paths import exclusive, write_whole
from envpin.base.threads import cores
from envpin.distributions.archive import extract
from envpin.distributions.core import read_core_metadata
from envpin.distributions.shipped import copy_shipped
from envpin.distributions.wheels import read_local_wheel
from envpin.environments.create import create, set_variables
from envpin.environments.errors import BuildFailed
from envpin.environments.installer import Installer
from envpin.environments.interpreters import Interpreter, dll_folders, find
from envpin.environments.process import SCRIPTS, call_in_time, isolated_variables
from envpin.environments.relocation import relocate
from envpin.environments.supply import Files, best_file, recipe, source_pin, system_version
from envpin.environments.venv import Venv
from envpin.environments.workshop import Workshop
from envpin.failures.logs import missing_in
from envpin.knowledge.build_tools import BINARY_INTERFACES
from envpin.model.errors import SurroundingsError
from envpin.model.lock import Package, Resolution
from envpin.model.platforms import host_platform
from envpin.model.release import Metadata
from envpin.model.requirement import admits
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.outputs.image import NO_EASY_INSTALL, VERSION_VARIABLES

_ASK_GIT_FOR_FILES = ("setuptools-scm", "setuptools-git", "pbr")
_JOBS = ("CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS")
MOST_BUILDS = 4  # at once, since compilers take much memory
_DEFAULT_BACKEND = "setuptools.build_meta:__legacy__"
_WITH_EASY_INSTALL = {"setuptools": "<52"}  # build tools that fetch `setup_requires` themselves
_WITH_DISPLACED_FLAGS = {"numpy": "<1.16"}  # LDFLAGS displaces their `-shared` for Fortran
_HOST_HEADER = re.compile(r"(?<!\S)/usr/include/")
_EASY_INSTALL_SECTION = re.compile(rb"(?ms)^\[easy_install\].*?(?=^\[|\Z)")
_UNLOCKED = re.compile(r"suitable distribution for Requirement\.parse\(u?'([^\s']+)")


class Toolchain(NamedTuple):
    interpreter: Interpreter
    variables: Mapping[str, str]  # under which its compilers and libraries are found
    prefix: Path | None = None  # the scratch folder that holds them, if they are the lock's


class OwnTree(NamedTuple):
    """Marks a build as the project's own."""

    has_history: bool  # git can describe the copy that is built
    untranslated: Sequence[tuple[str, str]] = ()  # Cython sources, each with the C file to make


@dataclass(frozen=True)
class Builder:
    installer: Installer
    files: Files
    settings: Settings
    resolution: Resolution
    toolchain: Callable[[], Toolchain]  # called only when something must be built
    toolchain_id: str  # its interpreter's path, or a digest of its conda packages

    def wheel(self, package: Package, source: Callable[[], Path], count: str = "") -> Path:
        """Return a package's wheel, from the cache or by building what `source` returns."""
        # Extensions link to the interpreter's own libraries, and to the system's.
        variables = dict(self.resolution.system.env)
        key = ascii([recipe(package), self.toolchain_id, system_version(), variables])
        folder = cache_folder(self.settings.cache_dir) / "built"
        folder /= digest_of(key)[:32]
        with exclusive(FOR_INSTALL.add(folder)), self.installer.workshop.unless_failed(key):
            checksum = folder / "sha256"
            for wheel in folder.glob("*.whl"):
                if checksum.is_file() and checksum.read_bytes() == file_digest(wheel).encode():
                    return wheel
                wheel.unlink()
            origin = source()
            self.settings.progress.step(f"Building {package.name} {package.version}{count}")
            with TemporaryDirectory(prefix="envpin-build-") as scratch:
                unpack = copy_shipped if origin.is_dir() else extract
                tree = unpack(origin, Path(scratch, "source"))
                tree /= package.origin.subdirectory if package.origin else ""
                built = self.run("wheel", package, tree, Path(scratch))
                if prefix := self.toolchain().prefix:
                    relocate(built, prefix)
                wheel = Path(shutil.move(built, folder / built.name))
            write_whole(checksum, file_digest(wheel).encode())
            return wheel

    def run(
        self, wanted: str, package: Package, tree: Path, scratch: Path, own: OwnTree | None = None
    ) -> Path:
        """Run the build backend, and return its wheel, or for `metadata` perhaps a .dist-info."""
        tools = ascii([self.toolchain().interpreter.path, *map(recipe, package.build)])
        make = partial(self._environment, package.build)
        with self.installer.workshop.environment(tools, make) as venv:
            return self._run_in(venv, wanted, package, tree, scratch / "output", own)

    def _run_in(
        self,
        venv: Venv,
        wanted: str,
        package: Package,
        tree: Path,
        output: Path,
        own: OwnTree | None,
    ) -> Path:
        output.mkdir()
        variables = venv.activated({**self.toolchain().variables, **self.resolution.system.env})
        variables["PIP_NO_INDEX"] = "1"  # so that setup_requires fetches nothing that is not locked
        if _has_one_of(_WITH_EASY_INSTALL, package.build):
            _forbid_easy_install(tree)
        if _has_one_of(_WITH_DISPLACED_FLAGS, package.build) and "LDSHARED" in variables:
            variables["LDSHARED"] += f" {variables.pop('LDFLAGS', '')}"
        if not ((tree / "PKG-INFO").is_file() or (own and own.has_history)):
            variables = _without_history(tree, package) | variables
        variables.setdefault("LANG", "C.UTF-8")  # old setup.py files read a README in the locale
        backend = _backend(package, tree)
        command = [venv.python, *_script(wanted, output, backend, tree)]
        jobs = str(self._jobs)
        variables = dict.fromkeys(_JOBS, jobs) | variables
        if own:  # a stranger's old Makefile may count on its order
            variables = {"MAKEFLAGS": f"-j{jobs}", "NPY_NUM_BUILD_JOBS": jobs} | variables
        if (own or package.compiles) and backend[0].startswith("setuptools") and not backend[1:]:
            command.insert(1, SCRIPTS / "in_parallel.py")
        for source, made_file in own.untranslated if own else ():
            flags = ["--cplus"] * made_file.endswith(".cpp")
            cython: list[str | Path] = [
                venv.python,
                "-m",
                "cython",
                *flags,
                f"./{source}",
                "-o",
                f"./{made_file}",
            ]
            if (outcome := call_in_time(cython, self.settings, variables, tree)).status:
                raise BuildFailed(package.name, outcome.log, hint=self._hint(outcome.log))
        outcome = call_in_time(command, self.settings, variables, tree)
        if outcome.status and self.toolchain().prefix and _HOST_HEADER.search(outcome.log):
            # The host's C headers hid the lock's. GCC drops the -I of a folder that it has last.
            for name in ("CFLAGS", "CXXFLAGS"):
                variables[name] = f"{variables.get(name, '')} -idirafter /usr/include"
            outcome = call_in_time(command, self.settings, variables, tree)
        made = [*output.glob("*.whl"), *output.glob("*.dist-info")]
        if outcome.status or not made:
            log = outcome.log if outcome.status else f"{outcome.log}\nerror: it made no wheel"
            hint = self._hint(log)
            if package.asked:
                hint += f"\nto do without it, lock again with --without {package.name}"
            raise BuildFailed(package.name, log, hint=hint)
        return made[0]

    @property
    def _jobs(self) -> int:
        """Return each build's share of the cores, which is more than one, as others end early."""
        compiling = sum(package.compiles for package in self.resolution.packages)
        return max(cores() // min(compiling or 1, MOST_BUILDS), min(cores(), 2))

    def _environment(self, tools: Sequence[Package], root: Path) -> Venv:
        interpreter = self.toolchain().interpreter
        venv = Venv(root, interpreter.minor)
        create(venv, interpreter, self.settings.progress)
        set_variables(venv, {}, dll_folders(venv.python))
        if (prefix := self.toolchain().prefix) and os.name != "nt":
            _show_libraries(prefix, root)
        ready = [tool for tool in tools if not tool.from_source]
        wheels = [self.files.fetch(tool, best_file(tool)) for tool in ready]
        self.installer.install(venv, wheels)
        for tool in _from_source(tools):
            self.installer.install(venv, [self._tool_wheel(self._twin(tool))])
        return venv

    def _twin(self, tool: Package) -> Package:
        """Return the lock's first recipe whose wheel serves as this tool, to build it only once."""
        packages = self.resolution.packages
        builds = (*(package.build for package in packages), self.resolution.project_build)
        # Each is paired with the packages that it will run beside.
        known = [(package, packages) for package in packages]
        known += [(other, other.build) for build in builds for other in _from_source(build)]
        return next(
            (
                other
                for other, beside in known
                if (other.pin, source_pin(other)) == (tool.pin, source_pin(tool))
                and _interfaces(tool.build) <= _interfaces(beside)
                and _unbuilt(other.build) <= _unbuilt(tool.build)  # so none waits for itself
            ),
            tool,
        )

    def _tool_wheel(self, tool: Package) -> Path:
        return self.wheel(tool, lambda: self.files.fetch(tool, best_file(tool)))

    def _hint(self, log: str) -> str:
        hint = "-v shows the whole log, and `envpin repair` looks for build tools that work"
        if unlocked := _UNLOCKED.search(log):
            return f"its build asks for {unlocked[1]}, which is not locked for it\n{hint}"
        if missing := missing_in(log):
            return f"to get what its build lacks, lock again with {missing}\n{hint}"
        needed = " ".join(self.resolution.system.build_apt)
        if needed and not self.resolution.native.packages:
            return f"the lock's builds need these Debian packages: {needed}\n{hint}"
        return hint


def built_metadata(
    source: Path, requires: Sequence[Package], target: Target, files: Files, settings: Settings
) -> Metadata:
    """Return a source tree's metadata by running its build backend on a copy."""
    if (host := host_platform()) != target.platform:
        raise SurroundingsError(
            f"a build for {target.platform} cannot run on {host or 'this machine'}",
            hint=f"lock on {target.platform}, or without --allow-build",
        )
    toolchain = Toolchain(find(target, requires, settings), isolated_variables())
    package, place = Package(source.name, "", build=tuple(requires)), toolchain.interpreter.path
    with TemporaryDirectory(prefix="envpin-build-") as scratch:
        installer = Installer(lambda: None, settings, Workshop(Path(scratch)))
        builder = Builder(installer, files, settings, Resolution(target), lambda: toolchain, place)
        tree = copy_shipped(source, Path(scratch, "source"))
        made = builder.run("metadata", package, tree, Path(scratch))
        if made.is_dir():
            return read_core_metadata((made / "METADATA").read_bytes())
        return read_local_wheel(made)[0]


def _from_source(tools: Sequence[Package]) -> Iterator[Package]:
    """Yield the tools that must be built, each with the wheels and the tools before it."""
    ready = [tool for tool in tools if not tool.from_source]
    for tool in (tool for tool in tools if tool.from_source):
        ready.append(replace(tool, build=tool.build or tuple(ready)))
        yield ready[-1]


def _interfaces(packages: Sequence[Package]) -> set[str]:
    return {package.pin for package in packages if package.name in BINARY_INTERFACES}


def _unbuilt(packages: Sequence[Package]) -> set[str]:
    return {package.name for package in packages if package.from_source}


def _show_libraries(prefix: Path, root: Path) -> None:
    """Link the layer's headers and libraries under sys.prefix, where build scripts look."""
    for path in (*prefix.glob("include/*"), *prefix.glob("lib/lib*")):
        link = root / path.relative_to(prefix)
        if "python" not in path.name and not os.path.lexists(link):
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(path)


def _without_history(tree: Path, package: Package) -> dict[str, str]:
    """Prepare a copy that has no .git for tools that ask git, and return their variables."""
    if any(tool.name in _ASK_GIT_FOR_FILES for tool in package.build):
        commit = "-c user.name=envpin -c user.email= -c commit.gpgSign=false commit -qm."
        with suppress(GitFailed):
            for words in ("init -q --template=", "add -Af", commit):
                run_git(words.split(), tree)
    return dict.fromkeys(VERSION_VARIABLES, package.version or "0")


def _has_one_of(releases: Mapping[str, str], tools: Sequence[Package]) -> bool:
    return any(t.name in releases and admits(releases[t.name], t.version) for t in tools)


def _forbid_easy_install(tree: Path) -> None:
    """Edit setup.cfg so that easy_install cannot fetch a `setup_requires` that is not locked."""
    config = tree / "setup.cfg"
    kept = _EASY_INSTALL_SECTION.sub(b"", config.read_bytes()) if config.is_file() else b""
    config.unlink(missing_ok=True)  # it may be a link
    config.write_bytes(kept + "\n".join(["", *NO_EASY_INSTALL, ""]).encode())


def _script(wanted: str, output: Path, backend: list[str], tree: Path) -> list[str | Path]:
    if wanted == "wheel" and backend == [_DEFAULT_BACKEND] and (tree / "setup.py").is_file():
        return [SCRIPTS / "run_setup.py", output]
    return [SCRIPTS / "call_backend.py", wanted, output, *backend]


def _backend(package: Package, tree: Path) -> list[str]:
    """Return the build backend's name, then the folders of the tree that it is imported from."""
    try:
        text = (tree / "pyproject.toml").read_text(encoding="utf-8-sig", errors="replace")
        table = tomllib.loads(text).get("build-system", {})
    except FileNotFoundError:
        table = {}
    except tomllib.TOMLDecodeError as error:
        raise BuildFailed(package.name, f"pyproject.toml is not valid: {error}") from None
    return [table.get("build-backend", _DEFAULT_BACKEND), *table.get("backend-path", ())]
