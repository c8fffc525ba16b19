"""The releases that an experiment may choose from, and what their files say before any is run."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from packaging.version import Version

from envpin.base.locations import absolute_indexes
from envpin.commands.search.change import Change
from envpin.distributions.modules import installed_path, module_of, provides
from envpin.environments.host import host_resolution
from envpin.index.client import Index
from envpin.index.listing import RemoteFile
from envpin.model.errors import BadArchive
from envpin.model.lock import Package, StoredLock
from envpin.model.names import name_of
from envpin.model.requirement import parse
from envpin.model.settings import Settings
from envpin.resolver.problem import Problem
from envpin.resolver.project import NEWEST, Project


class Release(NamedTuple):
    version: Version
    day: str  # empty if the index does not say
    file: RemoteFile


class Releases:
    def __init__(self, stored: StoredLock, settings: Settings) -> None:
        lock = stored.lock
        self._resolution = host_resolution(lock)
        self._index = Index(settings, absolute_indexes(lock.indexes, stored.folder))
        options, target = lock.request.options, self._resolution.target
        replaced = set(map(name_of, options.add or ()))
        pins = [text for package in self._resolution.packages for text in package.asked]
        pins += [text for text in lock.request.constraints if name_of(text) not in replaced]
        pins += [each.requirement for each in options.remedies or () if each.kind != "build"]
        self._pins = [pin for pin in map(parse, pins) if pin.applies(target)]

    def close(self) -> None:
        self._index.close()

    def of(self, change: Change, *, may_compile: bool = False) -> list[Release]:
        """Oldest first: final releases within the user's pins, needing no compiler if possible."""
        locked = change.subject(self._resolution)
        if locked and locked.origin:
            return []
        project = Project(change.name, Problem(self._resolution.target, ()), self._index)
        allowed = project.ordinary
        for pin in () if change.package else self._pins:
            if pin.name == change.name:
                allowed &= project.matching(pin.specifier)
        usable = list(project.usable(allowed))[::-1]
        quick = [at for at in usable if may_compile or not project.needs_compiler(at, NEWEST)]
        return [
            Release(Version(project.versions[at]), project.days[at], project.offer(at).files[0])
            for at in quick or usable
        ]

    def between(
        self, change: Change, ends: Sequence[Package], *, may_compile: bool
    ) -> list[Version]:
        low, high = sorted(Version(package.version) for package in ends)
        versions = (release.version for release in self.of(change, may_compile=may_compile))
        return [version for version in versions if low < version < high]

    def has(self, name: str, release: Release, module: str, symbol: str) -> bool:
        """Whether its wheel has the module, and the module's code mentions the symbol."""
        if not release.file.name.endswith(".whl"):
            return False
        try:
            contents = self._index.contents(name, release.file)
            if provides(contents, f"{module}.{symbol}".rstrip(".")):
                return True
            stem = module.replace(".", "/")
            sources = (path for path in contents.files if stem in path and path.endswith(".py"))
            path = next((p for p in sources if module_of(installed_path(p)) == module), None)
            source = self._index.member(release.file, path) if path and symbol else None
        except BadArchive:
            return False
        return bool(source and re.search(rf"(?m)^[^#\n]*\b{symbol}\b".encode(), source))


def last_that(
    holds: Callable[[Release], bool], releases: Sequence[Release], guess: int | None = None
) -> int | None:
    """The position of the last release that `holds`. It looks at few, starting at `guess`."""
    strides = (len(releases) - 2**power for power in range(len(releases).bit_length()))
    starts = [*([] if guess is None else [guess]), *strides]
    low, high = next((at for at in starts if holds(releases[at])), None), len(releases)
    while low is not None and high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(releases[middle]) else (low, middle)
    return low


def risk(one: Version, other: Version) -> float:
    """How likely the step between two neighbouring releases is to break something."""
    if one.major != other.major:
        return 12
    return 2 if one.minor != other.minor else 0.1


def halfway(risks: Sequence[float]) -> int:
    """Of the points between these steps, the one that halves the risk. It needs two steps."""
    return min(range(len(risks) - 1), key=lambda at: abs(sum(risks[: at + 1]) - sum(risks) / 2))
