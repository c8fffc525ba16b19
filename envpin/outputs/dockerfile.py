"""The Dockerfile: a stage for each build, and final ones with no compiler."""

import posixpath
import shlex
from collections.abc import Sequence

from envpin.model.lock import Lock
from envpin.model.native import CHANNEL
from envpin.outputs.image import (
    LINKS,
    NO_EASY_INSTALL,
    PROJECT,
    SAVED,
    VENV,
    VERSION_VARIABLES,
    Image,
    Local,
    apt_install,
    conda_create,
)
from envpin.outputs.layer import ACTIVATE, install_commands
from envpin.outputs.plan import Build, InstallPlan, Step
from envpin.outputs.project import (
    SCRIPT,
    SETTINGS,
    ignored_listing,
    project_test,
    secret_names,
    shell_command,
)
from envpin.outputs.text import checked, comment, comments, document, heading, json_string, slug

_PIP = "python -m pip"
_INDEX_ARGUMENT = "ARG PIP_INDEX_URL"
_ACTIVATED = "bash /tmp/activate.sh"
_SECRET_FILES = {"netrc": "/root/.netrc", "pip.conf": "/etc/pip.conf"}
_MOUNT_SAVED = f"--mount=type=bind,from={SAVED},target=/{SAVED}"
_FRESH = ["# Buildah 1.28, for one, does not see that a mounted folder has changed.", "ARG NOW"]


def dockerfile(lock: Lock, plan: InstallPlan, parts: Image) -> str:
    stages = [_header(lock, parts), _contexts(parts), _conda(parts), _base(parts)]
    stages.append(_installer(parts, plan, "installer", "conda"))
    if parts.has_toolchain:
        stages += _toolchain(parts, plan)
    stages += [_build(parts, build) for build in parts.builds]
    stages += [_install(parts, plan), _dependencies(parts)]
    if parts.project:
        stages += [_project_build(parts, plan), _final(lock, parts)]
    return document(line for stage in stages if stage for line in (*stage, ""))


def build_options(parts: Image, folder: str = "") -> list[str]:
    """Return the options that a build command needs when the Dockerfile lies in `folder`."""
    contexts = {local.context: local.folder for local in parts.locals if local.context}
    contexts |= {SAVED: ".."} if parts.is_saved else {}
    contexts |= {"project": parts.project.root} if parts.project else {}
    options = ["--network", "none"] if parts.is_saved else []
    for name, path in contexts.items():
        options += ["--build-context", f"{name}={posixpath.normpath(posixpath.join(folder, path))}"]
    for name in parts.secrets:
        options += ["--secret", f"id={name},env={name}"]
    return options


def build_command(lock: Lock, parts: Image, folder: str = ".") -> str:
    """Return the shell command that builds a Dockerfile that lies in `folder`."""
    words = [shlex.join(["docker", "build", *build_options(parts, folder)])]
    if parts.project:
        root = posixpath.normpath(posixpath.join(folder, parts.project.root))
        words.append(f'--build-arg IGNORED="$({ignored_listing(root)})"')
    if parts.project or any(local.is_package for local in parts.locals):
        words.append('--build-arg NOW="$(date +%s)"')
    return " ".join([*words, shlex.join(["-t", slug(lock.name), folder])])


def _header(lock: Lock, parts: Image) -> list[str]:
    lines = [*heading(lock), *comments("From this folder:", "")]
    lines.append(comment(f"  {build_command(lock, parts)}", "utf-8"))
    if parts.project and (test := project_test(lock)):
        variables = "".join(f"-e {name} " for name in secret_names(test))
        lines += comments(f"  docker run --rm {variables}{slug(lock.name)}  # runs the test")
    if parts.is_saved:
        return lines
    return lines + comments(
        "",
        "To name a mirror, add --build-arg PIP_INDEX_URL=URL"
        + (" or CONDA_CHANNEL=URL." if parts.conda_prefixes or parts.has_layer else "."),
        "To give credentials that reach no layer, add --secret id=netrc,src=FILE",
        "or --secret id=pip.conf,src=FILE.",
    )


def _contexts(parts: Image) -> list[str]:
    """Return an empty stage for the project, so that a forgotten context pulls no image."""
    return ["FROM scratch AS project"] if parts.project else []


def _channel(parts: Image) -> str:
    return f"ARG CONDA_CHANNEL={f'file:///{SAVED}' if parts.is_saved else CHANNEL}"


def _apt(parts: Image, names: Sequence[str]) -> str:
    first, *rest = apt_install(names)
    if not parts.is_saved:
        return _run([first, *rest])
    is_there = f"dpkg -s {shlex.join(names)} > /dev/null"  # in a base that the user chose
    return _run([f"{is_there} || {{ {first}", *rest[:-1], f"{rest[-1]}; }}"])


