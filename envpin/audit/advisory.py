"""One known vulnerability of one release."""

from collections.abc import Iterable
from typing import NamedTuple

from packaging.version import InvalidVersion, Version


class Advisory(NamedTuple):
    id: str
    aliases: tuple[str, ...] = ()
    summary: str = ""
    fixed: str = ""  # the first later release without it; empty if there is none

    @property
    def names(self) -> set[str]:
        return {self.id, *self.aliases}


def version_of(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None


def first_after(version: Version, fixes: Iterable[str]) -> str:
    later = [fix for fix in map(version_of, fixes) if fix and fix > version]
    return str(min(later)) if later else ""


def headline(summary: str | None, details: str | None) -> str:
    words = " ".join((summary or details or "").split())
    return words if len(words) <= 100 else f"{words[:97]}..."


def distinct(advisories: Iterable[Advisory]) -> list[Advisory]:
    """Join the advisories that are one vulnerability under several ids."""
    found: list[Advisory] = []
    for advisory in sorted(advisories):
        same = [each for each in found if each.names & advisory.names]
        group = [*same, advisory]
        names = sorted(set().union(*(each.names for each in group)) - {group[0].id})
        fixed = max(filter(None, (each.fixed for each in group)), key=Version, default="")
        found = [each for each in found if each not in same]
        found.append(group[0]._replace(aliases=tuple(names), fixed=fixed))
    return sorted(found)
