"""What a container image of a lock is made of, whichever tool builds it."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from envpin.knowledge.native import conda_python
from envpin.model.lock import Lock, Resolution
from envpin.model.platforms import PLATFORMS
from envpin.model.system import System
from envpin.model.target import Target
from envpin.outputs.layer import PREFIX
from envpin.outputs.pins import local_paths, variable_names
from envpin.outputs.plan import Build, InstallPlan
from envpin.outputs.text import checked, checked_variables

MICROMAMBA = "mambaorg/micromamba:2.3.2-debian12-slim"  # Debian 13 refuses some old wheels' stacks
VENV, CONDA_PYTHON, CUDA = PREFIX, "/opt/python", "/opt/cuda"
# Lines of .pydistutils.cfg. Before 52, setuptools can fetch setup_requires itself, unhashed.
NO_EASY_INSTALL = ("[easy_install]", "index_url = file:///no-index/")
# The first patch release of each Python that has an official image on Debian 12.
_FIRST_ON_BOOKWORM = {(3, 7): 17, (3, 8): 17, (3, 9): 17, (3, 10): 12, (3, 11): 4}
_FIRST_ON_TRIXIE = {(3, 9): 23, (3, 10): 18, (3, 11): 13, (3, 12): 11, (3, 13): 6}
_BOOKWORM_GLIBC = 36


class Local(NamedTuple):
    """A file or folder that the lock names by its path."""

    path: str  # relative to the lock's folder
    context: str = ""  # the named build context that holds it; empty if the lock's folder does
    is_file: bool = False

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
        compilers = [] if self.has_layer else ["build-essential"]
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


def image(lock: Lock, plan: InstallPlan, platform: str | None = None) -> Image:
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
    return Image(
        base=checked("image", chosen or official or MICROMAMBA),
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
        locals=_locals(local_paths(lock, resolutions)),
        secrets=variable_names(lock),
        has_layer=layered,
        has_build_layer=layered
        and any(n.kind == "build" for r in resolutions for n in r.native.needs),
        cuda_apart=sorted({spec for r in resolutions for spec in r.cuda_outside_layer}),
    )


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


def _locals(paths: dict[str, bool]) -> list[Local]:
    found = []
    for number, (location, is_file) in enumerate(sorted(paths.items()), 1):
        path = posixpath.normpath(checked("path", location))
        outside = path.partition("/")[0] in ("..", "")
        found.append(Local(path, f"local-{number}" if outside else "", is_file))
    return found
