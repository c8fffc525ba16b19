"""Compilers, and which conda-forge package has a given library, program or header."""

from __future__ import annotations

import re
from datetime import date
from functools import cache
from pathlib import Path
from typing import Literal

from envpin.model.platforms import PLATFORMS
from envpin.model.target import Target
from envpin.model.words import word_set

Kind = Literal["library", "program", "header", "pkg-config"]
# Always the newest: each works with all older code, and the host's drivers may need a new one.
EVERGREEN = word_set("""
    ca-certificates tzdata libgcc libgcc-ng libstdcxx libstdcxx-ng libgomp _openmp_mutex
    _libgcc_mutex
""")
# Their old sdists take many minutes to compile, and often fail under a current compiler.
SLOW_TO_BUILD = ("numpy", "scipy", "pandas")

# conda-forge's own names for "a compiler", which a lock turns into one of its era.
COMPILER, FORTRAN = "cxx-compiler", "fortran-compiler"
COMPILERS = frozenset({COMPILER, FORTRAN, "c-compiler", "compilers", "gcc", "gxx", "gfortran"})
# Each GCC refuses some older code: 10 tentative definitions, 13 missing includes, 14 implicit
# declarations. So a stack gets the oldest that code of its day does not outgrow.
_GCC_UNTIL = (
    (date(2022, 10, 1), 9, "2.17"),
    (date(2025, 1, 1), 12, "2.17"),
    (date.max, 13, "2.28"),
)


# The patch releases that conda-forge built of the Pythons that it has finished with.
_CONDA_PATCHES = {
    "2.7": {12, 13, 14, 15},
    "3.4": {5},
    "3.5": {1, 2, 3, 4, 5},
    "3.6": {*range(16)} - {8, 14},
    "3.7": {*range(13)} - {4, 7, 11},
    "3.8": {*range(21)} - {7, 9, 11},
}


def conda_python(target: Target) -> str:
    """Return the target's Python, or only its X.Y if conda-forge never had that patch release."""
    patches, patch = _CONDA_PATCHES.get(target.minor), int(target.full_python.rpartition(".")[2])
    return target.python if patches is None or patch in patches else target.minor


def needs_rosetta(target: Target) -> bool:
    """Tell whether the Python is older than 3.8, the first that was built for Apple silicon."""
    return target.platform == "macos-arm64" and target.python_info < (3, 8)


def toolchain(name: str, target: Target, day: date) -> tuple[list[str], list[str]]:
    """Return the specs of one of `COMPILERS`, and of what its output needs to run.

    Empty on macOS and Windows, whose compilers only their makers may hand out.
    """
    if target.os != "linux":
        return [], []
    subdir = PLATFORMS[target.platform].conda_subdir
    gcc, glibc = next((gcc, glibc) for end, gcc, glibc in _GCC_UNTIL if day < end)
    glibc = min(glibc, max(target.floor, "2.17"))
    has_fortran = name in (FORTRAN, "compilers", "gfortran")
    drivers = ["gcc", "gxx", *(["gfortran"] if has_fortran else [])]
    specs = [f"{driver}{end}={gcc}" for driver in drivers for end in ("", f"_{subdir}")]
    specs += [f"sysroot_{subdir}={glibc}", "binutils", "make", "libxcrypt"]
    return specs, ["libgcc-ng", "libstdcxx-ng", *(["libgfortran5"] if has_fortran else [])]


def conda_package_for(kind: Kind, name: str) -> str:
    """Return the conda spec that has a file, or an empty string.

    `name` is as an error gives it, such as `libGL.so.1`.
    """
    if kind == "library":
        stem = re.sub(r"^(lib|-l)|\.(so|dylib|dll)\b.*", "", name)
        return _providers().get((kind, name)) or _providers().get((kind, stem), "")
    return _providers().get((kind, name), "")


def conda_package_for_debian(name: str) -> str:
    """Return the conda spec that stands in for a Debian package, or an empty string."""
    if library := re.fullmatch(r"(lib.+?)(-mesa)?(-dev|-glx)?", name):
        stems = (library[1], re.sub(r"-?\d[\w.-]*$", "", library[1]))
        libraries = {
            n.lower(): spec for (kind, n), spec in _providers().items() if kind == "library"
        }
        return next(filter(None, (libraries.get(stem[3:]) for stem in stems)), "")
    stem = re.sub(r"-(utils|ocr|bin)$", "", name)
    programs = {n: spec for (kind, n), spec in _providers().items() if kind == "program"}
    spec = stem if stem in programs.values() else programs.get(stem, "")
    return COMPILER if name == "build-essential" else spec


@cache
def _providers() -> dict[tuple[str, str], str]:
    text = Path(__file__).with_name("native_files.txt").read_text(encoding="utf-8")
    providers: dict[tuple[str, str], str] = {}
    kind = ""
    for words in (line.split() for line in text.splitlines() if line and line[0] != "#"):
        if words[0].startswith("["):
            kind = words[0].strip("[]")
        providers |= {(kind, name): words[0] for name in words[1:]}
    return providers
