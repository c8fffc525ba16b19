"""Builds a lock's Dockerfile with Docker, Podman or Buildah."""

from __future__ import annotations

import os
import secrets
import shlex
import shutil
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from envpin.base.git import ask_git
from envpin.base.locations import absolute
from envpin.base.pip_config import default_index_url, is_default_index
from envpin.base.secrets import filled
from envpin.base.urls import VARIABLE, userinfo
from envpin.environments.host import InstallChoice
from envpin.environments.process import Outcome, call
from envpin.environments.runner import SmokeTest, TestResult, Verdict
from envpin.environments.sandbox import Sandbox, failure, rendered_file
from envpin.environments.saved_image import write_saved_image
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.platforms import host_platform
from envpin.model.settings import Progress, Settings
from envpin.outputs.dockerfile import build_options
from envpin.outputs.folder import DOCKERFILE, render
from envpin.outputs.image import PROJECT, SAVED, Image, image, linux_resolutions
from envpin.outputs.plan import plan
from envpin.outputs.project import (
    IGNORED,
    IGNORED_BYTES,
    SETTINGS,
    secret_names,
    shell_command,
    shipped,
)

_DOCKER_SOCKETS = ("/var/run/docker.sock", "~/.docker/run/docker.sock")
_IN_FOLDER = ("sh", "-c", 'cd "$0" && exec "$@"')
_TIMED_OUT = 124  # the exit status of `timeout`


@dataclass(frozen=True)
class _Engine:
    name: str
    progress: Progress

    def __call__(self, *arguments: str | Path) -> Outcome:
        variables = {**os.environ, "DOCKER_BUILDKIT": "1", "BUILDKIT_PROGRESS": "plain"}
        return call([self.name, *arguments], self.progress, variables=variables)

    def options(self, parts: Image) -> list[str]:
        """Return the option that keeps Buildah and Podman from pulling images that they hold."""
        if self.name == "docker":
            return []
        bases = (
            {parts.base, parts.conda_base}
            if parts.conda_prefixes or parts.has_layer
            else {parts.base}
        )
        missing = any(self("inspect", "--type", "image", base).status for base in bases)
        return [] if missing else ["--pull-never"]

    def run(self, tag: str, options: Sequence[str], command: Sequence[str]) -> Outcome:
        if self.name != "buildah":
            return self("run", "--rm", "--security-opt", "label=disable", *options, tag, *command)
        created = self("from", "--pull-never", "--name", tag, tag)
        if created.status:
            raise failure("starting the container", created)
        try:
            return self("run", *options, tag, "--", *command)
        finally:
            self("rm", tag)


def mount_options(script: Path) -> list[str]:
    """Return the options that mount a script, and run as root if only its owner may read it."""
    is_public = script.stat().st_mode & stat.S_IROTH and script.parent.stat().st_mode & stat.S_IXOTH
    return ["-v", f"{script.parent}:/smoke:ro", *([] if is_public else ["--user", "0"])]


