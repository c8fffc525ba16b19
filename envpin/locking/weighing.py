"""Solves, checks the answer against the code, and solves again with what that taught."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from envpin.locking.guesses import Settled
from envpin.locking.lessons import Lessons
from envpin.model.errors import NoSolution
from envpin.model.target import Target
from envpin.resolver.project import NEWEST
from envpin.resolver.solve import Solution
from envpin.resolver.tags import wheel_rank

_ROUNDS = 4
_FALLBACKS = 2

# Pythons, the likeliest first, each with why. It is asked only as far as is needed.
Pythons = Callable[[Lessons], Iterator[tuple[str, str]]]


class Outcome(NamedTuple):
    settled: Settled
    python_reason: str
    lessons: Lessons

    @property
    def python(self) -> str:
        return self.settled.solution.catalogue.problem.target.python


class Weighing(NamedTuple):
    pythons: Pythons
    settle: Callable[[str, Lessons], Settled]
    learn: Callable[[Settled, Lessons], list[Lessons]]  # what to try next, the boldest first
    contradicts: Callable[[Settled, Settled], bool]  # of a new solution and the one before it

    def outcome(self, lessons: Lessons) -> Outcome:
        best, tried = self._attempt(lessons), {lessons}
        for _ in range(_ROUNDS):
            untried = [each for each in self.learn(best.settled, best.lessons) if each not in tried]
            tried.update(untried)
            if not (better := next(self._improvements(best, untried), None)):
                break
            best = better
        return best

    def _improvements(self, best: Outcome, untried: list[Lessons]) -> Iterator[Outcome]:
        for lessons in untried:
            with suppress(NoSolution):
                attempt = self._attempt(lessons)
                pair = attempt.settled, best.settled
                if not (_is_worse(*pair) or self.contradicts(*pair)):
                    yield attempt

    def _attempt(self, lessons: Lessons) -> Outcome:
        """On the first Python that has a solution, unless another saves compiling."""
        pythons = self.pythons(lessons)
        failures: list[tuple[str, NoSolution]] = []
        for python, reason in pythons:
            try:
                settled = self.settle(python, lessons)
            except NoSolution as error:
                failures.append((python, error))
                if len(failures) > _FALLBACKS:
                    break
                continue
            if failures:
                reason = f"Python {failures[0][0]}, the first choice, has no solution"
            return self._with_wheels(Outcome(settled, reason, lessons), pythons)
        raise failures[0][1] if failures else NoSolution("no Python is left to try")

    def _with_wheels(self, first: Outcome, pythons: Iterator[tuple[str, str]]) -> Outcome:
        solution = first.settled.solution
        if first.python == "2.7" or not (compiled := _needlessly_compiled(solution)):
            return first
        reason = f"Python {first.python}, the first choice, would have to compile {compiled[0]}"
        served = (p for p, _ in pythons if p != "2.7" and _has_wheels(solution, compiled, p))
        for python, _ in zip(served, range(_FALLBACKS), strict=False):
            with suppress(NoSolution):
                settled = self.settle(python, first.lessons)
                is_better = len(_needlessly_compiled(settled.solution)) < len(compiled)
                if is_better and not _is_worse(settled, first.settled):
                    return Outcome(settled, reason, first.lessons)
        return first


def _needlessly_compiled(solution: Solution) -> list[str]:
    """The packages that need a compiler although their release has wheels for other targets."""
    catalogue = solution.catalogue
    return [
        name
        for name, at in sorted(solution.graph.pins.items())
        if (project := catalogue.project(name)).listing.compiled >> at & 1
        if project.offer(at).is_sdist and project.needs_compiler(at, NEWEST)
        if any(".whl" in file.name and "linux" in file.name for file in project.listing.files(at))
    ]


def _has_wheels(solution: Solution, names: list[str], python: str) -> bool:
    was = solution.catalogue.problem.target
    target = Target(python, was.platform, was.floor, was.gpu)
    return any(
        file.name.endswith(".whl") and wheel_rank(file.name, target)
        for name in names
        for file in solution.catalogue.project(name).listing.files(solution.graph.pins[name])
    )


def _is_worse(new: Settled, old: Settled) -> bool:
    """Whether it gives up more of the guesses, or compiles more."""

    def warnings(settled: Settled) -> int:
        return sum(finding.severity == "warning" for finding in settled.findings)

    compiled = (len(_needlessly_compiled(each.solution)) for each in (new, old))
    return warnings(new) > warnings(old) or next(compiled) > next(compiled)
