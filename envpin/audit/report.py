"""Looks up the vulnerabilities of a lock's releases, and reports those that were not accepted."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from envpin.audit import json_api
from envpin.audit.advisory import Advisory, distinct, version_of
from envpin.base.locations import absolute_indexes
from envpin.base.pip_config import default_index_url
from envpin.base.threads import concurrently
from envpin.index.client import Index
from envpin.knowledge.pytorch_index import is_pytorch_index
from envpin.model.errors import SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import StoredLock
from envpin.model.names import normalise
from envpin.model.settings import Settings
from envpin.model.words import counted

_THREADS = 16


class LockedRelease(NamedTuple):
    name: str
    version: str
    served_by: str = ""  # an extra index

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Exposure(NamedTuple):
    release: LockedRelease
    advisories: Sequence[Advisory]

    @property
    def fixed(self) -> str:
        """Return the first release that has every known fix."""
        return max(filter(None, (each.fixed for each in self.advisories)), key=Version, default="")


class AuditReport(NamedTuple):
    audited: int
    exposures: Sequence[Exposure]  # less what was accepted
    findings: Sequence[Finding]
    unaudited: Sequence[LockedRelease]  # less what was accepted


def audit(
    stored: StoredLock, folder: Path | None, accepted: Collection[str], settings: Settings
) -> AuditReport:
    """Audit a lock against the OSV records in `folder`, or else against the index's."""
    releases, unknown = _releases(stored)
    answers = _from_folder(releases, folder) if folder else _from_index(releases, stored, settings)
    known = {
        r: distinct(found) for r, found in zip(releases, answers, strict=True) if found is not None
    }
    if releases and not known:
        raise SurroundingsError(
            "there is no vulnerability data for any locked package, so nothing was audited",
            hint="clone github.com/pypa/advisory-database, and give its folder with --advisories",
        )
    wanted = {name.upper() for name in accepted}
    exposures, waived = [], set[str]()
    for release, advisories in known.items():
        hits = {each: wanted & set(map(str.upper, each.names)) for each in advisories}
        waived.update(*hits.values())
        if remaining := [each for each in advisories if not hits[each]]:
            exposures.append(Exposure(release, remaining))
    findings = [_finding(each, stored) for each in exposures]
    gaps = sorted([*unknown, *(r for r in releases if r not in known)])
    waived |= {word for word in wanted if any(normalise(word) == r.name for r in gaps)}
    gaps = [release for release in gaps if release.name not in map(normalise, waived)]
    findings += _remarks(gaps, wanted, waived)
    return AuditReport(len(known), exposures, findings, gaps)


def _releases(stored: StoredLock) -> tuple[list[LockedRelease], list[LockedRelease]]:
    """Split a lock's releases into those that a database may know, and those that none can."""
    public: set[LockedRelease] = set()
    own: set[LockedRelease] = set()
    for resolution in stored.lock.resolutions:
        for name, version in resolution.versions.items():
            package = resolution.package(name)
            is_public = version_of(version) and not (package and package.origin)
            (public if is_public else own).add(
                LockedRelease(name, version, package.index if package else "")
            )
    return sorted(public), sorted(own)


def _public(release: LockedRelease) -> Version:
    return Version(Version(release.version).public)


def _from_folder(releases: Sequence[LockedRelease], folder: Path) -> list[list[Advisory] | None]:
    from envpin.audit.osv import Database

    database = Database(folder, {release.name for release in releases})
    return [database.advisories(release.name, _public(release)) for release in releases]


def _from_index(
    releases: Sequence[LockedRelease], stored: StoredLock, settings: Settings
) -> list[list[Advisory] | None]:
    indexes = absolute_indexes(stored.lock.indexes, stored.folder)
    main = settings.index_url or indexes.index_url or default_index_url(settings)

    def ask(release: LockedRelease) -> list[Advisory] | None:
        # A private package's name is told only to its own index.
        is_public = not release.served_by or is_pytorch_index(release.served_by)
        if not is_public and release.served_by not in indexes.extra_urls:
            return None
        place = main if is_public else release.served_by
        return json_api.advisories(index.http, place, release.name, _public(release))

    settings.progress.step(f"Asking the index about {counted(len(releases), 'release')}")
    with closing(Index(settings, indexes)) as index:
        return concurrently(ask, releases, _THREADS)


def _finding(exposure: Exposure, stored: StoredLock) -> Finding:
    count, unfixed = len(exposure.advisories), sum(not each.fixed for each in exposure.advisories)
    noun, them = ("vulnerability", "it") if count == 1 else ("vulnerabilities", "them")
    message, hint = f"{exposure.release} has {count} known {noun}", ""
    if unfixed == count:
        message += ", with no fix"
    else:
        message += f"; {exposure.fixed} fixes {f'all but {unfixed}' if unfixed else them}"
        hint = f"`envpin upgrade {shlex.quote(str(stored.folder))}` moves as far as a test allows"
    return Finding("vulnerable", "error", message, (exposure.release.name,), hint)


def _remarks(
    unaudited: Sequence[LockedRelease], wanted: set[str], waived: set[str]
) -> Iterator[Finding]:
    if unaudited:
        message = f"there is no data on {', '.join(map(str, sorted(unaudited)))}"
        names = tuple(sorted({release.name for release in unaudited}))
        hint = "to do without it, add " + " ".join(f"--accept {name}" for name in names)
        yield Finding("not-audited", "error", message, names, hint)
    if waived:
        yield Finding("accepted", "note", f"accepted: {', '.join(sorted(waived))}")
    if stale := sorted(wanted - waived):
        yield Finding("accepted", "note", f"accepted, but not in this lock: {', '.join(stale)}")