def _from(parts: Image, base: str, stage: str) -> list[str]:
    platform = f"--platform={parts.platform} " if parts.platform else ""
    return [f"FROM {platform}{base} AS {stage}", "USER root"]


def _conda(parts: Image) -> list[str]:
    if not (parts.conda_prefixes or parts.has_layer):
        return []
    lines = [*_from(parts, parts.conda_base, "conda"), _channel(parts)]
    for prefix, specs in parts.conda_prefixes.items():
        create = conda_create(prefix, specs, '"$CONDA_CHANNEL"')
        lines.append(_run([create, "micromamba clean --all -y"], [_mount("netrc")]))
    if parts.has_layer:
        lines += ["COPY install/conda-*.txt /tmp/", _layer(parts, "create", "run")]
    return lines


def _layer(parts: Image, verb: str, part: str) -> str:
    mount = _MOUNT_SAVED if parts.is_saved else _mount("netrc")
    return _run([*install_commands(verb, part), "micromamba clean --all -y"], [mount])


def _base(parts: Image) -> list[str]:
    lines = _from(parts, parts.base, "base")
    if parts.system.apt:
        lines.append(_apt(parts, parts.system.apt))
    lines += [f"COPY --from=conda {prefix} {prefix}" for prefix in parts.conda_prefixes]
    lines.append(f"ENV PATH={VENV}/bin:$PATH")
    for name, value in parts.variables.items():
        literal = value.replace("\\", "\\\\").replace("$", "\\$")
        lines.append(f'ENV {name}="{literal}"')
    return lines


def _installer(parts: Image, plan: InstallPlan, stage: str, conda_stage: str) -> list[str]:
    from_layer = [f"COPY --from={conda_stage} {VENV} {VENV}", f"COPY {ACTIVATE} /tmp/"]
    lines = [
        f"FROM base AS {stage}",
        _INDEX_ARGUMENT,
        "ENV PIP_DISABLE_PIP_VERSION_CHECK=1",
        *(from_layer if parts.has_layer else [_run([parts.create_venv])]),
        f"WORKDIR {parts.workdir}",
        *(_copy_local(parts, local) for local in parts.locals if not local.is_package),
    ]
    if not plan.pip:
        return lines
    if parts.has_pip:
        return lines + _pip(parts, "install", plan.pip)
    wheel = shlex.quote(f"/{SAVED}/{plan.pip.pins[0].files[0].name}")  # it installs itself
    return lines + _pip(parts, "install --ignore-installed", plan.pip, f"PYTHONPATH={wheel} ")


def _toolchain(parts: Image, plan: InstallPlan) -> list[list[str]]:
    conda: list[str] = []
    lines = ["FROM installer AS toolchain"]
    if parts.has_build_layer:
        conda = ["FROM conda AS compilers", _channel(parts), _layer(parts, "install", "build")]
        lines = _installer(parts, plan, "toolchain", "compilers")
    if parts.build_packages:
        lines.append(_apt(parts, parts.build_packages))
    lines += comments("A setup.py may fetch nothing that is not locked.")
    lines.append(_run([f"printf '%s\\n' {shlex.join(NO_EASY_INSTALL)} > ~/.pydistutils.cfg"]))
    return [conda, lines]


def _build(parts: Image, build: Build) -> list[str]:
    lines = comments(f"Builds {', '.join(sorted(build.sources.names))}")
    lines += [f"FROM toolchain AS {build.name}", _INDEX_ARGUMENT]
    for step in build.tools:
        lines += _pip(parts, "install", step)
    origins = (pin.package.origin for pin in build.sources.pins)
    used = {posixpath.normpath(origin.location) for origin in origins if origin}
    for local in (each for each in parts.locals if each.is_package and each.path in used):
        source = "/mnt/source" if local.context else f"/mnt/source/{local.path}"
        mount = f"--mount=type=bind,{f'from={local.context},' * bool(local.context)}"
        copy = shlex.join(["python", f"/tmp/{SCRIPT}", "copy", source, local.path])
        lines += [
            f"COPY {SCRIPT} /tmp/{SCRIPT}",
            *_FRESH,
            _run([copy], [f"{mount}target=/mnt/source"]),
        ]
    (first, *others), versions = (pin.package for pin in build.sources.pins), ""
    if first.origin and first.origin.kind == "path" and not (first.files or others):
        version = checked("version", first.version or "0")  # the copy has no history to ask
        versions = "".join(f"{name}={version} " for name in VERSION_VARIABLES)
    return lines + _pip(parts, "wheel -w /wheels", build.sources, versions)


