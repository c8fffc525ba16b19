"""The native layer: what a lock takes from conda-forge, because wheels do not bring it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

CHANNEL = "conda-forge"
# Another channel is only ever a name beside it, so a lock cannot point at a host of its choosing.
CHANNEL_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*(/label/[A-Za-z0-9][A-Za-z0-9_.-]*)?"


@dataclass(frozen=True, order=True)
class NativeNeed:
    """One thing that is needed, and who needs it."""

    spec: str  # a conda spec; for `apt`, a Debian package that no conda spec stands in for
    by: str  # a locked package's name, or words such as "the profile"
    kind: Literal["run", "build", "apt"] = "run"


@dataclass(frozen=True)
class CondaPackage:
    """One exact file of the channel."""

    name: str
    version: str
    build: str
    subdir: str
    filename: str
    sha256: str
    size: int = 0
    depends: tuple[str, ...] = ()  # names
    noarch: Literal["", "python", "generic"] = ""
    build_only: bool = False
    provides: str = ""  # the Python distribution that it stands in for
    channel: str = ""  # empty for conda-forge

    @property
    def channel_name(self) -> str:
        return self.channel or CHANNEL

    @property
    def pin(self) -> str:
        return f"{self.name}={self.version}={self.build}"


@dataclass(frozen=True)
class Native:
    """With needs but no packages, the host must supply them."""

    needs: tuple[NativeNeed, ...] = ()
    packages: tuple[CondaPackage, ...] = ()  # sorted by name
    unmet: tuple[str, ...] = ()  # the specs among `needs` that the channel could not give

    @property
    def to_run(self) -> tuple[CondaPackage, ...]:
        return tuple(package for package in self.packages if not package.build_only)

    @property
    def other_channels(self) -> list[str]:
        return sorted({package.channel for package in self.packages} - {""})

    @property
    def left_to_host(self) -> list[str]:
        if self.packages:
            return list(self.unmet)
        return sorted({need.spec for need in self.needs if need.kind != "apt"})

    @property
    def provided(self) -> dict[str, str]:
        """Return the version of each Python distribution that comes from the channel."""
        return {each.provides: each.version for each in self.to_run if each.provides}


class CondaEntry(NamedTuple):
    spec: str  # as conda reads it, with no channel or build string
    where: str
    distribution: str = ""  # the requirement's name, if the index may have it too
    platforms: tuple[str, ...] = ()  # from a selector; empty for all


class CondaFile(NamedTuple):
    """What a conda file says that requirements cannot."""

    entries: tuple[CondaEntry, ...] = ()
    variables: Mapping[str, str] = {}
    channels: Mapping[str, str] = {}  # where it names each channel besides conda-forge

    @property
    def meaning(self) -> tuple[str, ...]:
        """What a lock records, to tell later whether it has changed."""
        specs = (" ".join([e.spec, *e.platforms]) for e in self.entries if not e.distribution)
        return tuple(sorted({*specs, *(f"${k}={v}" for k, v in self.variables.items())}))
