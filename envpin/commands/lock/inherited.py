"""What the releases that the code imports need in turn, whether or not they declare it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import cache
from typing import NamedTuple

from envpin.distributions.exports import Exports
from envpin.distributions.modules import provides
from envpin.distributions.reach import inner_modules, reached
from envpin.distributions.uses import uses_in
from envpin.knowledge.import_map import look_up
from envpin.knowledge.import_table import providers
from envpin.knowledge.stdlib import STDLIB
from envpin.model.release import Contents
from envpin.model.spec import Import, Spec, Usage, Use
from envpin.resolver.dating import YEAR, later
from envpin.resolver.nearest import ReleaseReader
from envpin.resolver.solve import Solution


class _Want(NamedTuple):
    """A name that importing a release's file needs."""

    dotted: str
    modules: int
    package: str
    path: str


def inherited(
    usage: Usage, solution: Solution, contents: Mapping[str, Contents], reader: ReleaseReader
) -> Usage:
    """Unkept releases' uses of well-known modules, and the modules that any needs in vain."""
    entries = [use for use in usage.uses if use.is_certain]
    tops = {use.name.partition(".")[0] for use in entries}
    readings = []
    for name, exports, is_unkept in _releases(solution, contents, tops, reader):
        own = [use for use in entries if exports.has_module(use.name.partition(".")[0])]
        wants = (_of_unkept if is_unkept else _of_optional_parts)(exports, [u.name for u in own])
        readings.append((f"{name} {solution.version(name)}", exports, is_unkept, own, wants))
    uses: dict[str, Use] = {}
    implied: dict[str, Import] = {}
    is_provided = cache(lambda module: any(provides(each, module) for each in contents.values()))
    for label, exports, is_unkept, own, wants in readings:
        for dotted, modules, package, path in wants:
            (module, requirement), where = look_up(dotted), own[0].where
            # `a/zmq.py` wraps zmq, but a file beside it may mean that file.
            is_sibling = exports.path_of(sibling := f"{package}.{module}") != path
            is_own = exports.has_module(module) or (is_sibling and exports.has_module(sibling))
            if is_own or not (requirement or _is_listed(dotted, exports, path)):
                continue
            if is_unkept and requirement:
                uses.setdefault(dotted, Use(dotted, modules, True, f"{path} of {label}", where))
            if not is_provided(module):
                reason = f"{label} imports {module} without saying so"
                implied.setdefault(module, Import(module, where, requirement, "", reason))
    return Usage(tuple(uses.values()), tuple(implied.values()))


def _of_unkept(exports: Exports, names: list[str]) -> Iterator[_Want]:
    for package, path, tree, _ in reached(exports, names):
        for dotted, (_, modules, is_certain) in uses_in(tree).items():
            if is_certain:
                yield _Want(dotted, modules, package, path)


def _of_optional_parts(exports: Exports, names: list[str]) -> Iterator[_Want]:
    """A kept release declares what its top level needs, but not always what a submodule does."""
    return (
        _Want(dotted, 1, module if "/__init__." in path else module.rpartition(".")[0], path)
        for module in inner_modules(exports, names)
        for path in [exports.path_of(module)]
        for dotted in exports.needs_of(module)
    )


def _is_listed(dotted: str, importer: Exports, path: str) -> bool:
    """In the table of providers, and surely not the importer's own."""
    top = dotted.partition(".")[0]
    if top in STDLIB or importer.paths_named(top) - {path}:
        return False
    return any(provider.is_trusted for provider in providers(dotted))


def _releases(
    solution: Solution, contents: Mapping[str, Contents], tops: set[str], reader: ReleaseReader
) -> Iterator[tuple[str, Exports, bool]]:
    """Those that the code imports. Unkept is from source, or pure and a year behind the rest."""
    stale = later(min(solution.eras.default, date.today().isoformat()), -YEAR)
    for name, position in sorted(solution.graph.pins.items()):
        project = solution.catalogue.project(name)
        offer, python2 = project.offer(position), project.target.minor == "2.7"
        is_old = "" < project.days[position] < stale and not offer.is_compiled
        if offer.files and any(provides(contents[name], top) for top in tops):
            exports = reader.exports(name, offer.files[0], python2=python2)
            yield name, exports, offer.is_sdist or is_old


def widened(spec: Spec, usage: Usage, more: Usage) -> Spec:
    known = {use.name for use in usage.uses if use.is_certain}
    uses = (*usage.uses, *(use for use in more.uses if use.name not in known))
    implied = [each for each in more.implied if each.requirement not in usage.declined]
    return replace(spec, usage=usage._replace(uses=uses, implied=(*usage.implied, *implied)))