def _install(parts: Image, plan: InstallPlan) -> list[str]:
    # Repositories and folders change most often, so they come last.
    direct = [build for build in parts.builds if not build.sources.hashed]
    lines = ["FROM installer AS install", _INDEX_ARGUMENT]
    lines += _built([build for build in parts.builds if build not in direct], "/wheels")
    lines += _pip(parts, "install", plan.rest) + _built(direct, "/direct")
    if parts.has_layer:
        lines.append(_run([_ACTIVATED]))
    if parts.secrets:
        lines += comments("pip records where a file came from, and that URL may hold a secret.")
        lines.append(_run([f"find {VENV} -name direct_url.json -delete"]))
    return lines


def _built(builds: Sequence[Build], folder: str) -> list[str]:
    copies = [f"COPY --from={build.name} /wheels {folder}" for build in builds]
    install = f"{_PIP} install --no-deps --no-index --force-reinstall"
    return copies and [*copies, _run([f"find {folder} -name '*.whl' -exec {install} {{}} +"])]


def _dependencies(parts: Image) -> list[str]:
    return [
        "FROM base AS dependencies" if parts.project else "FROM base",
        f"COPY --from=install {VENV} {VENV}",
        "RUN useradd --create-home --non-unique --uid 1000 app",
        "USER app",
        "WORKDIR /home/app",
        "ENTRYPOINT []",
        'CMD ["python"]',
    ]


def _project_build(parts: Image, plan: InstallPlan) -> list[str]:
    lines = comments("The project is only mounted, so no layer holds what this stage leaves out.")
    lines.append(f"FROM {'toolchain' if parts.builds_project else 'installer'} AS project-build")
    if parts.needs_history:
        lines.append(_apt(parts, ["git"]))
    if parts.builds_project:
        lines.append(_INDEX_ARGUMENT)
        lines += [line for step in plan.project_tools for line in _pip(parts, "install", step)]
    command = f"{_ACTIVATED} " * parts.has_layer + "python /tmp/install/project.py build"
    return [
        *lines,
        f"COPY {SCRIPT} {SETTINGS} /tmp/install/",
        "ARG IGNORED",
        *_FRESH,
        _run(
            [f"{command} /mnt/source /out"], ["--mount=type=bind,from=project,target=/mnt/source"]
        ),
    ]


def _final(lock: Lock, parts: Image) -> list[str]:
    lines = [
        "FROM dependencies",
        "USER root",
        f"COPY --from=project-build --chown=app:app /out/project {PROJECT}",
        f"COPY --from=project-build /out/envpin {LINKS}",
        _run([f"python {LINKS}/project.py link", f"chown app:app {PROJECT}"]),
        "USER app",
        f"WORKDIR {parts.test_folder}",
    ]
    if test := project_test(lock):
        words = ("sh", "-c", f"exec {shell_command(test)}") if test.variables else test.command
        lines.append(f"CMD [{', '.join(map(json_string, words))}]")
    return lines


def _copy_local(parts: Image, local: Local) -> str:
    destination = json_string(posixpath.normpath(posixpath.join(parts.workdir, local.path)))
    if not local.context:
        return f"COPY [{json_string(local.path)}, {destination}]"
    source = posixpath.basename(local.path) if local.is_file else "."
    source = local.path.removeprefix("../") if parts.is_saved else source
    return f"COPY --from={local.context} [{json_string(source)}, {destination}]"


def _pip(parts: Image, verb: str, step: Step, variables: str = "") -> list[str]:
    mounts = [_mount(name) for name in (*_SECRET_FILES, *parts.secrets)]
    exports = [f'export {name}="$(cat /run/secrets/{name})"' for name in parts.secrets]
    command = f"{_PIP} {verb} {step.arguments}"
    if parts.is_saved:
        mounts, command = [_MOUNT_SAVED], f"{command} --find-links /{SAVED}"
    if parts.has_layer and step.builds:
        command = f"{_ACTIVATED} {command}"
    command = variables + command
    return [f"COPY {step.path} {step.path}", _run([*exports, command], mounts)]


def _mount(secret: str) -> str:
    target = f",target={_SECRET_FILES[secret]}" if secret in _SECRET_FILES else ""
    return f"--mount=type=secret,id={secret}{target}"


def _run(commands: Sequence[str], mounts: Sequence[str] = ()) -> str:
    script = " \\\n    && ".join(commands)
    return f"RUN {' '.join(mounts)} \\\n    {script}" if mounts else f"RUN {script}"
