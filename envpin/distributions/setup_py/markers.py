"""Describes a set of targets as an environment marker."""

from collections.abc import Collection
from itertools import groupby

from envpin.model.platforms import PLATFORMS
from envpin.model.pythons import PYTHONS

Cell = tuple[str, str]  # a Python and a platform


def marker_for(cells: Collection[Cell]) -> str:
    """Return a marker that holds on exactly these targets, or an empty one for all of them."""
    platforms_by_range: dict[str, list[str]] = {}
    for platform in PLATFORMS:
        if pythons := {python for python, where in cells if where == platform}:
            platforms_by_range.setdefault(_python_marker(pythons), []).append(platform)
    return " or ".join(
        _both(pythons, _platform_marker(platforms))
        for pythons, platforms in platforms_by_range.items()
    )


def _both(first: str, second: str) -> str:
    if not (first and second):
        return first or second
    return " and ".join(f"({part})" if " or " in part else part for part in (first, second))


def _python_marker(chosen: set[str]) -> str:
    known = list(PYTHONS)
    ranges = []
    for inside, run in groupby(range(len(known)), key=lambda i: known[i] in chosen):
        positions = list(run)
        first, after = positions[0], positions[-1] + 1
        if inside:
            floor = f'python_version >= "{known[first]}"' if first else ""
            cap = f'python_version < "{known[after]}"' if after < len(known) else ""
            ranges.append(_both(floor, cap))
    return " or ".join(ranges).replace('"3.4"', '"3"')


def _platform_marker(chosen: list[str]) -> str:
    if len(chosen) == len(PLATFORMS):
        return ""
    clauses = []
    for system in dict.fromkeys(PLATFORMS[platform].system for platform in chosen):
        family = [platform for platform, facts in PLATFORMS.items() if facts.system == system]
        inside = [platform for platform in family if platform in chosen]
        processor = PLATFORMS[inside[0]].machine
        machine = "" if inside == family else f'platform_machine == "{processor}"'
        clauses.append(_both(f'platform_system == "{system}"', machine))
    return " or ".join(clauses)
