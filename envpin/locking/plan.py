"""A plan is one solution with the claims behind it. A review assesses a plan."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from envpin.model.claim import Claim, Claims
from envpin.model.finding import Finding
from envpin.model.requirement import admits
from envpin.model.target import Target
from envpin.resolver.solve import Solution


@dataclass(frozen=True, eq=False)
class Plan:
    """The releases that a set of claims leads to, on one target."""

    claims: Claims  # all that were heard
    standing: Claims  # those on packages that the resolver was given
    given_up: Mapping[Claim, str]  # the optional ones that left no solution, each with the cause
    python: Claim  # the one that decided the Python
    solution: Solution

    @property
    def target(self) -> Target:
        return self.solution.catalogue.problem.target

    @property
    def from_conda(self) -> dict[str, Claim]:
        return {claim.package: claim for claim in self.claims if claim.kind == "conda"}

    def chosen(self, claim: Claim) -> str:
        """Return the Python, the date or the version that was chosen for a claim's subject."""
        if not claim.package:
            return self.target.python if claim.kind == "python" else self.solution.eras.default
        is_locked = claim.package in self.solution.graph.pins
        return self.solution.version(claim.package) if is_locked else ""

    def meets(self, claim: Claim) -> bool:
        """Tell whether the result is as the claim asks. One that does not apply is met."""
        chosen = self.chosen(claim)
        if claim.kind == "python":
            return claim.allows_python(self.target)
        if claim.kind == "date":
            day = claim.allows[2:]
            return {"==": chosen == day, ">=": chosen >= day, "<=": chosen <= day}[claim.allows[:2]]
        if claim.package in self.from_conda or not claim.requirement.applies(self.target):
            return True
        if not chosen:
            return not claim.brings_package
        is_direct = claim.package in self.solution.catalogue.problem.direct
        return is_direct or admits(claim.requirement.specifier, chosen)


class Proposal(NamedTuple):
    """Claims to add, or to take back, which may mend a flaw."""

    add: Claims = ()
    withdraw: Claims = ()

    def applied_to(self, claims: Claims) -> Claims:
        return tuple(dict.fromkeys(c for c in (*claims, *self.add) if c not in self.withdraw))


class Assessment(NamedTuple):
    """What one review makes of one plan."""

    flaws: tuple[int, ...]  # how many it has of each sort, the gravest sort first
    proposals: Iterable[Proposal] = ()  # the boldest first; read only as far as is needed
    findings: Sequence[Finding] = ()  # to tell the user if this plan is the last
    unmet: Claims = ()  # what would mend it, for `why` to show
    doubts: int = 0  # flaws that may lie in dead code, and so weigh less than any review's others


Review = Callable[[Plan], Assessment]
