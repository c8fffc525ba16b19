"""The Dockerfile: a stage for each set of build requirements, and a final one with no compiler."""

import posixpath
import shlex
from collections.abc import Sequence

from envpin.model.lock import Lock
from envpin.model.native import CHANNEL
from envpin.outputs.image import (
    NO_EASY_INSTALL,
    VENV,
    Image,
    Local,
    apt_install,
    conda_create,
    image,
)
from envpin.outputs.layer import ACTIVATE, install_commands
from envpin.outputs.plan import Build, InstallPlan, Step
from envpin.outputs.text import comments, document, heading, json_string, slug

_PIP = "python -m pip"
_INDEX_ARGUMENT = "ARG PIP_INDEX_URL"
_CHANNEL_ARGUMENT = f"ARG CONDA_CHANNEL={CHANNEL}"
_ACTIVATED = "bash /tmp/activate.sh"
_SECRET_FILES = {"netrc": "/root/.netrc", "pip.conf": "/etc/pip.conf"}


def dockerfile(lock: Lock, plan: InstallPlan, platform: str | None = None) -> str:
    parts = image(lock, plan, platform)
    stages = [_header(lock, parts), _conda(parts), _base(parts)]
    stages.append(_installer(parts, plan, "installer", "conda"))
    if parts.builds:
        stages += _toolchain(parts, plan)
    stages += [_build(parts, build) for build in parts.builds]
    stages += [_install(parts, plan), _final(lock)]
    return document(line for stage in stages if stage for line in (*stage, ""))


def build_options(parts: Image, folder: str = "") -> list[str]:
    """Return the options that a build command needs when the lock lies in `folder`."""
    options = []
    for local in parts.locals:
        if local.context:
            path = posixpath.normpath(posixpath.join(folder, local.folder))
            options += ["--build-context", f"{local.context}={path}"]
    for name in parts.secrets:
        options += ["--secret", f"id={name},env={name}"]
    return options


def _header(lock: Lock, parts: Image) -> list[str]:
    command = shlex.join(["docker", "build", *build_options(parts), "-t", slug(lock.name), "."])
    return heading(lock) + comments(
        "From this folder:",
        "",
        f"  {command}",
        "",
        "To name a mirror, add --build-arg PIP_INDEX_URL=URL"
        + (" or CONDA_CHANNEL=URL." if parts.conda_prefixes or parts.has_layer else "."),
        "To give credentials that reach no layer, add --secret id=netrc,src=FILE",
        "or --secret id=pip.conf,src=FILE.",
    )


def _from(parts: Image, base: str, stage: str) -> list[str]:
    platform = f"--platform={parts.platform} " if parts.platform else ""
    return [f"FROM {platform}{base} AS {stage}", "USER root"]


def _conda(parts: Image) -> list[str]:
    if not (parts.conda_prefixes or parts.has_layer):
        return []
    lines = [*_from(parts, parts.conda_base, "conda"), _CHANNEL_ARGUMENT]
    for prefix, specs in parts.conda_prefixes.items():
        create = conda_create(prefix, specs, '"$CONDA_CHANNEL"')
        lines.append(_run([create, "micromamba clean --all -y"], [_mount("netrc")]))
    if parts.has_layer:
        lines += ["COPY install/conda-*.txt /tmp/", _layer("create", "run")]
    return lines


def _layer(verb: str, part: str) -> str:
    return _run([*install_commands(verb, part), "micromamba clean --all -y"], [_mount("netrc")])


def _base(parts: Image) -> list[str]:
    lines = _from(parts, parts.base, "base")
    if parts.system.apt:
        lines.append(_run(apt_install(parts.system.apt)))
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
        *(_copy_local(parts, local) for local in parts.locals),
    ]
    return lines + (_pip(parts, "install", plan.pip) if plan.pip else [])


