"""A project's releases. Files stay packed until a release is looked at: some lists hold 11,000."""

from __future__ import annotations

import marshal
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple
from urllib.parse import urljoin

from packaging.version import InvalidVersion, Version

from envpin.index.urls import without_credentials
from envpin.model.names import normalise

SDIST_SUFFIXES = (".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz", ".tar")
_SAFE_FILENAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+!-]*")


class RemoteFile(NamedTuple):
    name: str
    url: str
    sha256: str = ""
    size: int = 0
    uploaded: str = ""  # ISO 8601, UTC
    requires_python: str = ""
    yanked: str = ""  # the reason, never empty for a yanked file
    metadata_sha256: str | None = None  # None: no PEP 658 file; empty: it has no hash
    page: str = ""  # what `url` is relative to
    served_by: str = ""  # the extra index or find-links that lists it


# The first nine fields of a RemoteFile, as a plain tuple that marshal accepts.
Link = tuple[str, str, str, int, str, str, str, str | None, str]
_NAME, _UPLOADED, _YANKED = itemgetter(0), itemgetter(4), itemgetter(6)


class Listing(NamedTuple):
    """Releases in ascending order. Sets of them are bit masks over that order."""

    versions: Sequence[str] = ()
    days: Sequence[str] = ()  # each one's first upload, YYYY-MM-DD; empty if unknown
    prereleases: int = 0
    yanked: int = 0  # every file is yanked
    with_wheels: int = 0
    compiled: int = 0  # has a platform-specific wheel
    packed: Sequence[Sequence[tuple[str, bytes]]] = ()  # for each: (index, its links)
    status: str = ""  # PEP 792

    def files(self, position: int) -> list[RemoteFile]:
        return [
            RemoteFile._make((*link, index))
            for index, links in self.packed[position]
            for link in marshal.loads(links)
            if _SAFE_FILENAME.fullmatch(link[0])
        ]

    def only(self, mask: int) -> Listing:
        kept = [at for at in range(len(self.versions)) if mask >> at & 1]
        flags = (self.prereleases, self.yanked, self.with_wheels, self.compiled)
        pre, yanked, wheels, compiled = (mask_of(f >> at & 1 for at in kept) for f in flags)
        versions, days = [self.versions[at] for at in kept], [self.days[at] for at in kept]
        packed = [self.packed[at] for at in kept]
        return Listing(versions, days, pre, yanked, wheels, compiled, packed)

    def served_by(self, index: str) -> Listing:
        packed = [[(index, links) for _, links in parts] for parts in self.packed]
        return self._replace(packed=packed)


def address(file: RemoteFile) -> str:
    url = file.url if file.url.startswith("https://") else urljoin(file.page, file.url)
    # Only a local page may point at local files.
    is_allowed = url.startswith(("http:", "https:")) or file.page.startswith("file:")
    return without_credentials(url.partition("#")[0]) if is_allowed else f"refused:{url}"


def build_listing(project: str, links: Iterable[Link], status: str = "") -> Listing:
    """Group a page's links by release. Files of other projects or formats are left out."""
    order, groups = _by_version(project, links)
    # A release's files are judged a column at a time, which keeps the loops out of Python.
    names = ["/".join([*map(_NAME, group), ""]) for group in groups]
    return Listing(
        versions=list(map(str, order)),
        days=[min(filter(None, map(_UPLOADED, group)), default="")[:10] for group in groups],
        prereleases=mask_of(version.is_prerelease for version in order),
        yanked=mask_of(all(map(_YANKED, group)) for group in groups),
        with_wheels=mask_of(".whl/" in each for each in names),
        compiled=mask_of(each.count(".whl/") > each.count("-any.whl/") for each in names),
        packed=[[("", marshal.dumps(group, 4))] for group in groups],
        status=status,
    )


def _by_version(project: str, links: Iterable[Link]) -> tuple[list[Version], list[list[Link]]]:
    by_prefix: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        filename = link[0]
        if filename[-4:] == ".whl":
            by_prefix[filename[: filename.find("-", filename.find("-") + 1)]].append(link)
        elif filename.endswith(SDIST_SUFFIXES):
            by_prefix[filename.rpartition(".")[0].removesuffix(".tar")].append(link)

    stem, normalised = _stem(project.count("-")), cache(normalise)
    by_spelling: dict[str, list[Link]] = defaultdict(list)
    for prefix in sorted(by_prefix):
        if (match := stem.match(prefix)) and normalised(match[1]) == project:
            by_spelling[prefix[match.end() :].replace("_", "-")] += by_prefix[prefix]

    releases: dict[Version, list[Link]] = {}
    # Shortest first is nearly in order already, and comparing versions is slow.
    for spelling in sorted(by_spelling, key=len):
        try:
            releases.setdefault(Version(spelling), []).extend(by_spelling[spelling])
        except InvalidVersion:
            continue
    ordered = sorted(releases.items(), key=itemgetter(0))
    return [version for version, _ in ordered], [group for _, group in ordered]


@cache
def _stem(hyphens: int) -> re.Pattern[str]:
    """The start of a file's name, as far as a project's name of so many words would reach."""
    return re.compile(rf"((?:[^-_.]+[-_.]+){{{hyphens}}}[^-_.]+)-")


def merged(listings: Sequence[Listing]) -> Listing:
    """Pool several listings of one project. An undated `1.0+cu110` takes the day of `1.0`."""
    listings = [listing for listing in listings if listing.versions] or listings[:1]
    if len(listings) <= 1:
        return listings[0] if listings else Listing()
    sources: dict[Version, list[tuple[Listing, int]]] = {}
    for listing in listings:
        for position, text in enumerate(listing.versions):
            sources.setdefault(Version(text), []).append((listing, position))

    def day(version: Version) -> str:
        found = [*sources[version], *sources.get(Version(version.public), ())]
        return min((each.days[at] for each, at in found if each.days[at]), default="")

    order = sorted(sources)
    groups = [sources[version] for version in order]
    return Listing(
        versions=[str(version) for version in order],
        days=[day(version) for version in order],
        prereleases=mask_of(version.is_prerelease for version in order),
        yanked=mask_of(all(each.yanked >> at & 1 for each, at in group) for group in groups),
        with_wheels=mask_of(any(e.with_wheels >> at & 1 for e, at in group) for group in groups),
        compiled=mask_of(any(each.compiled >> at & 1 for each, at in group) for group in groups),
        packed=[[part for each, at in group for part in each.packed[at]] for group in groups],
    )


def project_of(filename: str) -> str:
    """The project that a file on a find-links page belongs to."""
    return normalise(re.split(r"-(?=v?\d)", filename, maxsplit=1)[0])


def is_compiled(filename: str) -> bool:
    return filename.endswith(".whl") and not filename.endswith("-any.whl")


def mask_of(flags: Iterable[object]) -> int:
    return int("".join(["1" if flag else "0" for flag in flags])[::-1] or "0", 2)
