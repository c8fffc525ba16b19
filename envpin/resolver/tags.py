"""Which wheels a target can install, and which it prefers."""

from __future__ import annotations

import re
from functools import cache
from itertools import product

from envpin.model.target import Target

_LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


def wheel_rank(filename: str, target: Target) -> tuple[int, int] | None:
    """Rank a wheel for a target, where lower is better. Return None if it cannot be installed."""
    parts = filename[: -len(".whl")].split("-")
    rank = _tag_rank(*parts[-3:], target) if len(parts) in (5, 6) else None
    if rank is None:
        return None
    build = re.match(r"\d+", parts[2]) if len(parts) == 6 else None
    return rank, -1 - int(build[0]) if build else 0


@cache
def _tag_rank(pythons: str, abis: str, platforms: str, target: Target) -> int | None:
    ranks = _ranks(target)
    offered = product(*(part.lower().split(".") for part in (pythons, abis, platforms)))
    return min((ranks[tag] for tag in offered if tag in ranks), default=None)


@cache
def _ranks(target: Target) -> dict[tuple[str, ...], int]:
    from packaging import tags

    version, platforms = target.python_info, platform_tags(target)
    interpreter = abi = "cp{}{}".format(*version)
    if version < (3, 8):
        abi += "mu" if version < (3, 0) and target.os == "linux" else "m"
    supported = [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    ranked = reversed(list(enumerate(supported)))
    return {(tag.interpreter, tag.abi, tag.platform): rank for rank, tag in ranked}


def platform_tags(target: Target) -> list[str]:
    if target.os == "windows":
        return ["win_amd64"]
    architecture = target.platform.partition("-")[2]
    major, minor = (*map(int, target.floor.split(".")), 0)[:2]
    if target.os == "macos":
        from packaging.tags import mac_platforms

        return list(mac_platforms((major, minor), architecture))
    names = []
    for glibc in range(minor, 4 if architecture == "x86_64" else 16, -1):
        names.append(f"manylinux_2_{glibc}")
        names += [_LEGACY_MANYLINUX[glibc]] if glibc in _LEGACY_MANYLINUX else []
    return [f"{name}_{architecture}" for name in (*names, "linux")]
