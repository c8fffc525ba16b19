"""Requirements that conda-forge supplies, because the index lacks them or they would compile."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from envpin.index.client import Index
from envpin.knowledge.conda_names import ONLY_ON_CONDA_FORGE, conda_name_of
from envpin.locking.guesses import all_imports
from envpin.locking.job import Job
from envpin.locking.native_needs import FROM_FILE
from envpin.model.lock import Resolution
from envpin.model.names import name_of
from envpin.model.native import CondaFile, NativeNeed
from envpin.model.requirement import Requirement, admits, parse
from envpin.model.spec import Import, Spec
from envpin.model.target import Target
from envpin.resolver.problem import Problem
from envpin.resolver.project import Project

Choices = dict[str, list[NativeNeed]]  # for each distribution, the specs to try in turn


def candidates(
    spec: Spec,
    target: Target,
    solved: Resolution | None,
    index: Index,
    is_provided: Callable[[str], bool],
) -> Choices:
    """`solved` is what the index alone gave, if anything. `is_provided` judges a module there."""
    versions = solved.versions if solved else {}
    entries = {e.distribution: e.spec for e in (spec.conda or CondaFile()).entries}
    choices: Choices = {}
    for wanted, by in _wanted(spec, target, versions, is_provided):
        name = wanted.name
        package = solved.package(name) if solved else None
        is_met = package is not None and admits(wanted.specifier, package.version)
        is_left_out = name in entries and solved is not None and package is None
        if name in entries and package and package.compiles:
            choices[name] = [NativeNeed(entries[name], FROM_FILE)]
        elif is_left_out or (not is_met and _index_lacks(wanted, target, index)):
            as_asked = f"{conda_name_of(name)} {wanted.specifier}".strip()
            choices[name] = [NativeNeed(entries.get(name, as_asked), by)]
            if name in entries and not package:  # then any version is better than none
                choices[name].append(NativeNeed(entries[name].partition(" ")[0], by))
    for each in spec.imports:
        conda = ONLY_ON_CONDA_FORGE.get(each.module)
        if conda and name_of(conda) not in spec.without and not is_provided(each.module):
            choices[name_of(conda)] = [NativeNeed(conda, f"the import of {each.module}")]
    return choices


def _wanted(
    spec: Spec, target: Target, locked: Mapping[str, str], is_provided: Callable[[str], bool]
) -> Iterator[tuple[Requirement, str]]:
    """A package that the source gives a place of its own is never taken from another."""
    if spec.indexes.no_index or spec.indexes.index_url:
        return
    declared, tied = {need.name for need in spec.requirements}, dict(spec.indexes.tied)
    for need in spec.requirements:
        if not (need.origin or need.name in tied) and (wanted := parse(need.text)).applies(target):
            yield wanted, FROM_FILE if spec.conda and need.optional else "the source"
    for each in all_imports(spec):
        name = name_of(each.requirement)
        if name and name not in {*declared, *locked, *spec.without}:
            wanted = parse(each.requirement)
            if wanted.applies(target) and not is_provided(each.module):
                yield wanted, f"the import of {each.module}"


def _index_lacks(wanted: Requirement, target: Target, index: Index) -> bool:
    project = Project(wanted.name, Problem(target, ()), index)
    return next(project.usable(project.matching(wanted.specifier)), None) is None


def without_stand_ins(job: Job, names: Mapping[str, object], python: str) -> Job:
    """The job that is left for the index, held to the Python that the channel was asked about."""
    spec = replace(
        job.spec,
        requirements=tuple(need for need in job.spec.requirements if need.name not in names),
        imports=tuple(each for each in job.spec.imports if not _is_supplied(each, names)),
        without=tuple(sorted({*job.spec.without, *names})),
    )
    request = replace(job.request, options=replace(job.request.options, python=python))
    return replace(job, spec=spec, request=request)


def _is_supplied(module: Import, names: Mapping[str, object]) -> bool:
    providers = module.requirement, ONLY_ON_CONDA_FORGE.get(module.module, "")
    return any(name_of(provider) in names for provider in providers)
