"""Which part of a lock a machine runs."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envpin.base.digests import digest_of
from envpin.base.locations import absolute
from envpin.environments import elf
from envpin.knowledge.debian import portable
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Resolution, StoredLock
from envpin.model.native import Native
from envpin.model.platforms import host_platform, split_platform

_APPLE, _INTEL_MAC = "macos-arm64", "macos-x86_64"


class InstallChoice(NamedTuple):
    """How to install a lock."""

    native: bool = True  # False: use the host's Python, compilers and libraries
    saved: Path | None = None  # take files from what `download` saved, with no network


def host_resolution(lock: Lock, choice: InstallChoice | None = None) -> Resolution:
    if not (platform := host_platform()):
        raise InputError("envpin cannot install on this kind of machine", hint="use the Dockerfile")
    if platform == _APPLE and _APPLE not in lock.platforms and _INTEL_MAC in lock.platforms:
        platform = _INTEL_MAC
    resolution = lock.resolution(platform)
    if not choice or choice.native:
        return resolution
    if provided := ", ".join(resolution.native.provided):
        raise InputError(
            f"--no-native cannot be given: only the conda packages have {provided}",
            hint="lock again with --native never, or leave one out with --without",
        )
    return replace(resolution, native=Native(resolution.native.needs))


def project_folder(stored: StoredLock) -> Path | None:
    """Return the folder of the lock's project, or None if it has none or was moved away."""
    project = stored.lock.project
    folder = Path(absolute(project.path, stored.folder)) if project else None
    return folder if folder and folder.is_dir() else None


def narrowed(lock: Lock, platform: str | None) -> Lock:
    """Return the lock with only the platform that `--platform` names, or whole if it names none."""
    if platform is None:
        return lock
    name = lock.resolution(split_platform(platform)[0]).target.platform
    return replace(
        lock, resolutions=tuple(r for r in lock.resolutions if r.target.platform == name)
    )


def resolution_digest(resolution: Resolution) -> str:
    """Return a digest of what would be installed, which ignores the reasons for it."""
    parts: list[object] = [resolution.target, sorted(resolution.system.env.items())]
    for package in resolution.packages:
        parts += [(p.pin, p.origin, p.files) for p in (package, *package.build)]
    parts += [(tool.pin, tool.files) for tool in resolution.project_build]
    return digest_of(ascii([*parts, *(package.sha256 for package in resolution.native.packages)]))


def loader_mark() -> str:
    """Return what sets an environment for this machine apart from one for an older glibc."""
    return "-noexecstack" if elf.refuses_executable_stacks() else ""


def environment_digest(stored: StoredLock, resolution: Resolution) -> str:
    """Return a digest of what would be installed, and of the project that is linked into it."""
    folder, digest = project_folder(stored), resolution_digest(resolution)
    digest = digest_of(ascii([digest, str(folder), stored.lock.project])) if folder else digest
    return digest + loader_mark()


def system_findings(resolution: Resolution) -> list[Finding]:
    """Return notes on what the lock needs and the environment does not hold."""
    specs = [spec for spec in resolution.native.left_to_host if spec not in resolution.system.cuda]
    apt, findings = resolution.apt(to_build=False), []
    if specs or apt:
        message = f"the host must supply {', '.join(specs) or 'some system packages'}"
        hint = f"on Debian or Ubuntu: apt-get install {' '.join(portable(apt))}" if apt else ""
        findings.append(Finding("system-packages", "note", message, hint=hint))
    if (host_platform(), resolution.target.platform) == (_APPLE, _INTEL_MAC):
        message = "the lock is for Intel Macs, so it runs under Rosetta"
        hint = "if that is missing: softwareupdate --install-rosetta"
        findings.append(Finding("rosetta", "note", message, hint=hint))
    if cuda := resolution.cuda_outside_layer:
        message = f"a GPU is used only if the system has {', '.join(cuda)}"
        hint = "to have `sync` install them, lock again with --native auto"
        findings.append(Finding("system-cuda", "note", message, hint=hint))
    return findings
