"""From a failure to the changes that it calls for, as far as no index is needed to tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from envpin.distributions.files import FolderTree
from envpin.failures.causes import Cause
from envpin.failures.failure import Failure
from envpin.failures.known_errors import Diagnosis
from envpin.knowledge.error_shapes import Family
from envpin.knowledge.import_map import look_up
from envpin.model.change import Change, Changes
from envpin.model.names import name_of
from envpin.model.pythons import USABLE_PYTHONS
from envpin.model.requirement import admits
from envpin.releases.providers import provider_of, provider_of_program


def remedies(cause: Cause, sdist: str = "") -> Iterator[Change]:
    """Yield the changes, each enough by itself, that an error's family calls for.

    `sdist` is the package whose build failed. Ask `is_own_module` before adding a provider.
    """
    if cause.variable:
        yield Change("variable", cause.variable)
    if cause.family == Family.PYTHON and cause.pythons:
        fitting = [each for each in USABLE_PYTHONS if admits(cause.pythons, f"{each}.99")]
        nearest_first = reversed(fitting) if "<" in cause.pythons else fitting
        yield from (Change("python", python) for python in nearest_first)
    if wanted := _wanted(cause):
        yield Change("build" if sdist else "add", wanted + cause.specifier, package=sdist)
    if cause.conda_spec:
        # What a build links to, the program needs as well.
        yield from_channel(cause.conda_spec, sdist if cause.is_about_a_tool else "")


def _wanted(cause: Cause) -> str:
    if cause.family == Family.PROGRAM:
        return provider_of_program(cause.name)
    if cause.family == Family.DEMAND:
        return cause.name
    return "" if cause.name else provider_of(cause.module)


def prescribed(diagnosis: Diagnosis, sdist: str) -> Changes:
    """Return the changes that a rule makes together."""
    tools = (*diagnosis.build, *diagnosis.build_cap) if sdist else ()
    return (
        *(Change("cap", text) for text in diagnosis.cap),
        *(Change("add", text) for text in diagnosis.add),
        *(Change("build", text, package=sdist) for text in tools),
        *(from_channel(spec) for spec in diagnosis.conda),
        *(from_channel(spec, sdist) for spec in diagnosis.build_conda if sdist),
    )


def from_channel(spec: str, sdist: str = "") -> Change:
    return Change("native-build" if sdist else "native", spec, package=sdist)


def is_own_module(failure: Failure, folders: Iterable[Path]) -> bool:
    """Return whether what is missing may be the own module of the project in these folders."""
    from envpin.sources.folder.own import own_modules

    cause = failure.cause
    if not cause or failure.sdist or failure.owner:
        return False
    is_demand = cause.family == Family.DEMAND
    module = name_of(cause.name).replace("-", "_") if is_demand else cause.module
    # A package may import a project's settings by name, but by `six` it means the real one.
    if not module or (failure.traceback.raised_by and look_up(module)[1]):
        return False
    trees = map(FolderTree, folders)
    return any(own_modules(tree).may_be(module) or _is_off_the_path(module, tree) for tree in trees)


def _is_off_the_path(module: str, tree: FolderTree) -> bool:
    """Return whether PYTHONPATH could find the module: it is in a folder that is no package."""
    top = module.partition(".")[0]
    endings = (f"/{top}.py", f"/{top}/__init__.py")
    homes = (path.removesuffix(end) for path in tree.paths for end in endings if path.endswith(end))
    return any(f"{home}/__init__.py" not in tree.paths for home in homes)
