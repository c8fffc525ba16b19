"""A project's releases. Files stay packed until a release is looked at: some lists hold 11,000."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from packaging.version import Version

from envpin.base.secrets import resolved
from envpin.base.urls import without_credentials
from envpin.model.errors import SurroundingsError
from envpin.model.names import normalise

SDIST_SUFFIXES = (".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz", ".tar")
_SAFE_FILENAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+!-]*")
_NO_REASON = "no reason given"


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


# One release on one page: the index, the page, and the files as PEP 691 JSON.
Links = tuple[str, str, bytes | memoryview]


class Listing(NamedTuple):
    """Releases in ascending order. Sets of them are bit masks over that order."""

    versions: Sequence[str] = ()
    days: Sequence[str] = ()  # each one's first upload, YYYY-MM-DD; empty if unknown
    prereleases: int = 0
    yanked: int = 0  # every file is yanked
    with_wheels: int = 0
    compiled: int = 0  # has a platform-specific wheel
    packed: Sequence[Sequence[Links]] = ()  # for each, from every page that lists it
    status: str = ""  # PEP 792

    def files(self, position: int) -> list[RemoteFile]:
        return [
            _unpacked(link, page, index)
            for index, page, links in self.packed[position]
            for link in json.loads(str(links, "utf-8"))
            if _SAFE_FILENAME.fullmatch(link["filename"])
        ]

    def only(self, mask: int) -> Listing:
        kept = [at for at in range(len(self.versions)) if mask >> at & 1]
        flags = (self.prereleases, self.yanked, self.with_wheels, self.compiled)
        pre, yanked, wheels, compiled = (mask_of(f >> at & 1 for at in kept) for f in flags)
        versions, days = [self.versions[at] for at in kept], [self.days[at] for at in kept]
        packed = [self.packed[at] for at in kept]
        return Listing(versions, days, pre, yanked, wheels, compiled, packed)

    def served_by(self, index: str) -> Listing:
        packed = [[(index, page, links) for _, page, links in parts] for parts in self.packed]
        return self._replace(packed=packed)


def address(file: RemoteFile) -> str:
    url = file.url
    if not url.startswith(("https://", "http://")):
        try:
            url = resolved(file.page, url)
        except ValueError:
            raise SurroundingsError(f"{file.page} has a malformed link to {file.name}") from None
    # Only a local page may point at local files.
    is_allowed = url.startswith(("http:", "https:", "${")) or file.page.startswith("file:")
    return without_credentials(url.partition("#")[0]) if is_allowed else f"refused:{url}"


def _unpacked(link: dict[str, Any], page: str, index: str) -> RemoteFile:
    metadata = link.get("core-metadata") or link.get("dist-info-metadata") or None
    yanked = link.get("yanked") or ""
    return RemoteFile(
        link["filename"],
        link["url"],
        _sha256(link.get("hashes")),
        link.get("size") or 0,
        link.get("upload-time") or "",
        link.get("requires-python") or "",
        _NO_REASON if yanked is True else yanked,
        metadata and _sha256(metadata),
        page,
        index,
    )


def _sha256(hashes: object) -> str:
    return (hashes.get("sha256") or "").lower() if isinstance(hashes, dict) else ""


def pooled(listings: Sequence[Listing]) -> Listing:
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
    """Return the project that a file on a find-links page belongs to."""
    return normalise(re.split(r"-(?=v?\d)", filename, maxsplit=1)[0])


def is_compiled(filename: str) -> bool:
    return filename.endswith(".whl") and not filename.endswith("-any.whl")


def mask_of(flags: Iterable[object]) -> int:
    return int("".join(["1" if flag else "0" for flag in flags])[::-1] or "0", 2)
