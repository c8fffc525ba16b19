"""Locks one source again and again in memory, each time with other changes."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from envpin.base.locations import absolute
from envpin.knowledge.rules.book import RuleBook
from envpin.knowledge.rules.loading import load_rules
from envpin.locking import pipeline
from envpin.locking.job import Earlier, Job, Readings, read_job
from envpin.locking.remedies import said_of
from envpin.locking.report import Relocking
from envpin.locking.request import source_of
from envpin.model.change import Change, Changes
from envpin.model.errors import InputError
from envpin.model.lock import Lock, Options, RecordedTest, Request, StoredLock
from envpin.model.requirement import Requirement, parse
from envpin.model.settings import Settings


@dataclass(frozen=True)
class Drafter:
    source: str
    given: Options
    out: Path | None
    how: Relocking
    job: Job  # of the lock with no further change
    changes: Changes  # that every draft starts from
    readings: Readings  # of the source, which no change alters
    kept: Lock | None = None  # whose Python and pins are kept where they fit
    keeps_pins: bool | None = None  # None: unless the Python or the date is another
    moving: frozenset[str] = frozenset()  # these go to their newest releases, though pins are kept

    @classmethod
    def of_source(
        cls, source: str, given: Options, out: Path | None, how: Relocking, settings: Settings
    ) -> Drafter:
        readings: Readings = {}
        job = read_job(source, given, out, how, settings, readings)
        return cls(source, given, out, how, job, job.request.options.remedies or (), readings)

    @classmethod
    def of_lock(cls, stored: StoredLock, settings: Settings) -> Drafter:
        """Start from a lock. Its source must be as it was, or trials would change too much."""
        drafter = cls.of_source(source_of(stored), Options(), stored.folder, Relocking(), settings)
        if drafter.request.digest != stored.lock.request.digest:
            raise InputError(
                f"{stored.lock.request.source} has changed since it was locked",
                where=str(stored.folder),
                hint=f"lock it again first: envpin lock {shlex.quote(str(stored.folder))}",
            )
        return replace(drafter, kept=stored.lock)

    def recording(self, test: RecordedTest | None) -> Drafter:
        """Return the drafter whose locks have this command as their test, and what it needs."""
        return replace(self, given=replace(self.given, test=test))

    @property
    def request(self) -> Request:
        return self.job.request

    @property
    def source_path(self) -> Path | None:
        """The file or folder that is locked, unless it is a profile or an environment."""
        if self.request.builtin or self.request.captured:
            return None
        return Path(absolute(self.request.source, self.job.folder))

    @property
    def declared(self) -> tuple[str, ...]:
        """The source's own requirements and constraints."""
        return (*self.request.requirements, *self.request.constraints)

    def declared_of(self, name: str) -> list[Requirement]:
        return [each for each in map(parse, self.declared) if each.name == name]

    def rules(self) -> RuleBook:
        return load_rules(self.job.spec.rule_files, builtin=self.request.options.rules is not False)

    def first(self, settings: Settings) -> pipeline.UnsavedLock:
        """Return what `envpin lock` would write."""
        return pipeline.complete(self.job, settings, refresh=self.how.asks_index)

    def draft(self, more: Changes, settings: Settings) -> pipeline.UnsavedLock:
        earlier = [old for old in self.changes if not any(_supersedes(new, old) for new in more)]
        changes = (*earlier, *map(self.with_what_it_replaces, more))
        found = {each.kind: each.requirement for each in changes}
        given = replace(
            self.given,
            python=found.get("python", self.given.python),
            as_of=found.get("date", self.given.as_of),
            remedies=changes,
        )
        job = read_job(self.source, given, self.out, self.how, settings, self.readings)
        if self.kept:
            was, now = self.kept.request.options, job.request.options
            # Whoever tries another Python or date wants the versions that go with it.
            is_same_era = (was.python, was.as_of) == (now.python, now.as_of)
            keeps_pins = is_same_era if self.keeps_pins is None else self.keeps_pins
            job = replace(job, earlier=Earlier(self.kept, self.moving, keeps_pins, self.moving))
        return pipeline.complete(job, settings)

    def with_what_it_replaces(self, change: Change) -> Change:
        if not change.overrules:
            return change
        return replace(change, replaces=said_of(change.name, self.declared))


def _supersedes(new: Change, old: Change) -> bool:
    if (new.kind, new.package) != (old.kind, old.package):
        return False
    if new.kind in ("python", "date"):
        return True
    # A new upper bound was found within the old one, which then says nothing more.
    is_tighter = "<" in new.specifier and "<" in old.specifier
    return new.name == old.name and (is_tighter or new.kind == "replace")
