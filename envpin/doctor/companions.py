"""Finds what must be pinned together with a hint's pins, since pip knows none of the rules."""

from collections.abc import Sequence

from envpin.index.client import Index
from envpin.model.requirement import parse
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.problem import Problem


def companions(problem: Problem, index: Index, pins: Sequence[str]) -> list[str]:
    """Return the rules' requirements for the release that pip would take for each pin."""
    catalogue, wanted = Catalogue(problem, index), list(map(parse, pins))
    found = []
    for pin in wanted:
        project = catalogue.project(pin.name)
        newest = next(project.usable(catalogue.mask(pin) & project.ordinary), None)
        wants = catalogue.wants(pin.name, newest) if newest is not None else []
        brought = {want.requirement.name for want in wants if not want.is_cap}
        brought -= {each.name for each in wanted}
        found += [str(w.requirement) for w in wants if w.rule and w.requirement.name in brought]
    return list(dict.fromkeys(found))
