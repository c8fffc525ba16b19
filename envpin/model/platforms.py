"""The platforms that a lock can be for, under the name that each tool gives them."""

from __future__ import annotations

import platform
import re
import sys
from typing import NamedTuple

from envpin.model.errors import InputError, did_you_mean


class Platform(NamedTuple):
    sys_platform: str  # this and the next two are PEP 508's values
    system: str
    machine: str
    floor: str  # the oldest glibc or macOS that a lock is for, unless told otherwise
    conda_subdir: str
    docker: str
    github_runner: str


PLATFORMS = {
    "linux-x86_64": Platform(
        "linux", "Linux", "x86_64", "2.28", "linux-64", "linux/amd64", "ubuntu-24.04"
    ),
    "linux-aarch64": Platform(
        "linux", "Linux", "aarch64", "2.28", "linux-aarch64", "linux/arm64", "ubuntu-24.04-arm"
    ),
    "macos-x86_64": Platform("darwin", "Darwin", "x86_64", "12", "osx-64", "", "macos-15-intel"),
    "macos-arm64": Platform("darwin", "Darwin", "arm64", "12", "osx-arm64", "", "macos-15"),
    "windows-x86_64": Platform("win32", "Windows", "AMD64", "", "win-64", "", "windows-2025"),
}
DEFAULT_PLATFORM = "linux-x86_64"


def host_platform() -> str | None:
    """Return this machine's platform, if a lock can be for it."""
    here = (sys.platform, platform.machine())
    return next((n for n, p in PLATFORMS.items() if (p.sys_platform, p.machine) == here), None)


def split_platform(text: str) -> tuple[str, str]:
    """Return the platform and its floor."""
    platform, at, floor = text.partition("@")
    if platform not in PLATFORMS:
        raise InputError(
            f"unknown platform `{platform}`",
            hint=did_you_mean(platform, PLATFORMS) or f"choose from {', '.join(PLATFORMS)}",
        )
    pattern = r"2\.\d{1,2}" if platform.startswith("linux") else r"\d\d(\.\d{1,2})?"
    if at and not (PLATFORMS[platform].floor and re.fullmatch(pattern, floor, re.ASCII)):
        raise InputError(
            f"`{floor}` is not a floor for {platform}",
            hint="a floor is a glibc or macOS version, as in linux-x86_64@2.17 or macos-arm64@13",
        )
    return platform, floor or PLATFORMS[platform].floor


def platform_marker(platform: str, *, machine: bool = True) -> str:
    # Not sys_platform, which is `linux2` on Python 2.
    _, system, processor, *_ = PLATFORMS[platform]
    test = f"platform_system == '{system}'"
    return f"{test} and platform_machine == '{processor}'" if machine else test
