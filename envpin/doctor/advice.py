"""Says in words what each family of errors means, and what to do about it."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from envpin.doctor.report import command_line
from envpin.environments.elf import STACK_ADVICE
from envpin.failures.causes import Cause
from envpin.failures.remedies import remedies
from envpin.knowledge.error_shapes import Family
from envpin.knowledge.import_map import look_up
from envpin.model.change import Change

OWN_MODULE = "make it as the project says, or put its folder on PYTHONPATH; install nothing for it"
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
    Family.CARD: (
        "This CUDA build has no code for the card: one of them is too old for the other.",
        "`envpin doctor ENVIRONMENT` names the cards that it drives; take another build, or set"
        " CUDA_VISIBLE_DEVICES=-1 to run on the CPU",
    ),
    Family.STACK: (
        "A library asks for an executable stack, which glibc refuses from 2.41, as SELinux may.",
        STACK_ADVICE,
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
_OTHERWISE = {
    Family.DATA: "fetch its data as the project says, or run it from another folder",
    Family.MODULE: "if it is the project's own, check the folder; no well-known package has it",
}


class Solved(NamedTuple):
    companions: Sequence[str] = ()  # what must be installed together with a hint's pins
    python: str = ""  # the nearest that can have them, if the reader's cannot


@dataclass(frozen=True)
class InstallCommand:
    """How the reader changes their environment: with pip, or through the lock that made it."""

    lock: str = ""
    windows: bool = False
    solve: Callable[[Sequence[str]], Solved] = lambda _: Solved()

    def install(self, requirements: Sequence[str]) -> str:
        """Say how to install these, on another Python if this one cannot have them."""
        companions, python = self.solve(tuple(requirements))
        if self.lock:  # which finds the companions itself
            flag = f" --python {python}" if python else ""
            return f"run `{self._relock('--with', requirements)}{flag}`"
        line = command_line(["pip", "install", *requirements, *companions], windows=self.windows)
        where = f"that needs another Python: on Python {python}, " if python else ""
        return f"{where}run `{line}`"

    def install_native(self, specs: Sequence[str]) -> str:
        return self._relock("--conda", specs)

    def _relock(self, flag: str, values: Sequence[str]) -> str:
        flags = [word for each in values for word in (flag, each)]
        return command_line(["envpin", "lock", self.lock or "SOURCE", *flags], windows=self.windows)


def meaning(cause: Cause, owner: str, *, in_build: bool = False) -> str:
    """Say what happened. `owner` is the installed distribution that has the cause's module."""
    family = cause.family
    if family in _SURROUNDINGS:
        return _SURROUNDINGS[family][0]
    if family.is_native:
        return _NATIVE_THINGS[family].format(cause.name)
    if family == Family.PYTHON:
        return _of_python(cause)
    if family == Family.DATA:
        return f"The program needs {cause.name or 'a file'}, which is not there."
    if family == Family.DEMAND:
        return f"A package needs {cause.name}{cause.specifier}."
    if family == Family.ABI:
        return f"A compiled module was built for another release of {owner or 'a library'}."
    if family == Family.CALL:
        what = f"has no {cause.name}" if cause.name else "takes other arguments"
        return f"In this release, {cause.holder} {what}: the caller was written for another."
    if family == Family.NAME or owner:
        return f"This release of {owner or 'the package'} has no {cause.dotted}."
    if in_build:
        return (
            f"A build imports {cause.module}, which its package does not declare as a build need."
        )
    return f"No installed package provides {cause.module}."


def _of_python(cause: Cause) -> str:
    python = next((each.requirement for each in remedies(cause) if each.kind == "python"), "")
    if not python and cause.pythons:
        return f"The code needs Python {cause.pythons}."
    if not python:
        return "This Python cannot run the code, which may be for another."
    age, further = ("new", "older") if "<" in cause.pythons else ("old", "newer")
    bound = "2" if python == "2.7" else f"{python} or {further}"
    return f"This Python is too {age}: the code needs Python {bound}."


def advice(cause: Cause, owner: str, installer: InstallCommand, *, in_build: bool = False) -> str:
    """Say what to do: the nearest remedy of each kind, or else what is left to the reader."""
    family = cause.family
    if family == Family.NAME or (family == Family.MODULE and owner):
        return "`envpin doctor --search` asks the index which releases have it"
    if family == Family.ABI:
        return f"give both the releases of one date, as `envpin lock` does; {_SEARCH}"
    changes: dict[str, Change] = {}
    for change in remedies(cause):
        changes.setdefault(change.kind, change)
    if family == Family.MODULE and in_build:
        if installer.lock:
            return "`envpin repair LOCK` adds it to that build's environment"
        first = f"install {changes['add'].name if changes else 'it'} first"
        return f"{first} and build with pip's --no-build-isolation; `envpin lock` arranges this"
    if changes:
        return "\nor ".join(_instruction(each, cause, installer) for each in changes.values())
    if family.is_native:
        return _instruction(Change("native", "PACKAGE"), cause, InstallCommand())
    return _SURROUNDINGS[family][1] if family in _SURROUNDINGS else _OTHERWISE.get(family, _SEARCH)


def _instruction(change: Change, cause: Cause, installer: InstallCommand) -> str:
    wanted = change.requirement
    if change.kind == "variable":
        return f"set {wanted}"
    if change.kind == "python":
        return f"lock with --python {wanted}, or take a release that supports this Python"
    if change.kind == "add":
        is_doubtful = cause.family == Family.MODULE and not look_up(cause.module)[1]
        caution = "unless the module is the project's own, " if is_doubtful else ""
        return caution + installer.install([wanted])
    if installer.lock:
        return f"run `{installer.install_native([wanted])}`"
    flag = f"--conda {shlex.quote(wanted)}"
    return f"install it with the system's package manager, or with no root: lock with {flag}"
