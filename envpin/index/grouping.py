"""Groups a page's links by release. A cold lock does this for tens of thousands of files."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from operator import attrgetter

from msgspec.json import encode
from packaging.version import Version

from envpin.index.listing import SDIST_SUFFIXES, Listing, mask_of
from envpin.index.pages import Link, Page
from envpin.model.names import normalise

_NAME, _UPLOADED, _YANKED = map(attrgetter, ("filename", "upload_time", "yanked"))
_NUMBER = r"(?:0|[1-9][0-9]{0,17})"
_PLAIN = re.compile(rf"{_NUMBER}(?:\.{_NUMBER})*")

# Sorts as Version does, several times faster: the epoch, the release numbers without trailing
# zeros, and for anything but a plain release, which side of it it lies on and the Version itself.
_Key = tuple[int, tuple[int, ...], int, Version | None]


def build_listing(project: str, page: Page) -> Listing:
    """Files of other projects or formats are left out."""
    releases: dict[_Key, tuple[str, list[Link]]] = {}
    spellings = _by_spelling(project, page.links)
    for spelling in sorted(spellings, key=len):  # of `1.0` and `1.0.0`, the shorter names both
        if version := _read_version(spelling):
            key, text = version
            releases.setdefault(key, (text, []))[1].extend(spellings[spelling])
    order = sorted(releases)
    versions, groups = zip(*map(releases.__getitem__, order), strict=True) if order else ((), ())
    # A release's files are judged a column at a time, which keeps the loops out of Python.
    names = ["/".join(map(_NAME, group)) + "/" for group in groups]
    return Listing(
        versions=list(versions),
        days=[min([*filter(None, map(_UPLOADED, group))] or [""])[:10] for group in groups],
        prereleases=mask_of([version and version.is_prerelease for *_, version in order]),
        yanked=mask_of([group[0].yanked and all(map(_YANKED, group)) for group in groups]),
        with_wheels=mask_of([".whl/" in each for each in names]),
        compiled=mask_of([each.count(".whl/") > each.count("-any.whl/") for each in names]),
        packed=[(("", page.url, links),) for links in map(encode, groups)],
        status=page.status,
    )


def _by_spelling(project: str, links: Iterable[Link]) -> dict[str, list[Link]]:
    """The project's files, by the version as their names spell it."""
    by_prefix: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        filename = link.filename
        if filename.endswith(".whl"):
            by_prefix[filename[: filename.find("-", filename.find("-") + 1)]].append(link)
        elif filename.endswith(SDIST_SUFFIXES):
            by_prefix[filename.rpartition(".")[0].removesuffix(".tar")].append(link)

    stem, normalised = _stem(project.count("-")), cache(normalise)
    by_spelling: dict[str, list[Link]] = defaultdict(list)
    for prefix in sorted(by_prefix):
        if (match := stem.match(prefix)) and normalised(match[1]) == project:
            by_spelling[prefix[match.end() :].replace("_", "-")] += by_prefix[prefix]
    return by_spelling


@cache
def _stem(hyphens: int) -> re.Pattern[str]:
    """The start of a file's name, as far as a project's name of so many words would reach."""
    return re.compile(rf"((?:[^-_.]+[-_.]+){{{hyphens}}}[^-_.]+)-")


@cache
def _read_version(spelling: str) -> tuple[_Key, str] | None:
    """Its place in the order, and its normal spelling."""
    if _PLAIN.fullmatch(spelling):
        return (0, _trimmed(tuple(map(int, spelling.split(".")))), 0, None), spelling
    try:
        version = Version(spelling)
    except ValueError:
        return None
    plain = Version(version.base_version)
    side = (version > plain) - (version < plain)
    return (version.epoch, _trimmed(version.release), side, version if side else None), str(version)


def _trimmed(numbers: tuple[int, ...]) -> tuple[int, ...]:
    while numbers and not numbers[-1]:
        numbers = numbers[:-1]
    return numbers
