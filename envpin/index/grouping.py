"""Groups a page's links by release. A cold lock does this for tens of thousands of files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from operator import attrgetter, itemgetter
from typing import Literal

import msgspec
from packaging.version import Version

from envpin.index.listing import SDIST_SUFFIXES, Listing, mask_of
from envpin.index.pages import Link, Page
from envpin.model.names import normalise

_UPLOADED, _YANKED = attrgetter("upload_time"), attrgetter("yanked")
_NUMBER = r"(?:0|[1-9][0-9]{0,17})"
_PLAIN = re.compile(rf"{_NUMBER}(?:\.{_NUMBER})*")

# Sorts as Version does, several times faster: the epoch, the release numbers without trailing
# zeros, and for anything but a plain release, which side of it it lies on and the Version itself.
_Key = tuple[int, tuple[int, ...], int, Version | None]


def build_listing(project: str, page: Page) -> Listing:
    """Build a project's listing from a page, without the files of other projects or formats."""
    releases = _releases(project, page.links)
    groups = [links for _, _, links in releases]
    kinds = list(map(_kind, groups))
    return Listing(
        versions=[version for _, version, _ in releases],
        days=[min([*filter(None, map(_UPLOADED, links))] or [""])[:10] for links in groups],
        prereleases=mask_of([key[-1] and key[-1].is_prerelease for key, _, _ in releases]),
        yanked=mask_of([links[0].yanked and all(map(_YANKED, links)) for links in groups]),
        with_wheels=mask_of([kind != "source" for kind in kinds]),
        compiled=mask_of([kind == "compiled" for kind in kinds]),
        packed=[(("", page.url, links),) for links in map(msgspec.json.encode, groups)],
        status=page.status,
    )


def _kind(links: list[Link]) -> Literal["source", "pure", "compiled"]:
    has_wheel = False
    for link in links:
        if link.filename.endswith(".whl"):
            if not link.filename.endswith("-any.whl"):
                return "compiled"
            has_wheel = True
    return "pure" if has_wheel else "source"


def _releases(project: str, links: Iterable[Link]) -> list[tuple[_Key, str, list[Link]]]:
    """Return each release's key, version and files, in ascending order."""
    spellings = _by_spelling(project, links)
    found = [
        (*version, spellings[spelling])
        for spelling in sorted(spellings, key=len)
        if (version := _read_version(spelling))
    ]
    releases: list[tuple[_Key, str, list[Link]]] = []
    for release in sorted(found, key=itemgetter(0)):
        if releases and releases[-1][0] == release[0]:  # `1.0.0` joins `1.0`
            releases[-1][2].extend(release[2])
        else:
            releases.append(release)
    return releases


def _by_spelling(project: str, links: Iterable[Link]) -> dict[str, list[Link]]:
    """Group the project's files by the version as their names spell it."""
    stem, start = _stem(project.count("-")), ""
    by_spelling: dict[str, list[Link]] = defaultdict(list)
    for prefix, group in sorted(_by_prefix(links).items()):
        if not (start and prefix.startswith(start)):
            if not (match := stem.match(prefix)) or normalise(match[1]) != project:
                continue
            start = match[0]
        by_spelling[prefix[len(start) :].replace("_", "-")] += group
    return by_spelling


def _by_prefix(links: Iterable[Link]) -> dict[str, list[Link]]:
    """Group wheels and sdists by their `name-version`."""
    by_prefix: dict[str, list[Link]] = defaultdict(list)
    start = prefix = ""
    for link in links:
        filename = link.filename
        if filename.endswith(".whl"):
            if not (start and filename.startswith(start)):  # a release's wheels lie together
                prefix = filename[: filename.find("-", filename.find("-") + 1)]
                start = prefix + "-"
            by_prefix[prefix].append(link)
        elif filename.endswith(SDIST_SUFFIXES):
            by_prefix[filename.rpartition(".")[0].removesuffix(".tar")].append(link)
    return by_prefix


@cache
def _stem(hyphens: int) -> re.Pattern[str]:
    """Return a pattern for the start of a file's name, for a project's name of so many words."""
    return re.compile(rf"((?:[^-_.]+[-_.]+){{{hyphens}}}[^-_.]+)-")


@cache
def _read_version(spelling: str) -> tuple[_Key, str] | None:
    """Return a version's sort key and normal spelling, or None if it is invalid."""
    if _PLAIN.fullmatch(spelling):
        return (0, _trimmed(tuple(map(int, spelling.split(".")))), 0, None), spelling
    try:
        version = Version(spelling)
    except ValueError:
        return None
    is_early = version.pre or (version.is_devrelease and not version.is_postrelease)
    side = -1 if is_early else int(version.is_postrelease or bool(version.local))
    return (version.epoch, _trimmed(version.release), side, version if side else None), str(version)


def _trimmed(numbers: tuple[int, ...]) -> tuple[int, ...]:
    while numbers and not numbers[-1]:
        numbers = numbers[:-1]
    return numbers
