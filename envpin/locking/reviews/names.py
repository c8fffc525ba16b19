"""Moves a package to the nearest release that has the names which the code uses."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from envpin.base.threads import Once
from envpin.distributions.modules import installed_path
from envpin.locking.context import Context
from envpin.locking.plan import Assessment, Plan, Proposal
from envpin.model.claim import Claim, Claims, Kind, rank
from envpin.model.finding import Finding
from envpin.model.release import Contents
from envpin.model.requirement import admits
from envpin.model.spec import Usage, Use
from envpin.releases.history import History
from envpin.resolver.dating import YEAR, later
from envpin.resolver.solve import Solution


class Nearest(NamedTuple):
    """The nearest release that has the names."""

    version: str
    day: str
    is_later: bool
    python: str  # one for which it has a wheel, if the lock's has none

    @property
    def operator(self) -> str:
        return ">=" if self.is_later else "<="


class Shortfall(NamedTuple):
    """A chosen release lacks names that the code uses."""

    package: str
    version: str
    use: Use  # the weightiest
    name: str  # the part of it that is missing
    others: int
    nearest: Nearest | None

    def limit(self, nearest: Nearest) -> Claim:
        """Return the claim that sends the package to that release."""
        version = nearest.version.partition("+")[0]
        bound, lacking = ("later", "earlier") if nearest.is_later else ("earlier", "later")
        message = (
            f"{self.package} is held to {version} or {bound}: {self.use.path} uses {self.name}, "
            f"which {lacking} releases lack"
        )
        note = Finding("code-names", "note", message, (self.package,), where=self.use.where)
        kind: Kind = "limit" if nearest.is_later else "hold"
        allows, reason = self.package + nearest.operator + version, f"the code's use of {self.name}"
        return Claim(kind, allows, "code", reason, self.package, where=self.use.where, note=note)

    def date(self, nearest: Nearest) -> Claim:
        """Return the claim that the code is of that release's time."""
        which = "first" if nearest.is_later else "last"
        reason = f"the day of {self.package} {nearest.version}, the {which} with {self.name}"
        return Claim("date", nearest.operator + nearest.day, "code", reason)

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


class Reviewer:
    """Reviews the project's own names; or, given a `usage`, those that it has besides."""

    def __init__(self, context: Context, usage: Usage | None = None) -> None:
        own = context.spec.usage or Usage()
        self._context, self._reader, self._usage = context, context.reader, usage or own
        self._passed_over = set(own.uses if usage else ())
        self._uses: dict[str, list[Use]] = {}
        for use in self._usage.uses:
            self._uses.setdefault(use.name.partition(".")[0], []).append(use)
        self._checked: Once[tuple[object, ...], Shortfall | None] = Once()

    def __call__(self, plan: Plan) -> Assessment:
        found = [s for s in self._shortfalls(plan.solution) if s.use not in self._passed_over]
        warnings = [each.warning() for each in found]
        unmet = tuple(each.limit(each.nearest) for each in found if each.nearest)
        certain = sum(each.use.is_certain for each in found)
        proposals = self._proposals(plan, found)
        return Assessment((certain,), proposals, warnings, unmet, len(found) - certain)

    def _proposals(self, plan: Plan, shortfalls: Sequence[Shortfall]) -> Iterator[Proposal]:
        """Yield every move at once, then each alone, then each without the date that it implies."""
        dating = plan.solution.catalogue.problem.dating
        if not (dating.auto or dating.day):
            return  # `--as-of now` asks for pip's choice
        moves: list[Claims] = []
        for each in shortfalls:
            if (nearest := each.nearest) and not _is_forbidden(plan, each.package, nearest.version):
                is_dated = dating.auto and nearest.day and self._dates_the_code(each.use, nearest)
                moves.append((each.limit(nearest), *([each.date(nearest)] if is_dated else ())))
        if moves:
            yield Proposal(tuple(claim for move in moves for claim in move))
        yield from (Proposal(move) for move in moves)
        yield from (Proposal(move[:1]) for move in moves)
        # The newest release may have dropped the name again.
        for limit in (move[0] for move in moves if move[0].kind == "limit"):
            yield Proposal((replace(limit, allows=limit.allows.replace(">=", "==")),))

    def _dates_the_code(self, use: Use, nearest: Nearest) -> bool:
        """Tell whether a name outweighs the commit. A stray file or a function may be dead code."""
        committed = self._context.spec.committed
        if not committed or (nearest.is_later and nearest.day < later(str(committed), YEAR)):
            return True
        return use.is_certain and use.name.partition(".")[0] not in self._usage.rare

    def _shortfalls(self, solution: Solution) -> list[Shortfall]:
        contents = self._context.contents(solution)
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


def _is_forbidden(plan: Plan, name: str, version: str) -> bool:
    """Tell whether a claim as strong as the code's rules the release out."""
    firm = (c for c in plan.standing if c.package == name and rank(c.strength) >= rank("code"))
    return not all(admits(claim.requirement.specifier, version) for claim in firm)


def _owner(
    use: Use, names: list[str], histories: Mapping[str, History], solution: Solution
) -> str | None:
    """Return the one distribution of a namespace that has the most of the name as a module."""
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
    others, name = len(set(missing.values())) - 1, missing[use].replace(".(", "(")
    return Shortfall(project.name, project.versions[position], use, name, others, nearest)
