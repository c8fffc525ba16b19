"""Reads a release for what it needs from a Python that later Pythons removed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from envpin.distributions.exports import Exports
from envpin.distributions.reach import reached
from envpin.distributions.survey import Survey
from envpin.distributions.syntax import PYTHON_3
from envpin.distributions.uses import uses_in
from envpin.knowledge.stdlib_names import removed_in


class Removal(NamedTuple):
    python: str  # the first that lacks it
    name: str  # a dotted name of the standard library, or words for a piece of syntax
    path: str
    is_certain: bool  # importing the release meets it


def removals(exports: Exports, modules: Iterable[str]) -> Iterator[Removal]:
    """Yield what later Pythons removed of all that importing `modules` uses."""
    for path, tree, until in reached(exports, modules):
        if until:
            syntax = "Python 2 syntax" if until == PYTHON_3 else "`async` as a name"
            yield Removal(until, syntax, path, True)
        for dotted, sighting in uses_in(Survey(tree.body)).items():
            python, name = removed_in(dotted)
            # Much code holds a path for Python 2 that it never takes on 3.
            if python and (sighting.is_certain or python != PYTHON_3):
                yield Removal(python, name, path, sighting.is_certain)
