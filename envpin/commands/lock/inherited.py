"""What the old releases that the code imports need in turn, whether or not they declare it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

from envpin.distributions.exports import Exports
from envpin.distributions.modules import provides
from envpin.distributions.reach import reached
from envpin.distributions.uses import uses_in
from envpin.knowledge.import_map import look_up
from envpin.model.release import Contents
from envpin.model.spec import Import, Spec, Usage, Use
from envpin.resolver.dating import YEAR, later
from envpin.resolver.nearest import ReleaseReader
from envpin.resolver.solve import Solution


def inherited(
    usage: Usage, solution: Solution, contents: Mapping[str, Contents], reader: ReleaseReader
) -> Usage:
    """Their uses of well-known modules, and those modules that nothing provides."""
    entries = [use for use in usage.uses if use.is_certain]
    uses: dict[str, Use] = {}
    implied: dict[str, Import] = {}
    for name, exports in _unkept(solution, reader):
        label = f"{name} {solution.version(name)}"
        own = [use for use in entries if exports.has_module(use.name.partition(".")[0])]
        for package, path, tree, _ in reached(exports, (use.name for use in own)):
            for dotted, (_, modules, is_certain) in uses_in(tree).items():
                module, requirement = look_up(dotted)
                is_own = exports.has_module(module) or exports.has_module(f"{package}.{module}")
                if not is_certain or not requirement or is_own:
                    continue
                uses.setdefault(
                    dotted, Use(dotted, modules, True, f"{path} of {label}", own[0].where)
                )
                if not any(provides(each, module) for each in contents.values()):
                    reason = f"{label} imports {module} without saying so"
                    implied.setdefault(
                        module, Import(module, own[0].where, requirement, "", reason)
                    )
    return Usage(tuple(uses.values()), tuple(implied.values()))


def _unkept(solution: Solution, reader: ReleaseReader) -> Iterator[tuple[str, Exports]]:
    """Releases from source, and pure ones that are a year older than their surroundings."""
    stale = later(min(solution.eras.default, date.today().isoformat()), -YEAR)
    for name, position in sorted(solution.graph.pins.items()):
        project = solution.catalogue.project(name)
        offer = project.offer(position)
        is_old = "" < project.days[position] < stale and not offer.is_compiled
        if offer.files and (offer.is_sdist or is_old):
            yield name, reader.exports(name, offer.files[0])


def widened(spec: Spec, usage: Usage, more: Usage) -> Spec:
    known = {use.name for use in usage.uses if use.is_certain}
    uses = (*usage.uses, *(use for use in more.uses if use.name not in known))
    implied = [each for each in more.implied if each.requirement not in usage.declined]
    return replace(spec, usage=usage._replace(uses=uses, implied=(*usage.implied, *implied)))
