"""`doctor --search`: asks the index which releases have a name that is missing."""

from __future__ import annotations

from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from envpin.commands.doctor.presence import has_name
from envpin.index.client import Index
from envpin.index.listing import RemoteFile
from envpin.resolver.nearest import ReleaseReader, nearest

_LARGEST_SDIST = 20_000_000  # bytes: it is read whole, unlike a wheel


class Published(NamedTuple):
    version: str
    day: str
    position: int  # in the listing

    def __str__(self) -> str:
        return f"{self.version} ({self.day})" if self.day else self.version


class Span(NamedTuple):
    """Where the releases that have a name end, or begin."""

    requirement: str
    story: str


def span_of(name: str, dotted: str, installed: str, index: Index) -> Span | None:
    """With no version `installed`, a name that the newest release has is taken to be new."""
    listing, reader = index.listing(name), ReleaseReader(index)
    skipped = listing.prereleases | listing.yanked
    pairs = enumerate(zip(listing.versions, listing.days, strict=True))
    releases = [Published(v, day, at) for at, (v, day) in pairs if not skipped >> at & 1]

    def file_of(release: Published) -> RemoteFile | None:
        files = sorted(listing.files(release.position), key=_ease)
        is_readable = files and (files[0].name.endswith(".whl") or files[0].size < _LARGEST_SDIST)
        return files[0] if is_readable else None

    releases = [each for each in releases if file_of(each)]

    def has(release: Published) -> bool:
        file = file_of(release)
        return bool(file and has_name(reader.exports(name, file), dotted))

    count = _count_up_to(installed, releases)
    older, newer = releases[:count][::-1], releases[count:]
    if not installed and older and has(older[0]):
        at = nearest(older, lambda release: not has(release))
        return None if at is None else _came(name, dotted, older[at - 1])
    if at := nearest(older, has):
        last, gone = older[at], older[at - 1]
        story = f"{name} {last} is the last release with {dotted}; it is gone from {gone}."
        return Span(f"{name}<{gone.version}", story)
    at = nearest(newer, has)
    return None if at is None else _came(name, dotted, newer[at])


def _came(name: str, dotted: str, first: Published) -> Span:
    return Span(f"{name}>={first.version}", f"{name} {first} is the first release with {dotted}.")


def _count_up_to(installed: str, releases: list[Published]) -> int:
    try:
        return sum(Version(each.version) <= Version(installed) for each in releases)
    except InvalidVersion:
        return len(releases)


def _ease(file: RemoteFile) -> tuple[bool, bool, bool, str]:
    """A wheel for Python 3 on any system or on Linux, if there is one."""
    name = file.name
    is_common = name.endswith("-any.whl") or ("linux" in name and "x86_64" in name)
    return not name.endswith(".whl"), "-cp2" in name or "-py2-" in name, not is_common, name
