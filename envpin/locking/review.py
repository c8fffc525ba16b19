"""Holds a solution against the code and the Python: what to try instead, and what to warn of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date
from typing import TYPE_CHECKING

from envpin.index.client import Index
from envpin.locking.guesses import Settled
from envpin.locking.lessons import Lessons, Move
from envpin.locking.outdated import OldReleases, Outdated
from envpin.model.finding import Finding
from envpin.model.release import Contents
from envpin.model.requirement import admits, parse
from envpin.model.spec import Spec
from envpin.resolver.dating import YEAR, later
from envpin.resolver.solve import Solution

if TYPE_CHECKING:
    from envpin.locking.names import NameCheck, Shortfall


class Review:
    def __init__(
        self,
        spec: Spec,
        index: Index,
        contents_of: Callable[[Solution], dict[str, Contents]],
        names: NameCheck | None,
    ) -> None:
        self._spec, self._contents_of, self._names = spec, contents_of, names
        self._old = OldReleases(index, spec.usage.uses if spec.usage else ())

    def findings(self, settled: Settled, lessons: Lessons) -> list[Finding]:
        shortfalls = self._shortfalls(settled.solution)
        held = settled.solution.graph.pins.keys() - {each.package for each in shortfalls}
        return [
            *(move.note for move in lessons.moves if move.package in held),
            *(each.warning() for each in shortfalls),
            *(each.finding() for each in self._outdated(settled.solution)),
        ]

    def learn(
        self, settled: Settled, lessons: Lessons, *, may_change_python: bool
    ) -> list[Lessons]:
        """Every move at once, then each alone; an older Python comes after them."""
        if may_change_python:
            lessons = lessons._replace(placed=settled.placed)
        moves = tuple(self._moves(settled))
        groups = [moves, *((move,) for move in moves)] if moves else []
        # If the date that a move implies leaves no solution, the move alone may still do.
        groups += [(move._replace(day=""),) for move in moves]
        found = [lessons._replace(moves=(*lessons.moves, *group)) for group in groups]
        outdated = self._outdated(settled.solution) if may_change_python else []
        for each in outdated:
            if each.is_certain and (each.last_python != "2.7" or self._may_be_python2(each)):
                found.append(
                    lessons._replace(last_python=each.last_python, last_python_reason=each.cause)
                )
        return [*dict.fromkeys([*found, lessons])]

    def _may_be_python2(self, outdated: Outdated) -> bool:
        """Only undated code that itself imports the release is taken back so far."""
        return outdated.is_imported and not (self._spec.python or self._spec.committed)

    def _moves(self, settled: Settled) -> Iterator[Move]:
        problem = settled.solution.catalogue.problem
        if not (problem.dating.auto or problem.dating.day):
            return  # `--as-of now` asks for pip's choice
        firm = [parse(n.text) for n in (*settled.needs, *self._spec.constraints) if not n.is_hint]
        firm = [each for each in firm if each.applies(problem.target)]
        firm += [limit for limit, _ in problem.limits]
        for each in self._shortfalls(settled.solution):
            own = [requirement for requirement in firm if requirement.name == each.package]
            if each.nearest and all(admits(r.specifier, each.nearest.version) for r in own):
                yield each.move(dates_the_code=self._dates_the_code(each, problem.dating.fallback))

    def _dates_the_code(self, shortfall: Shortfall, committed: date | None) -> bool:
        """A commit outweighs what may be dead code: a stray file, or a function."""
        nearest, use, usage = shortfall.nearest, shortfall.use, self._spec.usage
        assert nearest and usage
        if not committed or (nearest.is_later and nearest.day < later(str(committed), YEAR)):
            return True
        return use.is_certain and use.name.partition(".")[0] not in usage.rare

    def contradicts(self, new: Settled, old: Settled) -> bool:
        """Whether leaving a commit's date has cost the code names that it had."""
        if not new.solution.catalogue.problem.dating.fallback:
            return False
        now, before = ({s.package for s in self._shortfalls(e.solution)} for e in (new, old))
        return bool(now - before)

    def _shortfalls(self, solution: Solution) -> list[Shortfall]:
        return self._names.shortfalls(solution, self._contents_of(solution)) if self._names else []

    def _outdated(self, solution: Solution) -> list[Outdated]:
        if self._spec.builtin:
            return []  # its smoke test has shown that it runs
        return self._old.outdated(solution, self._contents_of(solution))
