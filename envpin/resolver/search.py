"""One search: the catalogue under the eras, order and concessions of the moment."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from envpin.model.errors import Refusal
from envpin.model.names import is_nightly
from envpin.model.requirement import Requirement
from envpin.resolver.catalogue import Catalogue, Want, nodes_of, split_node
from envpin.resolver.eras import Eras
from envpin.resolver.lookahead import Lookahead
from envpin.resolver.project import NEWEST, NOW
from envpin.resolver.ranking import ranked
from envpin.resolver.ties import Tie
from envpin.resolver.versions import mentions_prerelease

SEARCH_SECONDS = 600
NOTHING = "<nothing>"  # a node with no releases: requiring it rules a candidate out


class Edge(NamedTuple):
    node: str
    mask: int
    want: Want | None = None  # None ties an extra to its base, or marks a refused release


class Search:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.problem = catalogue, catalogue.problem
        self.lookahead = Lookahead(catalogue)
        self.roots = list(self.problem.roots)
        self.eras = Eras()
        self.following: dict[str, Tie] = {}  # kept, since following removes its own cause
        self.order: dict[str, int] = {}
        self.capped: set[str] = set()  # packages known to be in the lock, so caps bind them
        self.allowed_nightlies = {root.name for root in self.roots}
        self.set_aside: set[tuple[str, str]] = set()  # (rule, the package it would limit)
        self.opened: dict[str, int] = {}
        self._edges: dict[tuple[str, int], list[Edge]] = {}
        self._read: set[tuple[str, int]] = set()
        self._deadline = time.monotonic() + SEARCH_SECONDS

    def restart(self) -> None:
        """Forget the edges, after a change of the eras or a concession."""
        self._edges.clear()

    def root_edges(self) -> list[Edge]:
        return [edge for root in self.roots for edge in self._edges_of(Want(root))]

    def priority(self, node: str) -> tuple[int, str]:
        """Rank a node for the solver.

        Dependants come first, so that a dependency gives way to them.
        """
        name = split_node(node)[0]
        return self.order.setdefault(name, len(self.order)), node

    def candidates(
        self, node: str, allowed: int, requirements: Iterable[Requirement] = ()
    ) -> Iterator[int]:
        if node == NOTHING:
            return iter(())
        catalogue, name = self.catalogue, split_node(node)[0]
        era = self.eras.to_choose(name)
        if name in self.problem.newest and era != NOW:
            era = NEWEST
        # Under a date, only the user can make a pre-release outrank a final one.
        voices = [*catalogue.said.get(name, ()), *(requirements if era == NOW else ())]
        pre = self.problem.pre or any(mentions_prerelease(each.specifier) for each in voices)
        allowed &= catalogue.user_mask(name)
        return ranked(catalogue.project(name), allowed, era, pre=pre, kept=catalogue.kept(name))

    def matches(
        self, node: str, incoming: Mapping[str, Iterable[Edge]], excluded: int = 0
    ) -> Iterator[int]:
        """Return the candidates that every edge so far admits.

        An extra heeds its base's edges too.
        """
        if node == NOTHING:
            return iter(())
        name = split_node(node)[0]
        edges = [edge for each in {node, name} for edge in incoming.get(each, ())]
        asked = [edge.want.requirement for edge in edges if edge.want]
        allowed = self.catalogue.opened_by(asked, name) & ~excluded
        for edge in edges:
            allowed &= edge.mask
        return self.candidates(node, allowed, asked)

    def wants(self, node: str, position: int) -> list[Want]:
        """Return what a candidate requires or caps, less the rule effects that were set aside."""
        name = split_node(node)[0]
        wants = self.catalogue.wants(node, position)
        released = self.catalogue.project(name).days[position]
        era = self.eras.handed_down(name, released, self.eras.of.get(name, self.eras.default))
        for want in wants:
            if not want.is_cap:
                if not self.eras.is_flat:
                    self.eras.of.setdefault(want.requirement.name, era)
                self.lookahead.follow(want.requirement, era, self.eras)
        return [want for want in wants if not (want.rule and self.is_set_aside(want))]

    def is_set_aside(self, want: Want) -> bool:
        name = want.requirement.name
        if (want.rule, name) in self.set_aside:
            return True
        if name not in self.catalogue.said:
            return False
        # The user asked for something newer than the rule allows. An older dependant would not
        # mend that: it would only slip out from under the rule.
        project = self.catalogue.project(name)
        users = self.catalogue.user_mask(name)
        users = users & project.ordinary or users
        oldest = users & -users
        has_floor = oldest > project.ordinary & -project.ordinary or users.bit_count() == 1
        return has_floor and oldest > self.catalogue.mask(want.requirement)

    def is_banned(self, parent: str, name: str) -> bool:
        """Tell whether a dependency is a nightly to keep out, as any is under a date."""
        if not is_nightly(name) or is_nightly(parent) or name in self.allowed_nightlies:
            return False
        return self.eras.to_choose(name) != NOW

    def edges(self, node: str, position: int) -> list[Edge]:
        if (node, position) not in self._edges:
            self._edges[node, position] = self._find_edges(node, position)
        return self._edges[node, position]

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise Refusal(
                f"gave up searching for a solution after {SEARCH_SECONDS // 60} minutes",
                hint="narrow the search: pin the main packages with --with, or give --as-of DATE",
            )

    def _find_edges(self, node: str, position: int) -> list[Edge]:
        name, extra = split_node(node)
        if (name, position) not in self._read:
            self._read.add((name, position))
            self.lookahead.tried(name, position, self.eras.to_choose(name))
        if self.catalogue.release(name, position).refusal:
            return [Edge(NOTHING, 1)]
        edges = [Edge(name, 1 << position)] if extra else []
        for want in self.wants(node, position):
            wanted = want.requirement.name
            if want.is_cap and wanted not in self.capped:
                continue
            if self.is_banned(name, wanted):
                return [Edge(NOTHING, 1, want)]
            for edge in self._edges_of(want):
                if edge.node != node:
                    edges.append(edge)
                elif not edge.mask >> position & 1:
                    return [Edge(NOTHING, 1, want)]
        return edges

    def _edges_of(self, want: Want) -> list[Edge]:
        requirement, name = want.requirement, want.requirement.name
        opened = self.catalogue.opened_by([requirement], name)
        self.opened[name] = self.opened.get(name, 0) | opened
        mask = self.catalogue.mask(requirement)
        return [Edge(node, mask, want) for node in nodes_of(requirement)]
