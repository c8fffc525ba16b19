"""An Apptainer definition, made of the same parts as the Dockerfile."""

import posixpath
import shlex
from collections.abc import Iterable

from envpin.model.errors import InputError
from envpin.model.lock import Lock
from envpin.model.native import CHANNEL
from envpin.outputs.image import (
    LINKS,
    PROJECT,
    VENV,
    Image,
    apt_install,
    conda_create,
    layered_resolutions,
)
from envpin.outputs.layer import ACTIVATE, install_commands, layer_files
from envpin.outputs.plan import InstallPlan
from envpin.outputs.project import SCRIPT, SETTINGS, ignored_listing, project_test, shell_command
from envpin.outputs.requirements import commands
from envpin.outputs.text import checked, comments, document, heading, slug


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
    lines += _stage("project", parts.base) + _project(plan, parts) if parts.project else []
    lines += _stage("final", parts.base)
    lines += _section("files from conda", parts.conda_prefixes)
    lines += _section("files from install", [VENV])
    script = apt_install(parts.system.apt) if parts.system.apt else []
    if parts.project:
        lines += _section("files from project", [f"/out/project {PROJECT}", f"/out/envpin {LINKS}"])
        script += [*_exports(parts), f"python {LINKS}/project.py link"]
    lines += _section("post", script)
    lines += _section("environment", _exports(parts))
    lines += _section("runscript", [*_test(lock, parts), 'exec python "$@"'])
    text = document(lines)
    if "{{" in text:
        raise InputError("the lock holds `{{`, which Apptainer would read as a build argument")
    return text


def _stage(name: str, base: str) -> list[str]:
    return ["Bootstrap: docker", f"From: {base}", f"Stage: {name}", ""]


def _install(plan: InstallPlan, parts: Image) -> list[str]:
    paths = [step.path for step in plan.steps] + [ACTIVATE] * parts.has_layer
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
        *_section("files", _copies(paths, parts)),
        *_section("post", script),
    ]


def _project(plan: InstallPlan, parts: Image) -> list[str]:
    """Return the stage that builds the project. `%files` would follow links out of it."""
    assert parts.project
    root, source = checked("path", parts.project.root), '"$APPTAINER_ROOTFS/mnt/source"'
    setup = [
        f"mkdir -p {source}",
        f"tar -cf - -C {shlex.quote(root)} . | tar -xof - -C {source}",
        f'{ignored_listing(root)} > "$APPTAINER_ROOTFS/mnt/ignored"',
    ]
    steps = plan.project_tools if parts.builds_project else ()
    paths = [SCRIPT, SETTINGS, *(step.path for step in steps), *[ACTIVATE] * parts.has_layer]
    packages = [*parts.system.apt, *(parts.build_packages if parts.builds_project else ())]
    packages += ["git"] * parts.needs_history
    work = [f"python -m pip install {step.arguments}" for step in steps]
    work.append(f"python {SCRIPT} build /mnt/source /out")
    script = apt_install(packages) if packages else []
    script += [*_exports(parts), 'export IGNORED="$(cat /mnt/ignored)"', f"cd {parts.workdir}"]
    script += [f"bash {ACTIVATE} " * parts.has_layer + command for command in work]
    return [
        *_section("setup", setup),
        *_section("files from conda", parts.conda_prefixes),
        *_section("files from install", [VENV]),
        *_section("files", _copies(paths, parts)),
        *_section("post", script),
    ]


def _test(lock: Lock, parts: Image) -> list[str]:
    """Return the line that runs the test when `apptainer run` is given no argument."""
    if not (parts.project and (test := project_test(lock))):
        return []
    command = f"exec {shell_command(test)}"
    if not command.isprintable() or "{{" in command:  # a line of it could start a section
        escaped = "".join(f"\\{byte:03o}" for byte in command.encode())
        command = f"""eval "$(printf '{escaped}')\""""
    return [f"if [ $# = 0 ]; then cd {parts.test_folder} && {command}; fi"]


def _copies(paths: Iterable[str], parts: Image) -> list[str]:
    # `folder/.` copies a folder's contents, whether or not the destination exists.
    folders = {local.path for local in parts.locals if not local.is_file}
    return [
        f'"{path}{"/." if path in folders else ""}" '
        f'"{posixpath.normpath(posixpath.join(parts.workdir, path))}"'
        for path in (*(local.path for local in parts.locals), *paths)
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
