"""Moves to a Python that has wheels of a release which the plan would compile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from envpin.locking.context import Context
from envpin.locking.plan import Assessment, Plan, Proposal
from envpin.model.claim import Claim, rank
from envpin.model.finding import Finding
from envpin.model.pythons import USABLE_PYTHONS
from envpin.model.target import Target
from envpin.resolver.project import NEWEST
from envpin.resolver.solve import Solution
from envpin.resolver.tags import wheel_rank

_TRIES = 2


class Reviewer:
    def __init__(self, context: Context) -> None:
        self._context = context

    def __call__(self, plan: Plan) -> Assessment:
        # An earlier lock's native layer may still fit, and then the channel is not asked.
        if not (self._context.earlier.lock or self._context.options.native == "never"):
            self._context.channels.open_early(plan.solution)
        compiled = _needlessly_compiled(plan.solution)
        served = _pythons_with_wheels(plan, compiled)
        older = [each for each in served if each.python_released < plan.target.python_released]
        findings = [_warning(plan, compiled, older[0])] if older else []
        return Assessment((len(compiled),), _proposals(plan, compiled, served), findings)


def _pythons_with_wheels(plan: Plan, compiled: list[str]) -> list[Target]:
    """Return those with a wheel of any, nearest and older first. None is across the step to 3.0."""
    target = plan.target
    if not compiled or target.minor == "2.7":
        return []
    listed = [
        file.name
        for name in compiled
        for file in plan.solution.catalogue.project(name).listing.files(
            plan.solution.graph.pins[name]
        )
        if file.name.endswith(".whl")
    ]
    others = [replace(target, python=python) for python in USABLE_PYTHONS if python != "2.7"]
    served = [other for other in others if any(wheel_rank(name, other) for name in listed)]
    released = target.python_released
    served.sort(key=lambda t: (t.python_released > released, abs(t.python_released - released)))
    return served


def _proposals(plan: Plan, compiled: list[str], served: list[Target]) -> Iterator[Proposal]:
    firm = [c for c in plan.claims if c.kind == "python" and rank(c.strength) >= rank("code")]
    allowed = [t for t in served if all(c.allows_python(t) for c in firm if plan.meets(c))]
    for other in allowed[:_TRIES]:
        reason = f"Python {plan.target.python}, the first choice, would have to compile "
        yield Proposal((Claim.of_python(other.python, "code", reason + compiled[0]),))


def _warning(plan: Plan, compiled: list[str], older: Target) -> Finding:
    names = [name for name in compiled if older in _pythons_with_wheels(plan, [name])]
    pins = ", ".join(f"{name} {plan.solution.version(name)}" for name in names)
    message = f"Python {plan.target.python} must compile {pins}, and {older.python} has wheels"
    return Finding(
        "needless-build", "warning", message, tuple(names), f"try --python {older.python}"
    )


def _needlessly_compiled(solution: Solution) -> list[str]:
    """Return the packages to compile although their release has wheels for other targets."""
    catalogue = solution.catalogue
    return [
        name
        for name, at in sorted(solution.graph.pins.items())
        if (project := catalogue.project(name)).listing.compiled >> at & 1
        if project.offer(at).is_sdist and project.needs_compiler(at, NEWEST)
        if any(".whl" in file.name and "linux" in file.name for file in project.listing.files(at))
    ]