def _toolchain(parts: Image, plan: InstallPlan) -> list[list[str]]:
    conda: list[str] = []
    lines = ["FROM installer AS toolchain"]
    if parts.has_build_layer:
        conda = ["FROM conda AS compilers", _CHANNEL_ARGUMENT, _layer("install", "build")]
        lines = _installer(parts, plan, "toolchain", "compilers")
    if parts.build_packages:
        lines.append(_run(apt_install(parts.build_packages)))
    lines += comments("A setup.py may fetch nothing that is not locked.")
    lines.append(_run([f"printf '%s\\n' {shlex.join(NO_EASY_INSTALL)} > ~/.pydistutils.cfg"]))
    return [conda, lines]


def _build(parts: Image, build: Build) -> list[str]:
    lines = comments(f"Builds {', '.join(sorted(build.sources.names))}")
    lines += [f"FROM toolchain AS {build.name}", _INDEX_ARGUMENT]
    for step in build.tools:
        lines += _pip(parts, "install", step)
    return lines + _pip(parts, "wheel -w /wheels", build.sources)


def _install(parts: Image, plan: InstallPlan) -> list[str]:
    lines = ["FROM installer AS install", _INDEX_ARGUMENT]
    lines += [f"COPY --from={build.name} /wheels /wheels" for build in parts.builds]
    if parts.builds:
        install = f"{_PIP} install --no-deps --no-index --force-reinstall"
        lines.append(_run([f"find /wheels -name '*.whl' -exec {install} {{}} +"]))
    lines += _pip(parts, "install", plan.rest)
    if parts.has_layer:
        lines.append(_run([_ACTIVATED]))
    if parts.secrets:
        lines += comments("pip records where a file came from, and that URL may hold a secret.")
        lines.append(_run([f"find {VENV} -name direct_url.json -delete"]))
    return lines


def _final(lock: Lock) -> list[str]:
    return [
        "FROM base",
        f"COPY --from=install {VENV} {VENV}",
        "RUN useradd --create-home --non-unique --uid 1000 app",
        "USER app",
        "WORKDIR /home/app",
        "ENTRYPOINT []",
        'CMD ["python"]',
        "",
        *comments(
            "To add your own code, put this in a Dockerfile of your own:",
            "",
            f"  FROM {slug(lock.name)}",
            "  COPY --chown=app . .",
            *_importable(lock),
            '  CMD ["python", "train.py"]',
        ),
    ]


def _importable(lock: Lock) -> list[str]:
    """Return the line that makes the project's modules importable, as `envpin sync` does."""
    roots = (
        (posixpath.normpath(f"/home/app/{r}") for r in lock.project.roots) if lock.project else ()
    )
    return [f"  ENV PYTHONPATH={json_string(':'.join(roots))}"] if lock.project else []


def _copy_local(parts: Image, local: Local) -> str:
    destination = json_string(posixpath.normpath(posixpath.join(parts.workdir, local.path)))
    if not local.context:
        return f"COPY [{json_string(local.path)}, {destination}]"
    source = posixpath.basename(local.path) if local.is_file else "."
    return f"COPY --from={local.context} [{json_string(source)}, {destination}]"


def _pip(parts: Image, verb: str, step: Step) -> list[str]:
    mounts = [_mount(name) for name in (*_SECRET_FILES, *parts.secrets)]
    exports = [f'export {name}="$(cat /run/secrets/{name})"' for name in parts.secrets]
    command = f"{_PIP} {verb} {step.arguments}"
    if parts.has_layer and step.builds:
        command = f"{_ACTIVATED} {command}"
    return [f"COPY {step.path} {step.path}", _run([*exports, command], mounts)]


def _mount(secret: str) -> str:
    target = f",target={_SECRET_FILES[secret]}" if secret in _SECRET_FILES else ""
    return f"--mount=type=secret,id={secret}{target}"


def _run(commands: Sequence[str], mounts: Sequence[str] = ()) -> str:
    script = " \\\n    && ".join(commands)
    return f"RUN {' '.join(mounts)} \\\n    {script}" if mounts else f"RUN {script}"
