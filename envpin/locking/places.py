"""Drops the places that have died, and finds out those that only seem to answer."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from envpin.base.locations import place_key, relative
from envpin.base.urls import without_credentials
from envpin.knowledge.import_map import is_well_known
from envpin.knowledge.pytorch_index import is_pytorch_index
from envpin.model.errors import Gone, Refusal
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options
from envpin.model.names import name_of
from envpin.model.places import Indexes
from envpin.model.spec import Spec

if TYPE_CHECKING:
    from envpin.index.client import Index


def without_places(spec: Spec, options: Options, folder: Path) -> Spec:
    """Move the places of `--without-place`, with what is tied to them, to `spec.dropped`."""
    if not options.without_places:
        return spec
    every = spec.indexes

    def part(*, is_dropped: bool) -> Indexes:
        def has(place: str) -> bool:
            key = place_key(place or every.index_url, folder)
            return (key in (options.without_places or ())) == is_dropped

        return replace(
            every,
            index_url=every.index_url if has(every.index_url) else "",
            extra_urls=tuple(filter(has, every.extra_urls)),
            find_links=tuple(filter(has, every.find_links)),
            after_main=tuple(filter(has, every.after_main)),
            tied=tuple(pair for pair in every.tied if has(pair[1])),
            barred=tuple(pair for pair in every.barred if has(pair[1])),
        )

    return replace(spec, indexes=part(is_dropped=False), dropped=part(is_dropped=True))


def dropped_findings(spec: Spec, lock: Lock, index: Index, folder: Path) -> list[Finding]:
    """Name what a dropped place may have served, and refuse what it surely would have."""
    if not spec.dropped.places:
        return []
    places = ", ".join(without_credentials(relative(at, folder)) for at in spec.dropped.places)
    names = _unconfirmed(spec, lock)

    def is_suspect(name: str) -> bool:
        # The project cannot have meant a name that was first published after it was written.
        first = min(filter(None, index.listing(name).days), default="")
        is_later = bool(spec.committed and name in _declared(spec) and first > str(spec.committed))
        return not is_well_known(name) and (is_later or bool(spec.dropped.tied_to(name)))

    if suspects := list(filter(is_suspect, names)):
        raise Refusal(
            f"{', '.join(suspects)} came from {places}, so the index's may be a stranger's",
            hint="name the new place with --extra-index-url or --find-links; or, to take the "
            f"index's, add {shlex.join(word for name in suspects for word in ('--with', name))}",
        )
    if not names:
        return [Finding("dropped-place", "note", f"locked without {places}")]
    message = f"locked without {places}, which may have served other files for: {', '.join(names)}"
    hint = "if the index's packages are the ones meant, take that place out of the source"
    return [Finding("dropped-place", "warning", message, tuple(names), hint)]


def hollow_findings(spec: Spec, lock: Lock, index: Index) -> Iterator[Finding]:
    """Yield a warning for each extra index that answers 404 to all, and so gave way unseen."""
    indexes = spec.indexes
    idle = {*indexes.after_main, *(place for _, place in indexes.barred)}
    for place in (at for at in indexes.extra_urls if at not in idle and not is_pytorch_index(at)):
        names = _unconfirmed(spec, lock)
        asked = {name for each in lock.resolutions for name in each.versions}
        doubtful = [name for name in names if not (is_well_known(name) or indexes.tied_to(name))]
        is_used = any(p.index for each in lock.resolutions for p in each.packages) and any(
            index.listing(name, place).versions for name in sorted(asked - {*names})
        )
        if doubtful and not is_used and index.listings.fetcher.is_absent(place):
            message = (
                f"there seems to be no index at {without_credentials(place)}, "
                f"so these come from the main one: {', '.join(doubtful)}"
            )
            hint = "check that address: the main index's packages may be a stranger's"
            yield Finding("absent-index", "warning", message, tuple(doubtful), hint)


def check_main_index(spec: Spec, index: Index, from_conda: Collection[str] = ()) -> None:
    """Raise if the main index has no package at all, though the source needs one that it should."""
    if spec.indexes.no_index or index.listing("pip").versions:
        return
    imported = (name_of(each.requirement) for each in spec.imports)
    listings = {n: index.listing(n) for n in sorted({*_declared(spec), *imported} - {""})}
    missing = [name for name, listing in listings.items() if not listing.versions]
    telling = [name for name in missing if name in from_conda or is_well_known(name)]
    parts = (part for each in listings.values() for release in each.packed for part in release)
    if telling and all(place for place, _, _ in parts):
        main = index.listings.main
        with index.listings.blaming(main):
            raise Gone(
                f"{without_credentials(main)} seems to be no package index: "
                f"it has neither {' nor '.join([*telling[:3], 'pip'])}",
                hint="check its address, which for most indexes ends in /simple",
            )


def _declared(spec: Spec) -> Iterable[str]:
    return {need.name for need in spec.requirements if not need.origin} - {*spec.without}


def _unconfirmed(spec: Spec, lock: Lock) -> list[str]:
    """Return what the public sources gave, unless a flag or the source's hash vouches for it."""
    hashes = {each for digests in spec.hashes.values() for each in digests}
    names = {name for each in lock.resolutions for name in each.native.provided}
    for package in (p for each in lock.resolutions for p in each.packages):
        is_known = any(f"sha256:{file.sha256}" in hashes for file in package.files)
        names |= set() if package.index or package.origin or is_known else {package.name}
    return sorted(names - set(map(name_of, lock.request.options.add or ())))