@contextmanager
def docker_sandbox(
    stored: StoredLock, choice: InstallChoice, scratch: Path, settings: Settings
) -> Iterator[Sandbox]:
    lock = stored.lock
    native = "linux-aarch64" if (host_platform() or "").endswith(("arm64", "aarch64")) else None
    usable = linux_resolutions(lock, native or "linux-x86_64") or linux_resolutions(lock)
    if not usable:
        raise InputError(
            f"{lock.name} has no Linux platform, and so no Dockerfile",
            hint="lock it again with --platform linux-x86_64",
        )
    has_project = SETTINGS in lock.rendered or bool(choice.saved)
    place = shipped(lock) if has_project else None
    root = Path(absolute(place.root, stored.folder)) if place else None
    if root and not root.is_dir():
        hint = "run this where the project is, or lock again from its new place"
        raise InputError("the lock's project is not here", where=str(root), hint=hint)
    if choice.saved:
        file = scratch / "image" / DOCKERFILE
        parts = write_saved_image(stored, choice.saved, file.parent).parts
        options = ["--network", "none", "--build-context", f"{SAVED}={choice.saved.absolute()}"]
    else:
        file = rendered_file(stored, DOCKERFILE, settings)
        parts = image(lock, plan(lock.resolutions))
        options = build_options(parts._replace(project=None), file.parent.as_posix())
        options += secret_options(stored, scratch, settings)
    options += ["--build-arg", f"NOW={time.time()}"]
    if root:
        ignored = ask_git(root, *IGNORED.split())[:IGNORED_BYTES]
        options += ["--build-context", f"project={root}", "--build-arg", f"IGNORED={ignored}"]
    engine, tag = _engine(settings.progress), f"envpin-verify-{secrets.token_hex(6)}"
    settings.progress.step(f"Building the Dockerfile with {engine.name}")
    outcome = engine("build", *engine.options(parts), *options, "-t", tag, "-f", file, file.parent)
    if outcome.status:
        raise failure("building the Dockerfile", outcome)
    recorded, own_test, limit = lock.request.options.test, None, None
    if recorded and root:
        words = ("sh", "-c", f"exec {shell_command(recorded)}")
        own_test, limit = SmokeTest(words, shlex.join(recorded.command)), recorded.pass_after

    def run(test: SmokeTest) -> TestResult:
        if script := test.script:  # its whole folder is mounted, so it can import its neighbours
            options, words = mount_options(script), ["python", "-u", f"/smoke/{script.name}"]
        elif test == own_test:
            options = [word for name in secret_names(recorded) for word in ("--env", name)]
            words = [*(("timeout", f"{limit:g}") if limit else ()), *test.words]
        elif root and Path.cwd().is_relative_to(root):  # the image's copy has what was built
            folder = f"{PROJECT}/{Path.cwd().relative_to(root).as_posix()}"
            options, words = [], [*_IN_FOLDER, folder, *test.words]
        else:
            options = ["-v", f"{Path.cwd()}:/smoke:ro", "--user", "0"]
            words = [*_IN_FOLDER, "/smoke", *test.words]
        status, log = engine.run(tag, options, words)
        if limit and test == own_test and status == _TIMED_OUT:
            return TestResult(Verdict.PASSED, None, log)
        return TestResult(Verdict.FAILED if status else Verdict.PASSED, status, log)

    try:
        yield Sandbox(usable[0], run, has_project=bool(root), own_test=own_test)
    finally:
        engine("rmi", tag)


def _engine(progress: Progress) -> _Engine:
    """Return the first container engine that works.

    Docker's client is often installed with no engine, so it leads only where one is set up.
    """
    has_docker = (
        sys.platform != "linux"
        or any(name in os.environ for name in ("DOCKER_HOST", "DOCKER_CONTEXT"))
        or any(os.path.exists(os.path.expanduser(path)) for path in _DOCKER_SOCKETS)
    )
    order = ("docker", "podman", "buildah") if has_docker else ("podman", "buildah", "docker")
    installed = [name for name in order if shutil.which(name)]
    for name in installed:
        if not _Engine(name, Progress())("info").status:
            return _Engine(name, progress)
    why = f"`{installed[0]} info` fails" if installed else "none is on PATH"
    raise SurroundingsError(
        f"--via docker needs Docker, Podman or Buildah, and {why}", hint="or use --via venv"
    )


def secret_options(stored: StoredLock, scratch: Path, settings: Settings) -> list[str]:
    """Return the options that pass the host's index and logins, and leave them in no layer.

    A Dockerfile that envpin would not write gets no login, since it could send one anywhere.
    """
    is_ours = (stored.folder / DOCKERFILE).read_bytes() == render(stored.lock)[DOCKERFILE].encode()
    address, options = default_index_url(settings), []
    index = filled(address).reveal()
    netrc = os.path.expanduser(os.environ.get("NETRC") or "~/.netrc")
    has_login = bool(userinfo(index) or VARIABLE.search(address))
    if not is_default_index(index) and (is_ours or not has_login):
        configuration = scratch / "pip.conf"
        configuration.write_text(f"[global]\nindex-url = {index}\n")
        options += ["--secret", f"id=pip.conf,src={configuration}"]
    if os.path.isfile(netrc) and is_ours:
        options += ["--secret", f"id=netrc,src={netrc}"]
    if not is_ours and (has_login or os.path.isfile(netrc)):
        message = "the Dockerfile is not as envpin writes it, so its build gets none of your logins"
        settings.progress.notice(Finding("edited", "warning", message, hint="lock again"))
    return options
