"""What a container image of a lock is made of, whichever tool builds it."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from envpin.knowledge.debian import portable
from envpin.knowledge.native import COMPILERS, conda_python
from envpin.model.lock import Lock, OwnPackage, Resolution
from envpin.model.platforms import PLATFORMS
from envpin.model.system import System
from envpin.model.target import Target
from envpin.outputs.layer import PREFIX
from envpin.outputs.pins import every_package, local_paths, variable_names
from envpin.outputs.plan import Build, InstallPlan
from envpin.outputs.project import Shipped, built_packages, shipped
from envpin.outputs.text import checked, checked_variables

MICROMAMBA = "mambaorg/micromamba:2.3.2-debian12-slim"  # Debian 13 refuses some old wheels' stacks
VENV, CONDA_PYTHON, CUDA = PREFIX, "/opt/python", "/opt/cuda"
SAVED = "saved"  # the build context that holds what `envpin download` saved
PROJECT, LINKS = "/opt/project", "/opt/envpin"
# Lines of .pydistutils.cfg. Before 52, setuptools can fetch setup_requires itself, unhashed.
NO_EASY_INSTALL = ("[easy_install]", "index_url = file:///no-index/")
# These give a build its version where it cannot ask git.
VERSION_VARIABLES = ("SETUPTOOLS_SCM_PRETEND_VERSION", "PBR_VERSION", "PDM_BUILD_SCM_VERSION")
# The first patch release of each Python that has an official image on Debian 12.
_FIRST_ON_BOOKWORM = {(3, 7): 17, (3, 8): 17, (3, 9): 17, (3, 10): 12, (3, 11): 4}
_FIRST_ON_TRIXIE = {(3, 9): 23, (3, 10): 18, (3, 11): 13, (3, 12): 11, (3, 13): 6}
_BOOKWORM_GLIBC = 36


class Local(NamedTuple):
    """A file or folder that the lock names by its path."""

    path: str  # relative to the lock's folder
    context: str = ""  # the named build context that holds it; empty if the lock's folder does
    is_file: bool = False
    is_package: bool = False  # a working folder, which may hold ignored files and secrets

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path) if self.is_file else self.path


class Image(NamedTuple):
    base: str
    conda_base: str
    platform: str  # empty when the lock has both Linux architectures
    target: Target
    python_from_conda: bool
    system: System
    builds: list[Build]
    locals: list[Local]
    secrets: list[str]  # variables that the lock's URLs name
    has_layer: bool  # then the environment is a conda prefix of the lock's own packages
    has_build_layer: bool
    cuda_apart: list[str]  # the specs of the CUDA libraries that the layer does not hold
    needs_compiler: bool  # one of Debian's, since the layer has none
    project: Shipped | None
    builds_project: bool
    needs_history: bool  # the project's build may ask git
    has_pip: bool  # before the lock's is installed
    is_saved: bool  # every file comes from the context SAVED, and there is no network

    @property
    def has_toolchain(self) -> bool:
        return bool(self.builds) or self.builds_project

    @property
    def test_folder(self) -> str:
        """Return where the test runs: a link, if only the build can tell the folder's name."""
        return PROJECT if self.project and self.project.folder == "." else "/opt/work"

    @property
    def workdir(self) -> str:
        """Return a folder deep enough for every `..` of a local path, and hidden from backends."""
        depth = max((local.path.split("/").count("..") for local in self.locals), default=0)
        return "/build" + "/.lock" * depth

    @property
    def conda_prefixes(self) -> dict[str, list[str]]:
        prefixes = {}
        if self.python_from_conda:
            maker = "virtualenv" if self.target.python_info < (3, 0) else "pip"
            prefixes[CONDA_PYTHON] = [f"python={conda_python(self.target)}", maker]
        if self.cuda_apart:  # so that only CUDA goes on the library path
            prefixes[CUDA] = [checked("conda package", spec) for spec in self.cuda_apart]
        return prefixes

    @property
    def create_venv(self) -> str:
        python = f"{CONDA_PYTHON}/bin/python" if self.python_from_conda else "python"
        maker = "virtualenv --no-download" if self.target.python_info < (3, 0) else "venv"
        return f"{python}{self.target.minor} -m {maker} {VENV}"

    @property
    def build_packages(self) -> list[str]:
        origins = [pin.package.origin for build in self.builds for pin in build.sources.pins]
        git = ["git"] if any(origin and origin.kind == "git" for origin in origins) else []
        compilers = ["build-essential"] if self.needs_compiler else []
        return sorted({*compilers, *git, *self.system.build_apt})

    @property
    def variables(self) -> dict[str, str]:
        # The loader reads $ORIGIN as the program's folder, so no other program sees the layer.
        libraries = f"{CUDA}/lib" if self.cuda_apart else "$ORIGIN/../lib"
        cuda = {"LD_LIBRARY_PATH": libraries, "NVIDIA_VISIBLE_DEVICES": "all"}
        return {"LANG": "C.UTF-8", **(cuda if self.system.cuda else {})} | checked_variables(
            self.system.env
        )


