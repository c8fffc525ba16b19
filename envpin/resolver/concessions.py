"""What envpin prefers but gives up when there is no other solution."""

from __future__ import annotations

from collections.abc import Mapping

from envpin.resolver.catalogue import split_node
from envpin.resolver.pubgrub import Proof
from envpin.resolver.search import Search


def concede(search: Search, proof: Proof, opened_before: Mapping[str, int]) -> bool:
    """Give up the least thing that the proof rests on. False if there is none."""
    catalogue = search.catalogue
    wants = [(split_node(node)[0], edge.want) for node, _, edge in proof.dependencies if edge.want]

    # A requirement met late in the search may have opened a pre-release or a yanked release.
    for node, mask in proof.exhausted.items():
        name = split_node(node)[0]
        was_open = opened_before.get(name, catalogue.project(name).ordinary)
        if mask & search.opened.get(name, 0) & ~was_open:
            return True

    banned = {w.requirement.name for by, w in wants if search.is_banned(by, w.requirement.name)}
    if banned:
        search.allowed_nightlies |= banned
        return True

    effects = {(want.rule, want.requirement.name) for _, want in wants if want.rule}
    # One at a time, and first those that the user's own words contradict.
    if effect := min(effects, key=lambda each: (each[1] not in catalogue.said, each), default=None):
        search.set_aside.add(effect)
        return True
    return False
