"""Renders environment.yml and explicit lists: conda supplies Python and libraries, pip the rest."""

import re
from collections.abc import Iterable
from dataclasses import replace

from envpin.knowledge.native import COMPILERS, conda_python, needs_rosetta
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Package, Resolution
from envpin.model.names import name_of
from envpin.model.native import CHANNEL
from envpin.outputs.pins import index_options, merged
from envpin.outputs.plan import MAIN, InstallPlan
from envpin.outputs.requirements import project_comments
from envpin.outputs.text import (
    checked,
    checked_variables,
    comments,
    document,
    heading,
    json_string,
    slug,
)

ENVIRONMENT = "environment.yml"

# conda-forge lacks many exact versions, so a tool is held below the next release that broke
# old builds. setuptools: 58 use_2to3, 60 its own distutils, 66 loose versions, 78 dashed keys,
# 82 pkg_resources. wheel: 0.39 loose requirements, 0.46 bdist_wheel. pip: 24.1 loose metadata,
# 25.3 builds outside isolation.
_BREAKS = {
    "setuptools": ("58", "60", "66", "78", "82"),
    "wheel": ("0.39", "0.46"),
    "pip": ("24.1", "25.3"),
}
# What old setup.py files import without declaring it. conda-forge uses the same names.
_PREREQUISITES = ("cython", "numpy")
_USUAL_TOOLS = {"packaging", "pip", "setuptools", "wheel"}


def environment_files(lock: Lock, plan: InstallPlan) -> dict[str, str]:
    """Render environment.yml, and another for each platform whose conda packages differ."""
    return {
        name: environment(replace(lock, resolutions=resolutions), plan, name)
        for name, resolutions in environment_names(lock).items()
    }


def environment_names(lock: Lock) -> dict[str, tuple[Resolution, ...]]:
    alike: dict[str, list[Resolution]] = {}
    for resolution in lock.resolutions:
        command = create_command(replace(lock, resolutions=(resolution,)))
        key = repr((_libraries(resolution), variables(resolution), command))
        alike.setdefault(key, []).append(resolution)
    stem = "environment" if lock.has_first_python else f"environment-py{lock.python}"
    return {
        f"{stem}-{group[0].target.platform}.yml" if number else f"{stem}.yml": tuple(group)
        for number, group in enumerate(alike.values())
    }


def environment(lock: Lock, plan: InstallPlan, filename: str = ENVIRONMENT) -> str:
    """Render an environment file for platforms that share their conda packages and variables."""
    pins = merged(lock.resolutions)
    hashed = all(pin.hashes for pin in pins)
    lines = heading(lock)
    lines += comments("From this folder:", "", f"  {create_command(lock, filename)}")
    lines += project_comments(lock, plan)
    if departures := _departures(lock):
        lines += comments("", "PIP_NO_DEPS matters, since the lock departs from metadata:")
        lines += comments(*(f"  {departure}" for departure in departures))
    if not hashed:
        lines += comments("", "pip takes no hashes beside a git or folder requirement.")
    lines += [
        f"name: {json_string(slug(lock.name))}",
        "channels:",
        f"  - {CHANNEL}",
        *(f"  - {json_string(name)}" for name in lock.resolution().native.other_channels),
        "  - nodefaults",
    ]
    lines += ["dependencies:", *(f"  - {json_string(spec)}" for spec in conda_specs(lock))]
    if pins:
        items = index_options(lock) + (["--require-hashes"] if hashed else [])
        items += [
            " ".join([pin.requirement, *(pin.hash_options if hashed else [])]) for pin in pins
        ]
        lines += ["  - pip:", *(f"      - {json_string(item)}" for item in items)]
    if settings := variables(lock.resolution()):
        lines += [
            "variables:",
            *(f"  {json_string(k)}: {json_string(v)}" for k, v in settings.items()),
        ]
    return document(lines)


def create_command(lock: Lock, filename: str = ENVIRONMENT) -> str:
    is_windows = lock.resolution().target.os == "windows"
    setting = "$env:PIP_NO_DEPS=1; " if is_windows else "PIP_NO_DEPS=1 "
    intel = "CONDA_SUBDIR=osx-64 " if needs_rosetta(lock.resolution().target) else ""
    return f"{intel}{setting if _departures(lock) else ''}conda env create -f {filename}"