def linux_resolutions(lock: Lock, platform: str | None = None) -> list[Resolution]:
    """Return the resolutions that one image can serve: those with a native layer, if any has."""
    found = [
        resolution
        for resolution in lock.resolutions
        if resolution.target.os == "linux" and platform in (None, resolution.target.platform)
    ]
    return [each for each in found if each.native.packages] or found


def layered_resolutions(lock: Lock, platform: str | None = None) -> list[Resolution]:
    return [each for each in linux_resolutions(lock, platform) if each.native.packages]


def image(
    lock: Lock, plan: InstallPlan, platform: str | None = None, *, saved: bool = False
) -> Image:
    """Work out the parts of a Linux lock's image. `platform` picks one of two."""
    resolutions = linux_resolutions(lock, platform)
    target = max((r.target for r in resolutions), key=_glibc)
    platforms = {resolution.target.platform for resolution in resolutions}
    system = System()
    for resolution in resolutions:
        system |= resolution.system
    layered = bool(layered_resolutions(lock, platform))
    if layered:
        apt, all_apt = ({n for r in resolutions for n in r.apt(to_build=b)} for b in (False, True))
        system = replace(system, apt=tuple(sorted(apt)), build_apt=tuple(sorted(all_apt - apt)))
    official = "" if layered else _official_image(target)
    chosen = lock.request.options.base_image
    repository = re.split("[:@]", (chosen or "").rpartition("/")[2])[0]
    has_python = repository == "python" and target.python_info >= (3, 0)
    base = checked("image", chosen or official or MICROMAMBA)
    if not re.search("bookworm|debian:?12", base):
        system = replace(system, apt=portable(system.apt), build_apt=portable(system.build_apt))
    own = built_packages(lock)
    return Image(
        base=base,
        conda_base=chosen if chosen and repository == "micromamba" else MICROMAMBA,
        platform=PLATFORMS[target.platform].docker if len(platforms) == 1 else "",
        target=target,
        python_from_conda=not layered and (not has_python if chosen else not official),
        system=system,
        builds=[
            build
            for build in plan.builds
            if any(platforms.intersection(pin.platforms) for pin in build.sources.pins)
        ],
        locals=_locals(lock, resolutions, saved),
        secrets=variable_names(lock),
        has_layer=layered,
        has_build_layer=layered
        and any(n.kind == "build" for r in resolutions for n in r.native.needs),
        cuda_apart=sorted({spec for r in resolutions for spec in r.cuda_outside_layer}),
        needs_compiler=any(_lacks_compiler(each, own) for each in resolutions),
        project=shipped(lock),
        builds_project=bool(own),
        needs_history=not saved and any(package.build for package in own),
        has_pip=not (saved and layered)
        or any(each.name == "pip" for r in resolutions for each in r.native.packages),
        is_saved=saved,
    )


def _lacks_compiler(resolution: Resolution, own: Iterable[OwnPackage]) -> bool:
    native = resolution.native
    compiles = any(each.compiles for each in every_package([resolution]))
    compiles |= any(each.compiles for each in own)
    compiles |= any(need.spec in COMPILERS for need in native.needs)
    # Static reading can miss an extension, but Debian packages to build with imply one.
    compiles |= bool(resolution.system.build_apt)
    return compiles and not any(package.name == "gcc" for package in native.packages)


def apt_install(packages: Iterable[str]) -> list[str]:
    names = shlex.join(checked("Debian package", name) for name in packages)
    return [
        "apt-get update",
        f"DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {names}",
        "rm -rf /var/lib/apt/lists/*",
    ]


def conda_create(prefix: str, specs: Iterable[str], channel: str) -> str:
    return f"micromamba create -y -p {prefix} --override-channels -c {channel} {shlex.join(specs)}"


def _glibc(target: Target) -> int:
    return int(target.floor.partition(".")[2])


def _official_image(target: Target) -> str:
    """Return the official image of this Python on a supported Debian, if there is one."""
    version = target.python_info
    patch = int(target.python.split(".")[2]) if target.python != target.minor else None
    if version < (3, 7) or (patch is not None and patch < _FIRST_ON_BOOKWORM.get(version, 0)):
        return ""
    newer = version >= (3, 15) or (version >= (3, 9) and _glibc(target) > _BOOKWORM_GLIBC)
    if newer and patch is not None and patch < _FIRST_ON_TRIXIE.get(version, 0):
        return ""
    return f"python:{target.python}-slim-{'trixie' if newer else 'bookworm'}"


def _locals(lock: Lock, resolutions: list[Resolution], saved: bool) -> list[Local]:
    origins = (p.origin for r in resolutions for p in r.packages if p.origin and not p.files)
    packages = {origin.location for origin in origins if origin.kind == "path" and not saved}
    found = []
    for number, (at, is_file) in enumerate(sorted(local_paths(lock, resolutions).items()), 1):
        path = posixpath.normpath(checked("path", at))
        context = f"local-{number}" if path.partition("/")[0] in ("..", "") else ""
        found.append(Local(path, SAVED if saved else context, is_file, at in packages))
    return found
