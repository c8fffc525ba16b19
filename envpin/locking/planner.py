"""The planning loop: solve the claims, let each review propose more, and keep the best plan."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module

from envpin.locking.context import Context
from envpin.locking.plan import Plan, Proposal, Review
from envpin.locking.solver import Solver
from envpin.model.claim import STRENGTHS, Claims
from envpin.model.errors import NoSolution

# The modules of reviews/, the gravest flaws first, and whether each is only for a source with code.
REVIEWS = {
    "imports": True,
    "builds": False,
    "removals": False,
    "names": True,
    "inherited": True,
    "conda": False,
}


def best_plan(solver: Solver, claims: Claims, reviews: Sequence[Review]) -> Plan:
    """Return the plan that the reviews like best. Raise NoSolution if the claims have none.

    The last review judges plans that the earlier ones have already improved. What those proposed
    is about one solution's releases, so it is found anew whenever this review's claims change.
    """
    if not reviews:
        return solver.solve(claims)
    *earlier, review = reviews
    best, given, tried = best_plan(solver, claims, earlier), claims, set[Proposal]()
    while proposal := next((p for p in review(best).proposals if p not in tried), None):
        tried.add(proposal)
        with suppress(NoSolution):
            other = best_plan(solver, proposal.applied_to(claims), earlier)
            if score(other, given, reviews) <= score(best, given, reviews):
                best, claims = other, proposal.applied_to(claims)
    return best


def score(plan: Plan, given: Claims, reviews: Sequence[Review]) -> tuple[int, ...]:
    """Count what is wrong with a plan, the gravest first. Lower is better.

    A flaw is evidence from code, so it weighs more than lost prose and less than a lost pin.
    """
    lost = [claim.strength for claim in given if not plan.meets(claim)]
    # A review that moves the Python overrules the ranking, which is a guess.
    lost += ["guess" for claim in plan.claims if claim.kind == "python" and claim not in given]
    guess, prose, *firm = map(lost.count, STRENGTHS)
    assessments = [review(plan) for review in reviews]
    flaws = (count for assessment in assessments for count in assessment.flaws)
    return (*reversed(firm), *flaws, sum(each.doubts for each in assessments), prose, guess)


def load_reviews(context: Context) -> dict[str, Review]:
    """Return the reviews that apply to the source. Each judges a plan only once."""

    def load(name: str) -> Review:
        module = import_module(f"envpin.locking.reviews.{name}")
        review: Review = module.Reviewer(context)
        return cache(review)

    return {
        name: load(name)
        for name, is_of_code in REVIEWS.items()
        if context.spec.usage or not is_of_code
    }
