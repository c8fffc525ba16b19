"""The order in which a project's releases are tried. A date is a preference, not a wall."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.resolver.project import NOW, Project
from envpin.resolver.versions import descending


def ranked(
    project: Project, allowed: int, era: str, *, pre: bool = False, kept: int | None = None
) -> Iterator[int]:
    """Yield the usable releases in `allowed`, best first.

    `pre` ranks pre-releases with the rest.
    """
    if kept is not None and allowed >> kept & 1:
        allowed ^= 1 << kept
        if not project.offer(kept).refusal:
            yield kept
    last_resorts = [sum_of(mask for mask, _ in project.avoided), project.listing.yanked]
    if not pre:
        last_resorts.insert(1, project.listing.prereleases)
    for at in range(len(last_resorts) + 1):
        tier = allowed & ~sum_of(iter(last_resorts[at:]))
        allowed &= ~tier
        if tier:
            yield from project.usable(tier) if era == NOW else _by_date(project, tier, era)


def sum_of(masks: Iterator[int]) -> int:
    total = 0
    for mask in masks:
        total |= mask
    return total


def _by_date(project: Project, tier: int, era: str) -> Iterator[int]:
    def in_order() -> Iterator[int]:
        early = tier & project.until(era)
        yield from project.usable(early)
        later = sorted(descending(tier & ~early), key=project.days.__getitem__)
        if not early and project.until(era):  # a lower bound has ruled the era's releases out
            later = _last_patches_first(project, later)
        yield from (at for at in later if not project.offer(at).refusal)

    if tier.bit_count() == 1:  # nothing to choose between, so no sdist need be opened
        yield from project.usable(tier)
        return
    to_compile = []
    for position in in_order():
        if project.needs_compiler(position, era):
            to_compile.append(position)
        else:
            yield position
    yield from to_compile


def _last_patches_first(project: Project, oldest_first: list[int]) -> list[int]:
    """Order releases by series, with each one's last patch first: an X.Y.0 is often broken."""
    series: dict[object, list[int]] = {}
    for at in oldest_first:
        series.setdefault(project.series[at], []).append(at)
    return [at for patches in series.values() for at in sorted(patches, reverse=True)]