def conda_specs(lock: Lock) -> list[str]:
    resolutions = lock.resolutions
    packages = [package for resolution in resolutions for package in resolution.packages]
    tools = [tool for package in packages for tool in package.build]
    pips = [resolution.pip for resolution in resolutions if resolution.pip]
    specs = [f"python={conda_python(lock.resolution().target)}", _held_back("pip", pips) or "pip"]
    # Replacing setuptools 60+ with an older one leaves a .pth file that complains at each start.
    hackless = any(p.name == "setuptools" and _numbers(p.version) < (60,) for p in packages)
    setuptools = _held_back("setuptools", tools)
    if hackless and setuptools != "setuptools<58":
        setuptools = "setuptools<60"
    specs += filter(None, [setuptools, _held_back("wheel", tools)])
    for name in _PREREQUISITES:
        if versions := [_numbers(tool.version)[:2] for tool in tools if tool.name == name]:
            specs.append(f"{name}={'.'.join(map(str, min(versions)))}")
    if any(package.origin and package.origin.kind == "git" for package in packages):
        specs.append("git")
    layer = {package.name for package in lock.resolution().native.packages} - {"pip"}
    specs = [spec for spec in specs if name_of(spec) not in layer]
    return list(dict.fromkeys([*specs, *_libraries(lock.resolution())]))


def variables(resolution: Resolution) -> dict[str, str]:
    settings = checked_variables(resolution.system.env)
    if resolution.target.os == "windows":
        for value in settings.values():
            checked("Windows variable value", value)
    if resolution.system.cuda and resolution.target.os == "linux":
        # conda expands nothing here, but the loader reads $ORIGIN as the interpreter's folder.
        settings.setdefault("LD_LIBRARY_PATH", "$ORIGIN/../lib")
    return settings


def conda_findings(lock: Lock) -> list[Finding]:
    packages = [package for resolution in lock.resolutions for package in resolution.packages]
    findings = []
    if departures := _departures(lock):
        message = f"conda's pip would undo this, unless told not to: {'; '.join(departures)}"
        findings.append(Finding("conda-no-deps", "note", message, hint=create_command(lock)))
    target = lock.resolution().target
    if conda_python(target) != target.python:
        message = f"conda-forge has no Python {target.python}, so conda gets another {target.minor}"
        findings.append(Finding("conda-python", "note", message))
    special = {p.name for p in packages if any(t.name not in _USUAL_TOOLS for t in p.build)}
    if names := tuple(sorted(special)):
        message = f"{ENVIRONMENT} cannot pin the build requirements of {', '.join(names)}"
        hint = "if conda fails to build them, use `envpin sync` or the Dockerfile"
        findings.append(Finding("conda-build", "note", message, names, hint))
    if names := tuple(sorted({package.name for package in packages if not package.files})):
        message = (
            f"{ENVIRONMENT} pins versions but no hashes, since pip takes none"
            f" beside a git or folder requirement ({', '.join(names)})"
        )
        findings.append(Finding("conda-unhashed", "note", message, names))
    return findings


def _libraries(resolution: Resolution) -> list[str]:
    """Return the layer's exact packages, with compilers, since pip builds in this environment."""
    system, native = resolution.system, resolution.native
    specs = [package.pin for package in native.packages if package.name != "pip"]
    if not specs:
        specs = native.left_to_host if native.needs else list(system.conda)
        if resolution.target.os != "linux":
            specs = [
                spec for spec in specs if spec not in COMPILERS and (native.needs or not system.apt)
            ]
    return [checked("conda package", spec) for spec in (*specs, *resolution.cuda_outside_layer)]


def _departures(lock: Lock) -> list[str]:
    return sorted({str(departure) for r in lock.resolutions for departure in r.departures})


def _held_back(name: str, packages: Iterable[Package]) -> str:
    oldest = min((_numbers(p.version) for p in packages if p.name == name), default=None)
    ahead = [limit for limit in _BREAKS[name] if oldest and oldest < _numbers(limit)]
    return f"{name}<{ahead[0]}" if ahead else ""


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def conda_explicit(lock: Lock, subdir: str, addresses: Iterable[str]) -> str:
    """Render one platform's explicit list. Each address is a URL, `#`, and the file's hash."""
    lines = heading(lock) + comments(
        "This holds Python and the system libraries. conda cannot list pip's packages here.",
        "",
        f"  conda create -n {slug(lock.name)} --file THIS-FILE",
        "",
        f"Then activate it, and run the commands at the top of the lock's {MAIN}.",
    )
    if settings := variables(lock.resolution()):
        lines += comments("Set these variables:", *(f"  {k}='{v}'" for k, v in settings.items()))
    return document([*lines, f"# platform: {subdir}", "@EXPLICIT", *addresses])
