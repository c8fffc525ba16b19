"""What a lock is for: a Python, a platform, an OS floor and an accelerator."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date

from envpin.model.errors import InputError
from envpin.model.platforms import DEFAULT_PLATFORM, PLATFORMS, split_platform
from envpin.model.pythons import SETTLING, python_release


@dataclass(frozen=True)
class Target:
    """A Python on a platform."""

    python: str  # X.Y or X.Y.Z, as asked
    platform: str = DEFAULT_PLATFORM
    floor: str = "2.28"
    gpu: bool = False

    @classmethod
    def parse(cls, python: str, platform: str = DEFAULT_PLATFORM, gpu: bool = False) -> Target:
        """Check and build a target. `platform` may carry a floor, as in `linux-x86_64@2.17`."""
        return cls(checked_python(python), *split_platform(platform), gpu)

    @property
    def minor(self) -> str:
        """Return the Python as X.Y."""
        return ".".join(self.python.split(".")[:2])

    @property
    def python_info(self) -> tuple[int, int]:
        major, minor = self.python.split(".")[:2]
        return int(major), int(minor)

    @property
    def full_python(self) -> str:
        """Return the Python as X.Y.Z."""
        if self.python != self.minor:
            return self.python
        return f"{self.minor}.{python_release(self.minor).patch}"

    @property
    def python_released(self) -> date:
        return python_release(self.minor).released

    @property
    def python_settled(self) -> date:
        """Return the day from which packages supported this Python."""
        return self.python_released + SETTLING

    @property
    def os(self) -> str:
        """Return `linux`, `macos` or `windows`."""
        return self.platform.partition("-")[0]

    @property
    def platform_option(self) -> str:
        """Return the value of `--platform` that gives this platform and floor."""
        is_default = self.floor == PLATFORMS[self.platform].floor
        return self.platform if is_default else f"{self.platform}@{self.floor}"

    def marker_environment(self) -> dict[str, str]:
        """Return every PEP 508 key, so that none is filled in from the host."""
        sys_platform, system, machine, *_ = PLATFORMS[self.platform]
        if sys_platform == "linux" and self.python_info < (3, 3):
            sys_platform = "linux2"
        return {
            "implementation_name": "cpython",
            "implementation_version": self.full_python,
            "os_name": "nt" if self.os == "windows" else "posix",
            "platform_machine": machine,
            "platform_python_implementation": "CPython",
            "platform_release": self._kernel_release(),
            "platform_system": system,
            "platform_version": "",
            "python_full_version": self.full_python,
            "python_version": self.minor,
            "sys_platform": sys_platform,
            "extra": "",
        }

    def _kernel_release(self) -> str:
        if self.os != "macos":
            return "10" if self.os == "windows" else "5.10"
        major, _, minor = self.floor.partition(".")
        darwin = int(minor or 0) + 4 if major == "10" else int(major) + 9
        return f"{darwin}.0.0"


def checked_python(python: str) -> str:
    match = re.fullmatch(r"(\d)\.(\d{1,2})(\.\d{1,3})?", python, re.ASCII)
    if not match or not (python.split(".")[:2] == ["2", "7"] or _is_python3(match)):
        raise InputError(
            f"`{python}` is not a Python that envpin can lock for",
            hint="give X.Y or X.Y.Z: 2.7, or 3.4 and later",
        )
    return python


def _is_python3(match: re.Match[str]) -> bool:
    return match[1] == "3" and int(match[2]) >= 4
