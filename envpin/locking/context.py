"""What the solver and the reviews of one lock share."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from envpin.base.threads import Once
from envpin.index.client import Index
from envpin.knowledge.frameworks import NEED_MORE_THAN_PIP
from envpin.locking.channels import Channels
from envpin.locking.job import Earlier
from envpin.model.lock import Options
from envpin.model.names import name_of
from envpin.model.release import Contents, DirectRelease
from envpin.model.rule import Rules
from envpin.model.settings import Settings
from envpin.model.spec import Import, Spec, Usage
from envpin.resolver.solve import Solution

if TYPE_CHECKING:
    from envpin.locking.backends import Backends
    from envpin.locking.own_project import Own
    from envpin.locking.providers import ProviderFinder
    from envpin.releases.reader import ReleaseReader


@dataclass
class Context:
    """The source, the index and the rules. What reads code is loaded only when it is asked for."""

    spec: Spec
    options: Options
    earlier: Earlier
    settings: Settings
    index: Index
    channels: Channels
    directs: dict[str, DirectRelease]
    rules: Rules | None
    backends: Backends | None
    _contents: Once[object, dict[str, Contents]] = field(default_factory=Once)
    _announced: set[str] = field(default_factory=set)

    def announce(self, step: str) -> None:
        """Show a step once, however often the planner comes back to it."""
        if step not in self._announced:
            self._announced.add(step)
            self.settings.progress.step(step)

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        """Return what the code imports, and the modules that it needs without importing them."""
        usage = self.spec.usage or Usage()
        main = {use.name for use in usage.uses if use.is_certain and not usage.is_aside(use.name)}
        # One package that pip alone cannot install must not block all for a side folder's sake.
        return tuple(
            each
            for each in (*self.spec.imports, *usage.implied)
            if name_of(each.requirement) not in NEED_MORE_THAN_PIP
            or any(f"{name}.".startswith(f"{each.module}.") for name in main)
        )

    def may_add(self, name: str) -> bool:
        """Tell whether an import may bring this distribution: nobody has spoken of it."""
        return name not in self._spoken_of

    @cached_property
    def _spoken_of(self) -> set[str]:
        spec = self.spec
        return {"", *spec.without, *spec.provides, *(need.name for need in spec.requirements)}

    @cached_property
    def own(self) -> Own | None:
        """Return the project's own packages, if the source is its folder."""
        if not self.spec.root:
            return None
        from envpin.locking.own_project import Own

        return Own(self.spec.root, self.spec)

    @cached_property
    def reader(self) -> ReleaseReader:
        from envpin.releases.reader import ReleaseReader

        return ReleaseReader(self.index)

    @cached_property
    def finder(self) -> ProviderFinder:
        return self.finder_for(self.spec.usage or Usage())

    def finder_for(self, usage: Usage) -> ProviderFinder:
        from envpin.locking.providers import ProviderFinder

        usage = usage._replace(declined=usage.declined | {n.name for n in self.spec.requirements})
        fixed = self.options.as_of or self.spec.as_of
        day = str(fixed or self.spec.committed or "now")
        return ProviderFinder(usage, day, self.settings.today, self.index, self.reader)

    def contents(self, solution: Solution) -> dict[str, Contents]:
        """Return the files of each package that will be installed."""
        return self._contents.get(solution.search, partial(self._read_contents, solution))

    def _read_contents(self, solution: Solution) -> dict[str, Contents]:
        project, pins = solution.catalogue.project, solution.graph.pins
        files = {n: found[0] for n in sorted(pins) if (found := project(n).offer(pins[n]).files)}
        for name, file in files.items():
            self.index.soon(partial(self.index.contents, name, file))
        contents = {name: self.index.contents(name, file) for name, file in files.items()}
        return contents | {n: self.directs[n].contents for n in pins if n in self.directs}
