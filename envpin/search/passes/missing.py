"""Passes that supply what is missing: a package, a variable, a program or a library."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.failures.remedies import from_channel, remedies
from envpin.knowledge.conda_names import conda_name_of
from envpin.knowledge.error_shapes import Family
from envpin.model.change import Change, Changes
from envpin.releases.providers import is_trusted
from envpin.search.fault import Fault


def packages(fault: Fault) -> Iterator[Change]:
    """Yield the provider of a missing module or tool, or the package that a message asks for."""
    cause, sdist = fault.cause, fault.failure.sdist
    addition = next((each for each in remedies(cause, sdist) if each.chooses_release), None)
    if not addition or addition.name == sdist or fault.trial.release(addition):
        return
    if cause.family == Family.DEMAND and not is_trusted(addition.name):
        return  # a message may name anything, or a word that only looks like a package
    if fault.failure.owner or fault.lacks_own_module:
        return
    if locked := fault.resolution.package(addition.name):
        yield addition.limited(f"=={locked.version}")  # build with what it will run with
    if cause.module and fault.trial.stored.lock.request.as_of == "now":
        yield from fault.releases.with_name(addition, cause)
    yield addition.limited(addition.specifier)
    if not (sdist or fault.releases.of(addition)):  # the index has none for this Python
        yield from_channel(conda_name_of(addition.name))


def surroundings(fault: Fault) -> Iterator[Change | Changes]:
    """Yield a variable or a conda package, or the plain build of what wants a GPU."""
    found = remedies(fault.cause, fault.failure.sdist)
    yield from (each for each in found if each.kind in ("variable", "native", "native-build"))
    if fault.cause.family == Family.GPU and not fault.resolution.target.gpu:
        for package in fault.locked(fault.failure.packages):
            if (plain := fault.lab.rules.project_of(package.name)) != package.name:
                yield Change("drop", package.name), Change("add", f"{plain}=={package.version}")
