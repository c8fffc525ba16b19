"""The part of a lock that a command is asked for: one Python, and some extras and groups."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from envpin.model.errors import InputError, did_you_mean
from envpin.model.lock import Lock, Resolution, StoredLock
from envpin.model.names import name_of, normalise


class Part(NamedTuple):
    python: str | None = None
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    required_only: bool = False

    @property
    def leaves_out(self) -> bool:
        """Whether extras or groups were chosen. If not, every locked one is taken."""
        return bool(self.extras or self.groups or self.required_only)


def to_install(stored: StoredLock, part: Part) -> StoredLock:
    """Return the chosen part of the lock, with its first Python if none is named."""
    return stored._replace(lock=part_of(stored, part).for_python(part.python))


def part_of(stored: StoredLock, part: Part) -> Lock:
    """Return the chosen part of the lock, with every Python if none is named."""
    lock = stored.lock.for_python(part.python) if part.python else stored.lock
    if not part.leaves_out:
        return lock
    optional = lock.request.optional
    if not optional and (lock.request.options.extras or lock.request.options.groups):
        hint = f"run `envpin lock {shlex.quote(str(stored.folder))}` once"
        raise InputError("this lock does not record what its extras and groups bring", hint=hint)
    labels = [f"extra {normalise(name)}" for name in part.extras]
    labels += [f"group {normalise(name)}" for name in part.groups]
    inferred = {f"group {name}" for each in lock.resolutions for name in each.groups}
    for label in labels:
        if label not in optional and label not in inferred:
            hint = did_you_mean(label, {*optional, *inferred}) or f"lock again with --{label}"
            raise InputError(f"{lock.name} is not locked with the {label}", hint=hint)
    unwanted = {name for names in optional.values() for name in names}
    unwanted -= {name for label in labels for name in optional.get(label, ())}
    groups = set(map(normalise, part.groups))
    lock = replace(lock, resolutions=tuple(_of_groups(each, groups) for each in lock.resolutions))
    return replace(lock, resolutions=tuple(_without(each, unwanted) for each in lock.resolutions))


def _of_groups(resolution: Resolution, groups: set[str]) -> Resolution:
    """Return a resolution less the packages that only other groups need."""
    kept = {p.name: p for p in resolution.packages if not p.groups or groups & set(p.groups)}
    packages = (replace(p, via=tuple(by for by in p.via if by in kept)) for p in kept.values())
    return replace(resolution, packages=tuple(packages))


def _without(resolution: Resolution, unwanted: Collection[str]) -> Resolution:
    """Return the resolution without these requirements and whatever only they need."""
    packages = resolution.packages
    asked = {p.name: [text for text in p.asked if name_of(text) not in unwanted] for p in packages}
    doubtful = _below(resolution, (p.name for p in packages if p.asked and not asked[p.name]))
    roots = (name for name in resolution.versions if asked.get(name) or name not in doubtful)
    kept = _below(resolution, roots)
    return replace(
        resolution,
        packages=tuple(
            replace(p, asked=tuple(asked[p.name]), via=tuple(by for by in p.via if by in kept))
            for p in packages
            if p.name in kept
        ),
    )


def _below(resolution: Resolution, roots: Iterable[str]) -> set[str]:
    found = set(roots)
    while more := {p.name for p in resolution.packages if not found.isdisjoint(p.via)} - found:
        found |= more
    return found
