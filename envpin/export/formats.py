"""Every export format, from a stored lock to text."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from envpin.base.trust import checkout_of
from envpin.base.urls import without_credentials
from envpin.environments.host import narrowed
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, StoredLock
from envpin.model.platforms import PLATFORMS
from envpin.model.settings import Settings
from envpin.outputs.apptainer import apptainer
from envpin.outputs.conda import (
    ENVIRONMENT,
    conda_explicit,
    conda_findings,
    conda_specs,
    environment,
    environment_names,
)
from envpin.outputs.cyclonedx import cyclonedx
from envpin.outputs.devcontainer import devcontainer
from envpin.outputs.dockerfile import dockerfile
from envpin.outputs.github_actions import github_actions
from envpin.outputs.image import Image, image, layered_resolutions, linux_resolutions
from envpin.outputs.pins import local_paths
from envpin.outputs.plan import InstallPlan, plan
from envpin.outputs.project import project_files, project_test
from envpin.outputs.requirements import constraints, standalone_requirements


@dataclass
class Export:
    """One export under way. A format may narrow its lock further, and adds to its findings."""

    stored: StoredLock
    lock: Lock  # the part that was asked for
    settings: Settings
    out: Path | None = None  # where the text will lie, which its relative paths depend on
    leaves_out: bool = False  # some of the extras or groups
    findings: list[Finding] = field(default_factory=list)

    def folder_from(self, start: Path) -> str:
        return Path(os.path.relpath(self.stored.folder.resolve(), start.resolve())).as_posix()

    def note(self, message: str, hint: str = "") -> None:
        self.findings.append(Finding("export", "note", message, hint=hint))

    def keep_first_python(self) -> None:
        if len(self.lock.pythons) > 1:
            self.lock = self.lock.for_python(None)
            message = f"this format has one Python, so this is for {self.lock.python}"
            self.note(message, hint="--python picks another")

    def for_image(self) -> tuple[Lock, InstallPlan, Image]:
        """Return what an image is made from: the lock's own files, for all its platforms."""
        self.keep_first_python()
        if self.leaves_out:
            raise InputError(
                "an image is built from the lock's own files, with every extra and group"
            )
        if not self.lock.has_first_python and layered_resolutions(self.lock):
            hint = f"lock again with {self.lock.python} first in --python"
            raise InputError("an image gets the conda packages of the first Python only", hint=hint)
        linux = linux_resolutions(self.lock)
        if not linux:
            raise InputError(
                "a container needs a Linux platform",
                hint="lock for linux-x86_64 or linux-aarch64, and give no other --platform here",
            )
        platform = linux[0].target.platform if len(linux) == 1 else None
        whole, python = self.stored.lock, self.lock.python
        lock, steps = whole.for_python(python), plan(whole.resolutions).for_python(python)
        parts = image(lock, steps, platform)
        if not project_files(lock).keys() <= whole.rendered.keys():
            hint = f"run `envpin lock {shlex.quote(self.folder_from(Path()))}` once"
            message = "an earlier envpin wrote the lock, so the image gets no project"
            self.note(f"{message}, and local packages are copied whole", hint)
            whole_folders = [local._replace(is_package=False) for local in parts.locals]
            parts = parts._replace(project=None, builds_project=False, locals=whole_folders)
        return lock, steps, parts


def _requirements(job: Export) -> str:
    _note_local_paths(job)
    packages = [package for resolution in job.lock.resolutions for package in resolution.packages]
    if names := tuple(sorted({package.name for package in packages if not package.files})):
        message = f"no hash can pin {', '.join(names)}, so this file has versions and no hashes"
        hint = "the commands in the lock's own requirements.txt check every hash"
        job.findings.append(Finding("export", "warning", message, names, hint))
    return standalone_requirements(job.lock)


