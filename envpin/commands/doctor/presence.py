"""Whether a release has a name that is known to be missing from another release."""

from __future__ import annotations

from envpin.distributions.exports import Exports


def has_name(exports: Exports, dotted: str) -> bool:
    return exports.has(dotted) is True
