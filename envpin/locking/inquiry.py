"""Solves for a source in the light of its code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from envpin.base.threads import Once
from envpin.index.client import Index
from envpin.locking.guesses import ContentsOf, Settled, settle
from envpin.locking.lessons import Lessons, Move
from envpin.locking.problems import Problems
from envpin.locking.review import Review
from envpin.locking.weighing import Outcome, Weighing
from envpin.model.lock import Package
from envpin.model.spec import Need
from envpin.model.target import Target
from envpin.resolver.solve import Solution, solve

if TYPE_CHECKING:
    from envpin.locking.names import NameCheck
    from envpin.locking.placing import Placer
    from envpin.resolver.nearest import ReleaseReader

Python = tuple[str, str]  # with why it was chosen


class Means(NamedTuple):
    source: Index
    contents_of: ContentsOf
    kept_pins: Callable[[Target], Sequence[Package]]  # of an earlier lock
    step: Callable[[str], None]  # shows progress
    foresee: Callable[[Solution], None] = lambda _: None  # is told of one that may well stand


class Inquiry:
    def __init__(
        self, problems: Problems, means: Means, reader: ReleaseReader | None = None
    ) -> None:
        self._problems, self._means, self._reader = problems, means, reader
        self._placer: Placer | None = None
        self._names: NameCheck | None = None
        if usage := problems.spec.usage:
            # These read and parse code, which a lock of a plain list need not load.
            from envpin.locking import names, placing
            from envpin.resolver import nearest

            self._reader = reader or nearest.ReleaseReader(means.source)
            day = problems.dating.day or problems.dating.fallback
            self._placer = placing.Placer(problems.spec, day, means.source, self._reader)
            self._names = names.NameCheck(usage.uses, self._reader)
        self.review = Review(problems.spec, means.source, means.contents_of, self._names)

    def widened(self, solution: Solution) -> Inquiry | None:
        """One that also heeds what this solution's old releases need, if they need it in vain."""
        spec, contents_of = self._problems.spec, self._means.contents_of
        if not (spec.usage and self._reader):
            return None
        from envpin.locking import inherited, names

        more = inherited.inherited(spec.usage, solution, contents_of(solution), self._reader)
        check = names.NameCheck(more.uses, self._reader)
        if not (more.implied or (more.uses and check.shortfalls(solution, contents_of(solution)))):
            return None
        problems = self._problems._replace(spec=inherited.widened(spec, spec.usage, more))
        return Inquiry(problems, self._means, self._reader)

    def weigh(
        self,
        target_of: Callable[[str], Target],
        fixed: Python | None,
        lessons: Lessons,
        *,
        keeps_pins: bool,
    ) -> Outcome:
        def pythons(lessons: Lessons) -> Iterator[Python]:
            if fixed:
                return iter([fixed])
            from envpin.locking.python import candidates

            if lessons == Lessons() and not self._problems.spec.python:
                self._means.step("Choosing a Python")
            return candidates(self._problems, lessons, target_of, self._placer, self._means.source)

        def settle_on(python: str, lessons: Lessons) -> Settled:
            solve_it = partial(self.settle, target_of(python), {}, lessons, keeps_pins)
            return solved.get((python, lessons.moves), solve_it)

        def learn(settled: Settled, lessons: Lessons) -> list[Lessons]:
            self._means.foresee(settled.solution)
            return self.review.learn(settled, lessons, may_change_python=not fixed)

        solved: Once[tuple[str, tuple[Move, ...]], Settled] = Once()
        return Weighing(pythons, settle_on, learn, self.review.contradicts).outcome(lessons)

    def settle(
        self, target: Target, shared: Mapping[str, str], lessons: Lessons, keeps_pins: bool = True
    ) -> Settled:
        index, contents_of, kept_pins, step, _ = self._means
        step(f"Resolving for Python {target.python} on {target.platform}")
        kept = kept_pins(target) if keeps_pins else ()

        def solve_for(needs: Sequence[Need]) -> Solution:
            return solve(self._problems.of(target, needs, lessons, shared, kept), index)

        return settle(self._problems.spec, target, solve_for, contents_of, self._placer)
