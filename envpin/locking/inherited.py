"""What the releases that the code imports need in turn, whether or not they declare it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import cache

from envpin.distributions.exports import Exports
from envpin.distributions.modules import provides
from envpin.distributions.wants import every_want, wants_of_submodules
from envpin.knowledge.import_map import look_up
from envpin.model.release import Contents
from envpin.model.spec import Import, Spec, Usage, Use
from envpin.resolver.dating import YEAR, later
from envpin.resolver.nearest import ReleaseReader
from envpin.resolver.solve import Solution


def inherited(
    usage: Usage, solution: Solution, contents: Mapping[str, Contents], reader: ReleaseReader
) -> Usage:
    """Unkept releases' uses of well-known modules, and the modules that any needs in vain."""
    entries = [use for use in usage.uses if use.is_certain]
    tops = {use.name.partition(".")[0] for use in entries}
    uses: dict[str, Use] = {}
    implied: dict[str, Import] = {}
    is_provided = cache(lambda module: any(provides(each, module) for each in contents.values()))
    for name, exports, is_unkept in _releases(solution, contents, tops, reader):
        label = f"{name} {solution.version(name)}"
        own = [use for use in entries if exports.has_module(use.name.partition(".")[0])]
        read = every_want if is_unkept else wants_of_submodules
        for dotted, path, modules in read(exports, [use.name for use in own]):
            (module, requirement), where = look_up(dotted), own[0].where
            if is_unkept and requirement:
                uses.setdefault(dotted, Use(dotted, modules, True, f"{path} of {label}", where))
            if not is_provided(module):
                reason = f"{label} imports {module} without saying so"
                implied.setdefault(module, Import(module, where, requirement, "", reason))
    return Usage(tuple(uses.values()), tuple(implied.values()))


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
