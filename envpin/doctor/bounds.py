"""`doctor --search`: asks the index which releases have a name that is missing."""

from __future__ import annotations

from typing import NamedTuple

from envpin.doctor.causes import Cause
from envpin.doctor.presence import has_name
from envpin.index.client import Index
from envpin.model.requirement import admits
from envpin.model.target import Target
from envpin.resolver.history import History
from envpin.resolver.nearest import ReleaseReader, nearest
from envpin.resolver.problem import Problem
from envpin.resolver.project import Project


class Bound(NamedTuple):
    """Where the releases that have a name end, or begin."""

    requirement: str
    story: str


def bound_of(name: str, cause: Cause, installed: str, target: Target, index: Index) -> Bound | None:
    """With no version `installed`, a name that the newest release has is taken to be new."""
    project, dotted = Project(name, Problem(target, ()), index), cause.dotted
    history = History(project, index, ReleaseReader(index))
    readable = [at for at in history.positions if history.file(at)]

    def has(position: int) -> bool:
        return has_name(history.exports(position), cause)

    def dated(position: int) -> str:
        day = project.days[position]
        return project.versions[position] + (f" ({day})" if day else "")

    def since(first: int) -> Bound:
        story = f"{name} {dated(first)} is the first release with {dotted}."
        return Bound(f"{name}>={project.versions[first]}", story)

    newer = [at for at in readable if installed and admits(f"<{project.versions[at]}", installed)]
    older = [at for at in reversed(readable) if at not in newer]
    if not installed and older and has(older[0]):
        step = nearest(older, lambda position: not has(position))
        return None if step is None else since(older[step - 1])
    if step := nearest(older, has):
        last, gone = older[step], older[step - 1]
        story = f"{name} {dated(last)} is the last release with {dotted}; {dated(gone)} lacks it."
        return Bound(f"{name}<{project.versions[gone]}", story)
    step = nearest(newer, has)
    return None if step is None else since(newer[step])
