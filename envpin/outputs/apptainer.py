"""An Apptainer definition, made of the same parts as the Dockerfile."""

import posixpath
import shlex
from collections.abc import Iterable

from envpin.model.errors import InputError
from envpin.model.lock import Lock
from envpin.model.native import CHANNEL
from envpin.outputs.image import VENV, Image, apt_install, conda_create, layered_resolutions
from envpin.outputs.layer import ACTIVATE, install_commands, layer_files
from envpin.outputs.plan import InstallPlan
from envpin.outputs.requirements import commands
from envpin.outputs.text import comments, document, heading, slug


def apptainer(lock: Lock, plan: InstallPlan, parts: Image) -> str:
    command = f"apptainer build {slug(lock.name)}.sif THIS-FILE"
    lines = [*heading(lock), *comments("From the lock's folder:", "", f"  {command}"), ""]
    creating = [conda_create(*item, CHANNEL) for item in parts.conda_prefixes.items()]
    if parts.has_layer:  # builds run in the environment itself, so it keeps the compilers
        creating += [f"CONDA_CHANNEL={CHANNEL}", *install_commands("create", "run", "build")]
    if creating:
        lines += _stage("conda", parts.conda_base)
        lists = sorted(layer_files(layered_resolutions(lock)).keys() - {ACTIVATE})
        lines += _section("files", (f"{path} /tmp/" for path in lists))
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


def _install(plan: InstallPlan, parts: Image) -> list[str]:
    paths = [local.path for local in parts.locals] + [step.path for step in plan.steps]
    paths += [ACTIVATE] if parts.has_layer else []
    # `folder/.` copies a folder's contents, whether or not the destination exists.
    folders = {local.path for local in parts.locals if not local.is_file}
    copies = [
        f'"{path}{"/." if path in folders else ""}" '
        f'"{posixpath.normpath(posixpath.join(parts.workdir, path))}"'
        for path in paths
    ]
    packages = [*parts.system.apt, *(parts.build_packages if parts.builds else ())]
    script = apt_install(packages) if packages else []
    script += [] if parts.has_layer else [parts.create_venv]
    script += [*_exports(parts), f"cd {parts.workdir}"]
    if parts.has_layer:
        script += [f"bash {ACTIVATE} {command}".strip() for command in (*commands(plan), "")]
    else:
        script += commands(plan)
    return [
        *_section(
            "files from conda", [*parts.conda_prefixes, *([VENV] if parts.has_layer else [])]
        ),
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
