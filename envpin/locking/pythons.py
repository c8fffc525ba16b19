"""Several Pythons in one lock. Each is solved by itself, since each has its own era."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from envpin.locking.job import Job
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Request


def for_each_python(job: Job, solve: Callable[[Job], Lock]) -> Lock:
    """`solve` is given jobs, and earlier locks, with one Python only."""
    pythons = job.request.options.pythons
    if len(pythons) <= 1:
        return solve(_narrowed(job, job.request.options.python))
    locks = [solve(_narrowed(job, python)) for python in pythons]
    answers = dict.fromkeys(answer for lock in locks for answer in lock.request.answers)
    return replace(
        locks[0],
        request=replace(locks[0].request, options=job.request.options, answers=tuple(answers)),
        resolutions=tuple(each for lock in locks for each in lock.resolutions),
        findings=_pooled(locks),
    )


def _narrowed(job: Job, python: str | None) -> Job:
    earlier = job.earlier.lock
    if earlier and len(earlier.pythons) > 1:
        # A Python that is new to the lock starts from the first one's pins.
        earlier = earlier.for_python(python if python in earlier.pythons else None)
        earlier = replace(earlier, request=_with_python(earlier.request, earlier.python))
    request = _with_python(job.request, python)
    return replace(job, request=request, earlier=job.earlier._replace(lock=earlier))


def _with_python(request: Request, python: str | None) -> Request:
    return replace(request, options=replace(request.options, python=python))


def _pooled(locks: Sequence[Lock]) -> tuple[Finding, ...]:
    """Each finding once, naming its Pythons unless it holds on all."""
    where: dict[Finding, list[str]] = {}
    for lock in locks:
        for finding in dict.fromkeys(lock.findings):
            where.setdefault(finding, []).append(lock.python)
    return tuple(
        finding
        if len(pythons) == len(locks)
        else replace(finding, message=f"for Python {', '.join(pythons)}: {finding.message}")
        for finding, pythons in where.items()
    )
