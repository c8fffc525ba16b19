"""Heeds what the releases that the code imports need in turn, whether or not they declare it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import chain

from envpin.distributions.exports import Exports
from envpin.distributions.modules import provides
from envpin.distributions.reach import every_want, wants_of_submodules
from envpin.knowledge.frameworks import NEED_MORE_THAN_PIP
from envpin.knowledge.import_map import look_up
from envpin.locking.context import Context
from envpin.locking.plan import Assessment, Plan
from envpin.locking.reviews import imports, names
from envpin.model.names import name_of, normalise
from envpin.model.spec import Import, Usage, Use
from envpin.resolver.dating import YEAR, later
from envpin.resolver.solve import Solution


class Reviewer:
    """Applies the reviews of imports and of names to what those releases need."""

    def __init__(self, context: Context) -> None:
        self._context, self._usage = context, context.spec.usage or Usage()
        self._reviews: tuple[imports.Reviewer, names.Reviewer] | None = None
        self._is_read = False

    def __call__(self, plan: Plan) -> Assessment:
        # The first plan's releases are read. Later plans are attempts to serve them.
        if not self._is_read:
            self._is_read, usage = True, self._widened(plan.solution)
            if usage.implied or usage.uses != self._usage.uses:
                context = self._context
                self._reviews = imports.Reviewer(context, usage), names.Reviewer(context, usage)
        if not self._reviews:
            return Assessment(())
        first, second = (review(plan) for review in self._reviews)
        return Assessment(
            first.flaws + second.flaws,
            chain(first.proposals, second.proposals),
            [*first.findings, *second.findings],
            second.unmet,
            second.doubts,
        )

    def _widened(self, solution: Solution) -> Usage:
        """Return the project's usage with the releases' names, and with only their imports."""
        own, more = self._usage, inherited_usage(self._usage, solution, self._context)
        known = {use.name for use in own.uses if use.is_certain}
        imported = {each.module for each in self._context.imports}
        return own._replace(
            uses=(*own.uses, *(use for use in more.uses if use.name not in known)),
            implied=tuple(
                each
                for each in more.implied
                if each.requirement not in own.declined and each.module not in imported
                if normalise(each.module) not in self._context.spec.provides
            ),
        )


def inherited_usage(usage: Usage, solution: Solution, context: Context) -> Usage:
    """Return unmaintained releases' uses of well-known modules, and what any imports in vain."""
    contents = context.contents(solution)
    entries = [use for use in usage.uses if use.is_certain]
    tops = {use.name.partition(".")[0] for use in entries}
    uses: dict[str, Use] = {}
    implied: dict[str, Import] = {}
    is_provided = cache(lambda module: any(provides(each, module) for each in contents.values()))
    for name, exports, is_unmaintained in _releases(solution, tops, context):
        label = f"{name} {solution.version(name)}"
        own = [use for use in entries if exports.has_module(use.name.partition(".")[0])]
        read = every_want if is_unmaintained else wants_of_submodules
        main = [use.name for use in own if not usage.is_aside(use.name)]
        for dotted, path, modules in read(exports, [use.name for use in own]):
            (module, requirement), where = look_up(dotted), own[0].where
            is_heavy = name_of(requirement) in NEED_MORE_THAN_PIP
            if is_heavy and not (main and any(dotted == want[0] for want in read(exports, main))):
                continue
            if is_unmaintained and requirement:
                uses.setdefault(dotted, Use(dotted, modules, True, f"{path} of {label}", where))
            if not is_provided(module):
                reason = f"{label} imports {module} without saying so"
                implied.setdefault(module, Import(module, where, requirement, reason))
    return Usage(tuple(uses.values()), tuple(implied.values()))


def _releases(
    solution: Solution, tops: set[str], context: Context
) -> Iterator[tuple[str, Exports, bool]]:
    """Yield those that the code imports, each with whether it is unmaintained.

    That means an sdist, or a pure wheel which is a year behind the rest.
    """
    contents, reader = context.contents(solution), context.reader
    stale = later(min(solution.eras.default, str(context.settings.today)), -YEAR)
    for name, position in sorted(solution.graph.pins.items()):
        project = solution.catalogue.project(name)
        offer, python2 = project.offer(position), project.target.minor == "2.7"
        is_old = "" < project.days[position] < stale and not offer.is_compiled
        if offer.files and any(provides(contents[name], top) for top in tops):
            exports = reader.exports(name, offer.files[0], python2=python2)
            yield name, exports, offer.is_sdist or is_old