def _pylock(job: Export) -> str:
    from envpin.export.lookups import addresses
    from envpin.outputs.pylock import pylock

    parts = job.out.name.split(".") if job.out else ["pylock", "toml"]
    if (parts[0], parts[-1]) != ("pylock", "toml") or len(parts) > 3:
        job.note("installers read this format only from pylock.toml or pylock.NAME.toml")
    built = {p.name for r in job.lock.resolutions for p in r.packages if p.from_source}
    if built:
        job.note(f"pylock.toml cannot pin the build requirements of {', '.join(sorted(built))}")
    urls = addresses(job.stored, job.lock.resolutions, job.settings)
    if any("${" in url for url in urls.values()):
        job.note("its addresses name a variable, which installers do not fill in")
    if job.lock.resolution().native.packages:
        job.note("pylock.toml cannot hold the lock's conda packages")
    return pylock(job.lock, urls, job.folder_from(job.out.parent if job.out else Path()))


def _conda(job: Export) -> str:
    job.keep_first_python()
    if len(environment_names(job.lock)) > 1:
        _only_first(job, "the platforms need different conda packages")
    _note_local_paths(job)
    job.findings += conda_findings(job.lock)
    steps = plan(job.stored.lock.resolutions)
    return environment(job.lock, steps, job.out.name if job.out else ENVIRONMENT)


def _conda_explicit(job: Export) -> str:
    from envpin.conda.channel import Channel, address, locked

    job.keep_first_python()
    if len(job.lock.resolutions) > 1:
        _only_first(job, "an explicit list is for one platform")
    resolution = job.lock.resolution()
    target, packages = resolution.target, resolution.native.packages
    if not packages:
        job.settings.progress.step("Solving on conda-forge")
        packages = tuple(map(locked, Channel(target, job.settings).solve(conda_specs(job.lock))))
    addresses = (f"{without_credentials(address(each))}#{each.sha256}" for each in packages)
    return conda_explicit(job.lock, PLATFORMS[target.platform].conda_subdir, addresses)


def _dates(job: Export) -> str:
    from envpin.export.lookups import dates

    return dates(job.lock, job.settings)


def _dockerfile(job: Export) -> str:
    text = dockerfile(*job.for_image())
    folder = job.folder_from(Path())
    job.note(f"build it by the command at its top, from {folder}, and name it with -f")
    return text


def _devcontainer(job: Export) -> str:
    home = job.out.parent if job.out else Path(".devcontainer")
    _, _, parts = job.for_image()
    return devcontainer(job.lock, parts, job.folder_from(home), job.folder_from(_repository(job)))


def _apptainer(job: Export) -> str:
    return apptainer(*job.for_image())


def _github_actions(job: Export) -> str:
    if job.lock.project and not job.lock.request.options.test:
        test = project_test(job.lock)
        what = f"runs `{shlex.join(test.command)}`" if test else "only imports the project"
        job.note(f"the lock records no test, so the workflow {what}", "lock with -- COMMAND")
    return github_actions(job.lock, job.folder_from(_repository(job)))


def _only_first(job: Export, reason: str) -> None:
    platform = job.lock.resolution().target.platform
    job.lock = narrowed(job.lock, platform)
    job.note(f"{reason}, so this is for {platform}", hint="--platform picks another")


def _note_local_paths(job: Export) -> None:
    if local_paths(job.lock, job.lock.resolutions):
        job.note("the local paths in it are relative to the lock's folder")


def _repository(job: Export) -> Path:
    """Return the top of the git repository that holds the lock, or else the current folder."""
    return checkout_of(job.stored.folder.resolve()) or Path()


class ExportFormat(NamedTuple):
    filename: str  # used when --out is a folder
    emit: Callable[[Export], str]


FORMATS = {
    "requirements": ExportFormat("requirements.txt", _requirements),
    "constraints": ExportFormat("constraints.txt", lambda job: constraints(job.lock)),
    "pylock": ExportFormat("pylock.toml", _pylock),
    "conda": ExportFormat("environment.yml", _conda),
    "conda-explicit": ExportFormat("conda-explicit.txt", _conda_explicit),
    "dockerfile": ExportFormat("Dockerfile", _dockerfile),
    "devcontainer": ExportFormat("devcontainer.json", _devcontainer),
    "apptainer": ExportFormat("apptainer.def", _apptainer),
    "github-actions": ExportFormat("envpin.yml", _github_actions),
    "cyclonedx": ExportFormat("bom.cdx.json", lambda job: cyclonedx(job.lock)),
    "dates": ExportFormat("dates.json", _dates),
}
