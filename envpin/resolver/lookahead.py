"""Guesses what the solver will ask for, so that the network is never idle. It decides nothing."""

from __future__ import annotations

from collections import Counter
from functools import partial
from itertools import islice

from envpin.model.names import is_nightly
from envpin.model.requirement import Requirement
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.eras import Eras
from envpin.resolver.project import NEWEST
from envpin.resolver.ranking import ranked
from envpin.resolver.versions import span

_TRIES_BEFORE_BATCHES = 3
_LARGEST_BATCH = 96
_GUESSED_SDIST_BYTES = 5 * 1024 * 1024


class Lookahead:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._asked: set[tuple[Requirement, str]] = set()
        self._guessed: dict[tuple[str, str], int] = {}
        self._followed: set[tuple[str, int, str]] = set()
        self._tried: Counter[str] = Counter()
        self._batched: dict[str, int] = {}

    def listing(self, name: str) -> None:
        self._catalogue.source.soon(partial(self._catalogue.project, name))

    def pin(self, requirement: Requirement, eras: Eras) -> None:
        """Fetch a pin's newest match, whose date is needed before anything below it."""
        self._catalogue.source.soon(partial(self._fetch, requirement, NEWEST, eras))

    def follow(self, requirement: Requirement, era: str, eras: Eras) -> None:
        """Fetch the likeliest release, then whatever that requires."""
        name = requirement.name
        if (requirement, era) in self._asked or name in self._catalogue.problem.without:
            return
        self._asked.add((requirement, era))
        if not (is_nightly(name) or requirement.url) or name in self._catalogue.said:
            self._catalogue.source.soon(partial(self._follow, requirement, era, eras))

    def _fetch(self, requirement: Requirement, era: str, eras: Eras) -> int | None:
        catalogue, name = self._catalogue, requirement.name
        project = catalogue.project(name)
        allowed = catalogue.mask(requirement) & catalogue.user_mask(name)
        position = self._guessed.get((name, era))
        is_new = position is None
        if position is None or not allowed >> position & 1:
            allowed &= catalogue.opened_by([requirement], name)
            by = eras.to_choose(name) if name in eras.pinned else era
            position = next(ranked(project, allowed, by, kept=catalogue.kept(name)), None)
            if position is None:
                return None
            self._guessed[name, era] = position
        offer = project.offer(position)
        if not offer.files or (offer.is_sdist and offer.files[0].size > _GUESSED_SDIST_BYTES):
            return None
        file = offer.files[0]
        # Beside a PEP 658 file the file list is a request of its own, which need not wait.
        if is_new and file.metadata_sha256 is not None and not catalogue.problem.for_build:
            catalogue.source.soon(partial(catalogue.source.contents, name, file))
        catalogue.source.metadata(name, file)
        return position

    def _follow(self, requirement: Requirement, era: str, eras: Eras) -> None:
        if (position := self._fetch(requirement, era, eras)) is None:
            return
        catalogue, name = self._catalogue, requirement.name
        project = catalogue.project(name)
        file = project.offer(position).files[0]
        metadata = catalogue.source.metadata(name, file)
        era = eras.handed_down(name, project.days[position], era)
        for extra in ("", *requirement.extras):
            if (name, position, extra) not in self._followed:
                self._followed.add((name, position, extra))
                for child in catalogue.declared(metadata, extra):
                    self.follow(child._replace(marker=""), era, eras)
        if not catalogue.problem.for_build:
            catalogue.source.contents(name, file)

    def tried(self, name: str, position: int, era: str) -> None:
        """Fetch a project's next releases in growing batches, while its releases keep failing."""
        self._tried[name] += 1
        if (count := self._tried[name]) < _TRIES_BEFORE_BATCHES:
            return
        project = self._catalogue.project(name)
        batched = self._batched.get(name, 0)
        size = min(2 * count, _LARGEST_BATCH)
        is_early = project.until(era) >> position & 1
        ahead = span(0, position) if is_early else project.everything & ~span(0, position + 1)
        ahead &= self._catalogue.user_mask(name) & project.ordinary & project.listing.with_wheels
        if (batched & ahead).bit_count() > size // 2:
            return
        order = project.usable(ahead & ~batched)
        for at in islice(order if is_early else reversed(list(order)), size):
            batched |= 1 << at
            if (offer := project.offer(at)).files and not offer.is_sdist:
                source = self._catalogue.source
                source.soon(partial(source.metadata, name, offer.files[0]))
        self._batched[name] = batched
