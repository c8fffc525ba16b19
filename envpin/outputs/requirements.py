"""requirements.txt, the files that its commands name, and pip constraints."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import replace

from envpin.knowledge.debian import portable
from envpin.model.lock import Lock, Resolution
from envpin.model.names import name_of
from envpin.outputs.pins import Pin, blocks, index_options, merged
from envpin.outputs.plan import DIRECT, MAIN, InstallPlan
from envpin.outputs.project import built_packages
from envpin.outputs.text import checked, checked_variables, comments, document, heading

_INSTALL = "python -m pip install"
_SET_PWD = "$env:PWD = ([uri]$PWD.Path).AbsolutePath -replace '^/?', '/'"


def requirement_files(lock: Lock, plan: InstallPlan) -> dict[str, str]:
    options = index_options(lock)
    about = comments(f"Written by envpin, for the commands at the top of {MAIN}. Do not edit.")
    files = {
        step.path: document([*about, *options, *blocks(step.pins)])
        for step in (*plan.steps, *plan.project_tools)
        if step.path != MAIN
    }
    if direct := _direct(lock):
        files[DIRECT] = document([*about, *options, *blocks(direct, via=True)])
    pythons = " or ".join(lock.pythons)
    how = comments(f"In a new Python {pythons} virtual environment, run from this folder:", "")
    how += comments(*(f"  {command}" for command in commands(plan)))
    how += project_comments(lock, plan) + _notes(lock, direct)
    hashed = merged(lock.resolutions, lambda r: (p for p in r.packages if p.files))
    return {MAIN: _requirements(lock, how, hashed), **files}


def standalone_requirements(lock: Lock) -> str:
    """Render one file that needs nothing beside it, and so cannot pin build requirements."""
    how = comments("Install it with pip's --no-deps and --require-hashes.")
    pins = merged(lock.resolutions)
    if _direct(lock):
        pins = [replace(pin, files=[]) for pin in pins]
        how = comments("Install it with pip's --no-deps. It has no hashes, since pip takes none")
        how += comments("beside a git or folder requirement.")
    if any(package.from_source for r in lock.resolutions for package in r.packages):
        how += comments(f"The lock's own {MAIN} also pins the build requirements of sdists.")
    return _requirements(lock, how + _notes(lock, apart=[]), pins)


def constraints(lock: Lock) -> str:
    """Render pip constraints, which may hold no extras and no unnamed requirement."""
    lines = [*heading(lock), *comments("Give this file to pip with -c."), ""]
    for pin in merged(lock.resolutions):
        if pin.package.origin:
            lines += comments(f"{pin.package.name} comes from {pin.requirement}")
        lines.append(Pin(replace(pin.package, origin=None), marker=pin.marker).requirement)
    return document(lines)


def commands(plan: InstallPlan) -> list[str]:
    """Return the pip commands of a plan. They remove each build's tools before the next."""
    lines = [f"{_INSTALL} {plan.pip.arguments}"] if plan.pip else []
    kept = {"pip", "setuptools"}.union(*(build.sources.names for build in plan.builds))
    following = [build.tools for build in plan.builds[1:]] + [[plan.rest]]
    for build, next_steps in zip(plan.builds, following, strict=False):
        lines += [f"{_INSTALL} {step.arguments}" for step in build.steps]
        tools = {name for step in build.tools for name in step.names}
        if spent := tools.difference(kept, *(step.names for step in next_steps)):
            names = " ".join(checked("name", name) for name in sorted(spent))
            lines.append(f"python -m pip uninstall --yes {names}")
    return [*lines, f"{_INSTALL} {plan.rest.arguments}"]


def project_commands(lock: Lock, plan: InstallPlan) -> list[list[str]]:
    """Return pip's arguments that build the project in place, and then restore the lock's pins."""
    project = lock.project
    folders = [posixpath.join(project.path, p.folder) for p in built_packages(lock) if project]
    if not (folders and plan.project_tools):
        return []
    editables = [word for each in folders for word in ("-e", _as_path(posixpath.normpath(each)))]
    return [
        *(step.arguments.split() for step in plan.project_tools),
        ["--no-deps", "--no-build-isolation", *editables],
        plan.rest.arguments.split(),
    ]


def _as_path(folder: str) -> str:
    return folder if folder.startswith((".", "/")) else f"./{folder}"


def project_comments(lock: Lock, plan: InstallPlan) -> list[str]:
    lines = [f"  {_INSTALL} {shlex.join(words)}" for words in project_commands(lock, plan)]
    return comments("", "Then, in that environment, for the project:", "", *lines) if lines else []


def _direct(lock: Lock) -> list[Pin]:
    return merged(lock.resolutions, lambda r: (p for p in r.packages if not p.files))


def _requirements(lock: Lock, how: list[str], pins: list[Pin]) -> str:
    lines = [*heading(lock), *how, "", *index_options(lock), "", *blocks(pins, via=True)]
    return document(lines).replace("\n\n\n", "\n\n")


def _notes(lock: Lock, apart: list[Pin]) -> list[str]:
    """Write as comments what pip cannot be told, and the pins that another file holds."""
    resolutions = lock.resolutions
    lacks_pwd = any(each.target.os == "windows" for each in resolutions)
    lacks_pwd &= any("${PWD}" in pin.requirement for pin in _direct(lock))
    sections: dict[str, Sequence[str]] = {
        f"These have no hash, so they are listed apart, in {DIRECT}:": [
            pin.requirement for pin in apart
        ],
        "In PowerShell, first set the variable that a local repository's URL starts with:": (
            [_SET_PWD] if lacks_pwd else []
        ),
        "--no-deps matters, since the lock departs from its packages' metadata:": sorted(
            {str(departure) for r in resolutions for departure in r.departures}
        ),
        "pip cannot install these, which `envpin sync` takes from conda-forge:": sorted(
            {f"{n} {v}" for r in resolutions for n, v in r.native.provided.items()}
        ),
        "The host must supply these, as conda-forge names them:": _host_needs(resolutions),
        "On Debian or Ubuntu, the host needs these packages:": portable(
            name for r in resolutions for name in (*r.system.apt, *r.system.build_apt)
        ),
        "It also needs these CUDA libraries, as conda-forge names them:": sorted(
            {spec for r in resolutions for spec in r.system.cuda}
        ),
        "Set these variables when you run it:": sorted(
            {f"{k}={v}" for r in resolutions for k, v in checked_variables(r.system.env).items()}
        ),
    }
    lines = []
    for title, items in sections.items():
        if items:
            lines += comments("", title, *(f"  {item}" for item in items))
    return lines


def _host_needs(resolutions: Sequence[Resolution]) -> list[str]:
    purposes: dict[str, set[str]] = {}
    for resolution in resolutions:
        for need in resolution.native.needs:
            is_apart = need.kind == "apt" or need.spec in resolution.system.cuda
            if not is_apart and name_of(need.spec) not in resolution.native.provided:
                purpose = f"{'to build' if need.kind == 'build' else 'for'} {need.by}"
                purposes.setdefault(need.spec, set()).add(purpose)
    return [f"{spec} ({', '.join(sorted(each))})" for spec, each in sorted(purposes.items())]
