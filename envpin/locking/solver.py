"""Turns claims into a plan: chooses a Python, calls the resolver, and lets the weakest give way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from envpin.base.threads import Once
from envpin.knowledge.import_map import is_well_known
from envpin.locking.context import Context
from envpin.locking.plan import Plan
from envpin.locking.problem import problem_of, settled
from envpin.locking.python_choice import PythonChoice
from envpin.model.claim import Claim, Claims, rank
from envpin.model.errors import NoSolution
from envpin.model.requirement import Requirement
from envpin.model.target import Target
from envpin.resolver.problem import Problem, Unsolvable
from envpin.resolver.project import NOW
from envpin.resolver.solve import Solution, solve

_Solved = tuple[Claims, Mapping[Claim, str], Solution]


@dataclass
class Solver:
    """Solves for one platform."""

    context: Context
    platform: str
    python: Claim | None = None  # set once the Python is decided; else the claims choose one
    keeps_pins: bool = False  # the earlier lock's versions are preferred
    shared: Mapping[str, str] = field(default_factory=dict)  # another platform's versions
    around: Plan | None = None  # a plan whose versions and date may not move

    def __post_init__(self) -> None:
        self._choice = PythonChoice(self.context, self.target)
        self._solved: Once[tuple[str, Claims], _Solved] = Once()

    def target(self, python: str) -> Target:
        return Target.parse(python, self.platform, bool(self.context.options.gpu))

    def pythons(self, claims: Claims) -> Iterable[Claim]:
        return [self.python] if self.python else self._choice.candidates(claims)

    def solve(self, claims: Claims) -> Plan:
        """Return the plan on the likeliest Python that has a solution."""
        rest = tuple(claim for claim in claims if claim.kind != "python")
        failures: list[tuple[str, NoSolution]] = []
        for python in self.pythons(claims):
            target = self.target(python.named_python)
            try:
                standing, given_up, solution = self._solved.get(
                    (target.python, rest), partial(self._solve_on, target, rest)
                )
            except NoSolution as error:
                failures.append((target.python, error))
                continue
            if failures:
                reason = f"Python {failures[0][0]}, the first choice, has no solution"
                python = replace(python, reason=reason)
            return Plan(claims, standing, given_up, python, solution)
        raise failures[0][1]

    def _solve_on(self, target: Target, claims: Claims) -> _Solved:
        """Solve, and drop the weakest optional claim of each conflict until none is left."""
        context = self.context
        context.announce(f"Resolving for Python {target.python} on {target.platform}")
        standing = settled(context, target, claims)
        given_up: dict[Claim, str] = {}
        kept = context.earlier.kept_packages(target) if self.keeps_pins else ()
        while True:
            problem = replace(
                problem_of(context, target, standing),
                preferred={**self.shared, **{each.name: each.version for each in kept}},
                newest=context.earlier.newest,
                were_sdists=frozenset(each.name for each in kept if each.from_source),
            )
            if self.around:
                problem = _held_to(self.around.solution, problem)
            try:
                return standing, given_up, solve(problem, context.index)
            except Unsolvable as error:
                if not (losers := _weakest(standing, error)):
                    raise
                cause = "has no usable release" if error.is_blocked else "conflicts with the rest"
                given_up |= dict.fromkeys(losers, cause)
                unpinned = (c.unpinned for c in losers if self._may_unpin(c, error))
                standing = (*(c for c in standing if c not in losers), *unpinned)

    def _may_unpin(self, claim: Claim, error: Unsolvable) -> bool:
        """Tell whether a requirement that gives way stays in the lock without its version."""
        # Where conda's version is not on the index, the name there may be a stranger's.
        is_suspect = error.is_blocked and not is_well_known(claim.package)
        is_bots = any(n.name == claim.package and n.reason for n in self.context.spec.requirements)
        has_version = claim.kind == "requirement" and bool(claim.requirement.specifier)
        return has_version and (is_bots or claim.purpose != "run" or not is_suspect)


def _held_to(solution: Solution, problem: Problem) -> Problem:
    """Return the problem with a solution's versions fixed, and with its date for the rest."""
    versions = {name: solution.version(name) for name in solution.graph.pins}
    pins = (Requirement(n, (), f"=={versions[n]}") for n in versions if n not in problem.direct)
    era = None if solution.eras.default == NOW else (solution.eras.default, solution.eras.reason)
    return replace(
        problem,
        limits=(*problem.limits, *((pin, "the program") for pin in pins)),
        preferred={**problem.preferred, **versions},
        dating=problem.dating._replace(not_before=era, not_after=era),
    )


def _weakest(claims: Iterable[Claim], error: Unsolvable) -> list[Claim]:
    """Return the optional claim to give up; or, if they fail one by one, one for each package."""
    involved = [
        claim
        for claim in claims
        if claim.is_optional
        and claim.package in (error.roots if claim.brings_package else error.involved)
    ]
    involved.sort(key=lambda c: (rank(c.strength), not c.requirement.specifier, c.allows))
    if not error.is_blocked:
        return involved[:1]
    return list({claim.package: claim for claim in reversed(involved)}.values())
