"""An Apptainer definition, made of the same parts as the Dockerfile."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterable

from envpin.model.errors import InputError
from envpin.model.lock import Lock
from envpin.model.native import CHANNEL
from envpin.outputs.heading import heading
from envpin.outputs.image import VENV, Image, apt_install, conda_create
from envpin.outputs.plan import Plan
from envpin.outputs.requirements import commands
from envpin.outputs.text import comments, document, slug


def apptainer(lock: Lock, plan: Plan, parts: Image) -> str:
    command = f"apptainer build {slug(lock.name)}.sif THIS-FILE"
    lines = [*heading(lock), *comments("From the lock's folder:", "", f"  {command}"), ""]
    if parts.conda_prefixes:
        creating = [conda_create(*item, CHANNEL) for item in parts.conda_prefixes.items()]
        lines += _stage("conda", parts.conda_base)
        lines += _section("post", ["export MAMBA_ROOT_PREFIX=/opt/conda", *creating])
    lines += _stage("install", parts.base) + _install(plan, parts)
    lines += _stage("final", parts.base)
    lines += _section("files from conda", parts.conda_prefixes)
    lines += _section("files from install", [VENV])
    lines += _section("post", apt_install(parts.system.apt) if parts.system.apt else [])
    lines += _section("environment", _exports(parts))
    lines += _section("runscript", ['exec python "$@"'])
    text = document(lines)
    if "{{" in text:
        raise InputError("the lock holds `{{`, which Apptainer would read as a build argument")
    return text


def _stage(name: str, base: str) -> list[str]:
    return ["Bootstrap: docker", f"From: {base}", f"Stage: {name}", ""]


def _install(plan: Plan, parts: Image) -> list[str]:
    paths = [local.path for local in parts.locals] + [step.path for step in plan.steps]
    # `folder/.` copies a folder's contents, whether or not the destination exists.
    folders = {local.path for local in parts.locals if not local.is_file}
    copies = [
        f'"{path}{"/." if path in folders else ""}" '
        f'"{posixpath.normpath(posixpath.join(parts.workdir, path))}"'
        for path in paths
    ]
    packages = [*parts.system.apt, *(parts.build_packages if parts.builds else ())]
    script = apt_install(packages) if packages else []
    script += [parts.create_venv, *_exports(parts), f"cd {parts.workdir}", *commands(plan)]
    return [
        *_section("files from conda", parts.conda_prefixes),
        *_section("files", copies),
        *_section("post", script),
    ]


def _exports(parts: Image) -> list[str]:
    variables = parts.variables | {"PYTHONNOUSERSITE": "1"}  # Apptainer mounts the user's home
    lines = [f'export PATH="{VENV}/bin:$PATH"']
    for name, value in variables.items():
        # --nv puts the driver on the library path, so that path is extended, not replaced.
        rest = '"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"' if name == "LD_LIBRARY_PATH" else ""
        lines.append(f"export {name}={shlex.quote(value)}{rest}")
    return lines


def _section(name: str, lines: Iterable[str]) -> list[str]:
    body = [f"    {line}" for line in lines]
    return [f"%{name}", *body, ""] if body else []
