"""Finds the distribution for a module that the curated map lacks, by looking inside candidates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from envpin.base.threads import Once
from envpin.knowledge.import_table import Provider, providers
from envpin.knowledge.misnomers import only_on
from envpin.model.names import name_of
from envpin.model.spec import Import, Usage, Use
from envpin.model.target import Target
from envpin.releases.history import History
from envpin.releases.reader import ReleaseReader
from envpin.resolver.dating import YEAR, later
from envpin.resolver.problem import Problem, Source
from envpin.resolver.project import Project

_LEAST_AGE = 2 * YEAR  # of a little-known distribution: traps seldom last so long


class ProviderFinder:
    """Finds who provides each import. `day` is the project's date, or `now`."""

    def __init__(
        self, usage: Usage, day: str, today: date, source: Source, reader: ReleaseReader
    ) -> None:
        self._usage, self._source, self._reader = usage, source, reader
        self._day, self._today = day, today
        self._found: Once[tuple[Import, Target | str], Import] = Once()

    def split(self, imports: Sequence[Import]) -> list[Import]:
        """Return the imports, with one for each member of a namespace that the code uses."""
        found: dict[str, Import] = {}
        for each in imports:
            certain = [use for use in self._uses(each.module) if use.is_certain and use.modules]
            members = {p.module for use in certain for p in providers(use.name)[:1]}
            for module in sorted(members if members and not each.requirement else [each.module]):
                found.setdefault(module, replace(each, module=module))
        return list(found.values())

    def place(self, imports: Sequence[Import], target: Target, *, doubtful: bool) -> list[Import]:
        """Give each import any requirement that is found. `doubtful` admits little-known ones."""

        def placed(each: Import) -> Import:
            find = partial(self._find, each, target, doubtful)
            key = (each, target if doubtful else target.os)
            return each if each.requirement else self._found.get(key, find)

        for each in imports:
            self._source.soon(partial(placed, each))
        return list(map(placed, imports))

    def last_resorts(self, imports: Sequence[Import], target: Target) -> list[Import]:
        """Find a little-known distribution, or another release, for what nothing has brought."""
        unknown = [each for each in imports if not each.requirement]
        found = [each for each in self.place(unknown, target, doubtful=True) if each.requirement]
        # The newest release may have dropped the module, as setuptools did pkg_resources.
        bare = [each for each in imports if each.requirement == name_of(each.requirement) != ""]
        again = self.place([replace(e, requirement="") for e in bare], target, doubtful=False)
        return found + [each for each in again if each.requirement != name_of(each.requirement)]

    def _uses(self, module: str) -> list[Use]:
        return [use for use in self._usage.uses if f"{use.name}.".startswith(f"{module}.")]

    def _find(self, imported: Import, target: Target, doubtful: bool) -> Import:
        uses = self._uses(imported.module)
        has_names = any(use.name != imported.module for use in uses)
        system = target.marker_environment()["sys_platform"]
        candidates = providers(imported.module)
        is_declined = any(provider.name in self._usage.declined for provider in candidates)
        if is_declined or imported.module in self._usage.maybe_own:
            return imported
        latecomers = []
        for provider in candidates:
            if only_on(provider.name) not in ("", system):
                break
            if provider.is_trusted or provider.listed_in or (doubtful and has_names):
                project = Project(provider.name, Problem(target, ()), self._source)
                history = History(project, self._source, self._reader)
                first_year = min(project.days, default="")[:4]
                if provider.listed_in and not "" < first_year <= provider.listed_in:
                    continue
                if history.positions and min(project.days) > self._day:
                    latecomers.append((provider, history))
                elif history.positions and (found := self._try(imported, provider, history)):
                    return found
        # The author may have had it from its repository, but only its names can show that.
        for provider, history in latecomers:
            has_them = history.exports(history.on(self._day)).has
            if has_names and any(has_them(u.name) for u in uses if u.name != imported.module):
                return self._try(imported, provider, history) or imported
        return imported

    def _try(self, imported: Import, provider: Provider, history: History) -> Import | None:
        project, uses, start = history.project, self._uses(imported.module), history.on(self._day)
        if provider.is_trusted or provider.listed_in:
            specifier = _range_with(history, start, imported.module, uses)
            if specifier is None:
                return None
            requirement = provider.name + specifier
            return replace(imported, requirement=requirement, listed_in=provider.listed_in)
        # It cannot have been meant if it came after the code.
        newest = min(self._day, later(str(self._today), -_LEAST_AGE))
        wheels = project.listing.with_wheels
        old = [
            at for at in history.positions if wheels >> at & 1 and "" < project.days[at] <= newest
        ]
        # One that this Python cannot use may yet lead to another Python.
        usable = [at for at in old if project.offer(at).files and not project.offer(at).is_sdist]
        history.positions = usable or old
        if not history.positions:
            return None

        def has_every_name(position: int) -> bool:
            exports = history.exports(position)
            return all(exports.has(use.name) for use in uses)

        start = history.positions[-1]
        found = start if has_every_name(start) else history.nearest(start, has_every_name)
        if found is None:
            return None
        requirement = f"{provider.name}=={project.versions[found]}"
        return replace(imported, requirement=requirement, is_doubtful=True)


def _range_with(history: History, start: int, module: str, uses: list[Use]) -> str | None:
    """Return a specifier for the releases that have the module, or None if none serves the code."""
    certain = [use for use in uses if use.is_certain]

    def serves(position: int) -> bool:
        return history.exports(position).has_module(module) and not history.missing(
            position, certain
        )

    has_module = not history.exports(start).missing_part(module, module.count(".") + 1)
    if has_module and not history.missing(start, certain):
        return ""
    found = history.nearest(start, serves, insists=has_module)
    if found is None:
        return None
    # Missing names are left to the check of the whole lock, which also learns a date from them.
    return (
        "" if has_module else f"{'>=' if found > start else '<='}{history.project.versions[found]}"
    )
