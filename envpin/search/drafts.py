"""Locks one source again and again in memory, each time with other remedies."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.loading import load_rules
from envpin.locking import pipeline
from envpin.locking.job import Earlier, Job, read_job
from envpin.locking.remedies import said_of
from envpin.locking.report import Relocking
from envpin.locking.request import source_of
from envpin.model.errors import InputError
from envpin.model.lock import Lock, Options, Remedy, Request, StoredLock
from envpin.model.names import name_of
from envpin.model.settings import Settings


@dataclass(frozen=True)
class Drafter:
    source: str
    given: Options
    out: Path | None
    how: Relocking
    job: Job  # of the lock with no further remedy
    remedies: tuple[Remedy, ...]  # that every draft starts from
    kept: Lock | None = None  # whose Python and pins are kept where they fit
    keeps_pins: bool | None = None  # None: unless the Python or the date is another

    @classmethod
    def of_source(
        cls, source: str, given: Options, out: Path | None, how: Relocking, settings: Settings
    ) -> Drafter:
        job = read_job(source, given, out, how, settings)
        return cls(source, given, out, how, job, job.request.options.remedies or ())

    @classmethod
    def of_lock(cls, stored: StoredLock, settings: Settings) -> Drafter:
        """The source must be as it was, or a trial would change more than it says."""
        drafter = cls.of_source(source_of(stored), Options(), stored.folder, Relocking(), settings)
        if drafter.request.digest != stored.lock.request.digest:
            raise InputError(
                f"{stored.lock.request.source} has changed since it was locked",
                where=str(stored.folder),
                hint=f"lock it again first: envpin lock {shlex.quote(str(stored.folder))}",
            )
        return replace(drafter, kept=stored.lock)

    @property
    def request(self) -> Request:
        return self.job.request

    @property
    def declared(self) -> tuple[str, ...]:
        """The source's own requirements and constraints."""
        return (*self.request.requirements, *self.request.constraints)

    def rules(self) -> RuleBook:
        return load_rules(self.job.spec.rule_files, builtin=self.request.options.rules is not False)

    def first(self, settings: Settings) -> pipeline.UnsavedLock:
        """What `envpin lock` would write."""
        return pipeline.complete(self.job, settings, refresh=self.how.asks_index)

    def draft(self, more: Sequence[Remedy], settings: Settings) -> pipeline.UnsavedLock:
        earlier = [old for old in self.remedies if not any(_supersedes(new, old) for new in more)]
        remedies = (*earlier, *map(self.with_what_it_replaces, more))
        found = {each.kind: each.requirement for each in remedies}
        given = replace(
            self.given,
            python=found.get("python", self.given.python),
            as_of=found.get("date", self.given.as_of),
            remedies=remedies,
        )
        job = read_job(self.source, given, self.out, self.how, settings)
        if self.kept:
            was, now = self.kept.request.options, job.request.options
            # Whoever tries another Python or date wants the versions that go with it.
            is_same_era = (was.python, was.as_of) == (now.python, now.as_of)
            keeps_pins = is_same_era if self.keeps_pins is None else self.keeps_pins
            job = replace(job, earlier=Earlier(self.kept, keeps_pins=keeps_pins))
        return pipeline.complete(job, settings)

    def with_what_it_replaces(self, remedy: Remedy) -> Remedy:
        if remedy.kind not in ("replace", "drop"):
            return remedy
        return replace(remedy, replaces=said_of(name_of(remedy.requirement), self.declared))


def _supersedes(new: Remedy, old: Remedy) -> bool:
    if (new.kind, new.package) != (old.kind, old.package):
        return False
    if new.kind in ("python", "date"):
        return True
    # A new upper bound was found within the old one, which then says nothing more.
    is_tighter = "<" in new.requirement and "<" in old.requirement
    is_same_name = name_of(new.requirement) == name_of(old.requirement)
    return is_same_name and (is_tighter or new.kind == "replace")
