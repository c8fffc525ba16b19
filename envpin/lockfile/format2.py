"""The keys that format 2 adds to format 1, and how a format 1 lock gets them."""

from typing import Annotated

from msgspec import Meta, convert

from envpin.lockfile import format1


class Package(format1.Package):
    build: "tuple[Package, ...]" = ()
    yanked: bool = False
    contested: bool = False


class Resolution(format1.Resolution):
    packages: tuple[Package, ...] = ()
    pip: Package | None = None


class Lock(format1.Lock):
    resolutions: Annotated[tuple[Resolution, ...], Meta(min_length=1)]


def from_format1(old: format1.Lock) -> Lock:
    """Format 1 recorded yanks and collisions only as findings."""

    def named_by(code: str) -> set[str]:
        return {name for each in old.findings if each.code == code for name in each.packages}

    lock = convert(old, Lock, from_attributes=True)
    yanked, contested = named_by("yanked"), named_by("clobber")
    for resolution in lock.resolutions:
        for package in resolution.packages:
            package.yanked, package.contested = package.name in yanked, package.name in contested
    return lock
