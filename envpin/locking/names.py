"""Checks the names that the code uses against the releases that were chosen."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from envpin.base.threads import Once
from envpin.distributions.modules import installed_path
from envpin.locking.lessons import Move
from envpin.model.finding import Finding
from envpin.model.release import Contents
from envpin.model.spec import Use
from envpin.resolver.history import History
from envpin.resolver.nearest import ReleaseReader
from envpin.resolver.solve import Solution


class Nearest(NamedTuple):
    """The nearest release that has the names."""

    version: str
    day: str
    is_later: bool
    python: str  # one for which it has a wheel, if the lock's has none


class Shortfall(NamedTuple):
    """A chosen release lacks names that the code uses."""

    package: str
    version: str
    use: Use  # the weightiest
    name: str  # the part of it that is missing
    others: int
    nearest: Nearest | None

    def move(self, *, dates_the_code: bool) -> Move:
        assert self.nearest
        version, day, is_later, _ = self.nearest
        version = version.partition("+")[0]
        bound, lacking = ("later", "earlier") if is_later else ("earlier", "later")
        message = (
            f"{self.package} is held to {version} or {bound}: {self.use.path} uses {self.name}, "
            f"which {lacking} releases lack"
        )
        note = Finding("code-names", "note", message, (self.package,), where=self.use.where)
        return Move(self.package, version, is_later, day if dates_the_code else "", self.name, note)

    def warning(self) -> Finding:
        more = f", and {self.others} more of the code's names" if self.others else ""
        message = (
            f"{self.use.path} uses {self.name}, but {self.package} {self.version} lacks it{more}"
        )
        hint = "no release was found with all of the names in use, so the code may have to change"
        if self.nearest:
            pin = shlex.quote(f"{self.package}=={self.nearest.version}")
            hint = f"the nearest release that has it is of {self.nearest.day}: add --with {pin}"
            hint += f" --python {self.nearest.python}" if self.nearest.python else ""
        return Finding("missing-name", "warning", message, (self.package,), hint, self.use.where)


class NameCheck:
    def __init__(self, uses: Sequence[Use], reader: ReleaseReader) -> None:
        self._reader = reader
        self._uses: dict[str, list[Use]] = {}
        for use in uses:
            self._uses.setdefault(use.name.partition(".")[0], []).append(use)
        self._checked: Once[tuple[object, ...], Shortfall | None] = Once()

    def shortfalls(self, solution: Solution, contents: Mapping[str, Contents]) -> list[Shortfall]:
        catalogue = solution.catalogue
        histories = {
            name: History(catalogue.project(name), catalogue.source, self._reader)
            for name in contents
        }
        owned: dict[str, list[Use]] = {}
        for top, names in self._owners(contents).items():
            if catalogue.problem.direct.keys().isdisjoint(names):
                for use in self._uses[top]:
                    if owner := _owner(use, names, histories, solution):
                        owned.setdefault(owner, []).append(use)
        tasks = [
            partial(self._check, histories[name], solution.graph.pins[name], tuple(uses))
            for name, uses in sorted(owned.items())
        ]
        for task in tasks:
            catalogue.source.soon(task)
        return [found for task in tasks if (found := task())]

    def _owners(self, contents: Mapping[str, Contents]) -> dict[str, list[str]]:
        owners: dict[str, list[str]] = {}
        for name, each in contents.items():
            tops = {installed_path(p).partition("/")[0].partition(".")[0] for p in each.files}
            for top in sorted(tops & self._uses.keys()):
                owners.setdefault(top, []).append(name)
        return owners

    def _check(self, history: History, position: int, uses: tuple[Use, ...]) -> Shortfall | None:
        project = history.project
        key = (project.name, project.versions[position], project.target, uses)
        return self._checked.get(key, lambda: _shortfall(history, position, uses))


def _owner(
    use: Use, names: list[str], histories: Mapping[str, History], solution: Solution
) -> str | None:
    """In a namespace, the one distribution that has the most of the name as a real module."""
    parts = use.name.split(".")
    for length in range(len(parts), 0, -1):
        module = ".".join(parts[:length])
        exports = {name: histories[name].exports(solution.graph.pins[name]) for name in names}
        if having := [name for name in names if exports[name].has_module(module)]:
            return having[0] if len(having) == 1 and exports[having[0]].path_of(module) else None
    return None


def _shortfall(history: History, position: int, uses: tuple[Use, ...]) -> Shortfall | None:
    project = history.project
    if not (missing := history.missing(position, uses)):
        return None
    found, nearest = history.nearest_with(position, missing), None
    if found is not None and not history.is_better(found, missing, uses):
        # It trades some names for others. A release further off may have both.
        both = history.nearest_with(position, history.missing(found, uses) | missing)
        found = both if both is not None and history.is_better(both, missing, uses) else found
    if found is not None:
        if history.is_better(found, missing, uses):
            version, day = project.versions[found], project.days[found]
            nearest = Nearest(version, day, found > position, history.python_for(found))
        still = history.missing(found, missing)
        missing = {use: name for use, name in missing.items() if use not in still}
    use = min(missing, key=lambda use: (not use.is_certain, use.name))
    if found is None and not use.is_certain:
        return None  # what no release has is more likely added at run time than needed in vain
    others = len(set(missing.values())) - 1
    return Shortfall(project.name, project.versions[position], use, missing[use], others, nearest)
