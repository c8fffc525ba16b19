"""Which part of a lock a machine runs."""

from __future__ import annotations

from dataclasses import replace

from envpin.base.digests import digest_of
from envpin.model.errors import InputError
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Resolution
from envpin.model.platforms import host_platform, split_platform


def host_resolution(lock: Lock) -> Resolution:
    if platform := host_platform():
        return lock.resolution(platform)
    raise InputError("envpin cannot install on this kind of machine", hint="use the Dockerfile")


def narrowed(lock: Lock, platform: str | None) -> Lock:
    """The lock with only the platform that `--platform` names, or whole if it names none."""
    if platform is None:
        return lock
    return replace(lock, resolutions=(lock.resolution(split_platform(platform)[0]),))


def resolution_digest(resolution: Resolution) -> str:
    """Changes with what would be installed, but not with the reasons for it."""
    parts: list[object] = [resolution.target, sorted(resolution.system.env.items())]
    for package in resolution.packages:
        parts += [(p.pin, p.origin, p.files) for p in (package, *package.build)]
    return digest_of(ascii(parts))


def system_findings(resolution: Resolution) -> list[Finding]:
    """What the lock needs that a virtual environment cannot hold."""
    system, findings = resolution.system, []
    if system.apt and resolution.target.os == "linux":
        message = "the lock also needs system libraries, which a virtual environment cannot hold"
        hint = f"on Debian or Ubuntu: apt-get install {' '.join(system.apt)}"
        findings.append(Finding("system-packages", "note", message, hint=hint))
    if system.cuda:
        message = f"a GPU is used only if the system has {', '.join(system.cuda)}"
        hint = "the lock's environment.yml and Dockerfile include them"
        findings.append(Finding("system-cuda", "note", message, hint=hint))
    return findings
