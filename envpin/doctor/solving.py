"""Solves a hint before it is printed, since pip knows neither the rules nor which Python fits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from envpin.checks.removals import removals
from envpin.distributions.modules import importable_modules
from envpin.doctor.advice import Solved
from envpin.index.client import Index
from envpin.model.errors import NoSolution
from envpin.model.names import normalise
from envpin.model.pythons import PYTHONS, USABLE_PYTHONS
from envpin.model.requirement import Requirement, admits, parse
from envpin.model.target import Target
from envpin.releases.history import History
from envpin.releases.reader import ReleaseReader
from envpin.resolver.problem import Problem
from envpin.resolver.project import NEWEST, Project
from envpin.resolver.solve import Solution, solve


@dataclass(frozen=True)
class HintSolver:
    problem: Problem  # the reader's Python and the rules, with no requirements
    index: Index
    reader: ReleaseReader
    installed: Mapping[str, str]  # as far as the text lists them
    in_use: Sequence[str]  # the distributions in the traceback, which must go on working

    def history(self, name: str) -> History:
        history = History(Project(name, self.problem, self.index), self.index, self.reader)
        history.positions = [at for at in history.positions if history.file(at)]
        return history

    def __call__(self, pins: Sequence[str]) -> Solved:
        wanted, target = tuple(map(parse, pins)), self.problem.target
        for other in (target, *_others(target)):
            problem = replace(self.problem, target=other, roots=wanted)
            if solution := self._solution(problem):
                python = "" if other is target else other.python
                return Solved(self._companions(solution, wanted), python)
        return Solved()

    def _solution(self, problem: Problem) -> Solution | None:
        """Solve beside the packages in use, or else alone. Return None if it would not work."""
        if not all(self._can_run(pin, problem) for pin in problem.roots):
            return None
        users = tuple(Requirement(n) for n in self.in_use if self.history(n).positions)
        for roots in dict.fromkeys((problem.roots + users, problem.roots)):
            try:
                return solve(replace(problem, roots=roots, preferred=self.installed), self.index)
            except NoSolution:
                continue
        return None

    def _can_run(self, pin: Requirement, problem: Problem) -> bool:
        """Tell whether the release that pip would take needs no compiler, and imports."""
        project = Project(pin.name, problem, self.index)
        at = next(project.usable(project.matching(pin.specifier) & project.ordinary), None)
        if at is None or project.needs_compiler(at, NEWEST):
            return False
        offer, released = project.offer(at), problem.target.python_released
        if offer.is_compiled or not offer.files or project.days[at] > str(released):
            return True
        tops = importable_modules(self.index.contents(pin.name, offer.files[0]))
        exports = self.reader.exports(pin.name, offer.files[0])
        found = removals(exports, [top for top in tops if normalise(top) in pin.name][:1])
        return all(PYTHONS[each.python].released > released for each in found if each.is_certain)

    def _companions(self, solution: Solution, pins: Sequence[Requirement]) -> list[str]:
        """Return what the rules ask for around the pins, and the packages in use that need them.

        pip heeds the bounds of an installed package only if the command names it.
        """
        graph, pinned = solution.graph, {pin.name for pin in pins}
        users = (name for name in self.in_use if name in graph.pins and name not in pinned)
        found = [name for name in users if not pinned.isdisjoint(graph.below(name))]
        moved = pinned.union(found)
        found += [
            str(want.requirement)
            for name, incoming in graph.incoming().items()
            for by, want in incoming
            if want.rule and name not in pinned and not self._is_met(want.requirement)
            if by in moved or any(by in graph.below(each) for each in moved)
        ]
        return list(dict.fromkeys(found))

    def _is_met(self, requirement: Requirement) -> bool:
        version = self.installed.get(requirement.name)
        return bool(version and admits(requirement.specifier, version))


def _others(target: Target) -> Iterator[Target]:
    """Yield the other Pythons, nearest first."""
    others = (replace(target, python=python) for python in USABLE_PYTHONS if python != target.minor)
    yield from sorted(others, key=lambda each: abs(each.python_released - target.python_released))
