"""What each family of errors means, and what to do about it, in words."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from envpin.doctor.causes import Cause
from envpin.doctor.providers import provider_of, provider_of_program
from envpin.doctor.report import command_line
from envpin.knowledge.error_shapes import Family
from envpin.model.target import PYTHONS

_SEARCH = "`envpin revive SOURCE -- COMMAND` searches for versions that work"
_NATIVE_THINGS = {
    Family.PROGRAM: "The program {} is not installed, or not on PATH.",
    Family.LIBRARY: "The shared library {} is missing, or too old.",
    Family.HEADER: "A build needs the header {}, which is missing.",
    Family.PKG_CONFIG: "A build needs the library {}, which pkg-config cannot find.",
}
_SURROUNDINGS = {
    Family.GPU: (
        "The code, or this build of its framework, needs a GPU or CUDA's libraries.",
        "with a GPU, lock with --gpu; without one, use the CPU build and the code's CPU setting",
    ),
    Family.DISPLAY: (
        "The program opens a window or plays sound, and there is no display or speaker.",
        "turn its rendering off, or run it under `xvfb-run -a`",
    ),
    Family.LOCALE: ("Python is running with an ASCII locale.", "choose a UTF-8 locale"),
    Family.NETWORK: (
        "The program could not reach a server or download a file.",
        "check the network and the address, or fetch by hand what it downloads",
    ),
    Family.MACHINE: (
        "The machine refused the program memory, disk space, a port or a permission.",
        "free or grant what it needs, or make the test smaller",
    ),
    Family.USAGE: ("The command line is wrong.", "check the command, and the folder it runs in"),
}


@dataclass(frozen=True)
class Installer:
    """How the reader changes their environment: with pip, or through the lock that made it."""

    lock: str = ""
    windows: bool = False

    def install(self, requirements: Sequence[str]) -> str:
        if not self.lock:
            return command_line(["pip", "install", *requirements], windows=self.windows)
        return self._relock("--with", requirements)

    def install_native(self, specs: Sequence[str]) -> str:
        return self._relock("--conda", specs)

    def _relock(self, flag: str, values: Sequence[str]) -> str:
        flags = [word for each in values for word in (flag, each)]
        return command_line(["envpin", "lock", self.lock or "SOURCE", *flags], windows=self.windows)


def explained(
    cause: Cause, owner: str, installer: Installer, *, in_build: bool = False
) -> tuple[str, str]:
    """What happened, and a hint. `owner` is the distribution that has the cause's module."""
    family = cause.family
    if family in _SURROUNDINGS:
        meaning, hint = _SURROUNDINGS[family]
        return meaning, f"set {cause.variable}" if cause.variable else hint
    if family.is_native:
        return _NATIVE_THINGS[family].format(cause.name), _for_native(cause, installer)
    if family == Family.PYTHON:
        return _for_python(cause, installer)
    if family == Family.DATA:
        meaning = f"The program needs {cause.name or 'a file'}, which is not there."
        return meaning, "fetch its data as the project says, or run it from another folder"
    if family == Family.DEMAND:
        wanted = cause.name + cause.specifier
        return f"A package needs {wanted}.", f"run `{installer.install([wanted])}`"
    if family == Family.ABI:
        meaning = f"A compiled module was built for another release of {owner or 'a library'}."
        return meaning, f"give both the releases of one date, as `envpin lock` does; {_SEARCH}"
    if family == Family.MODULE and not owner:
        return _for_module(cause.module, installer, in_build=in_build)
    if family == Family.CALL:
        what = (
            f"{cause.holder} has no {cause.name}"
            if cause.name
            else f"{cause.holder} takes other arguments"
        )
        return f"In this release, {what}: the caller was written for another.", _SEARCH
    meaning = f"This release of {owner or 'the package'} has no {cause.dotted}."
    return meaning, "`envpin doctor --search` asks the index which releases have it"


def _for_module(module: str, installer: Installer, *, in_build: bool) -> tuple[str, str]:
    provider = provider_of(module)
    if in_build:
        meaning = f"A build imports {module}, which its package does not declare as a build need."
        first = f"install {provider or 'it'} first and build with pip's --no-build-isolation"
        repair = "`envpin repair LOCK` adds it to that build's environment"
        return meaning, repair if installer.lock else f"{first}; `envpin lock` arranges this"
    meaning = f"No installed package provides {module}."
    if provider:
        return meaning, f"run `{installer.install([provider])}`"
    return meaning, "if it is the project's own, check the folder; no well-known package has it"


def _for_native(cause: Cause, installer: Installer) -> str:
    if provider := provider_of_program(cause.name):
        return f"run `{installer.install([provider])}`"
    spec = cause.conda_spec
    if spec and installer.lock:
        return f"run `{installer.install_native([spec])}`"
    flag = shlex.quote(spec or "PACKAGE")
    return (
        f"install it with the system's package manager, or with no root: lock with --conda {flag}"
    )


def _for_python(cause: Cause, installer: Installer) -> tuple[str, str]:
    if not cause.pythons:
        return "This Python cannot run the code, which may be for another.", _SEARCH
    wanted = SpecifierSet(cause.pythons)
    fitting = [python for python in PYTHONS if python != "3.4" and f"{python}.99" in wanted]
    is_too_new = "<" in cause.pythons
    if not fitting:
        return f"The code needs Python {cause.pythons}.", _SEARCH
    python = fitting[-1] if is_too_new else fitting[0]
    bound = f"{python} or {'older' if is_too_new else 'newer'}" if python != "2.7" else "2"
    hint = f"lock with --python {python}, or take a release that supports this Python"
    if provider := "" if cause.name else provider_of(cause.module):
        hint += f"\nor run `{installer.install([provider])}`"
    return (
        f"This Python is too {'new' if is_too_new else 'old'}: the code needs Python {bound}.",
        hint,
    )
