"""Environment markers, judged for a target and never for this machine."""

from __future__ import annotations

from functools import cache

from envpin.model.target import Target


@cache
def holds(marker: str, target: Target, extra: str = "") -> bool:
    from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName

    environment = {**target.marker_environment(), "extra": extra}
    # Real markers use `===` on words that are no versions.
    for text in (marker, marker.replace("===", "==")):
        try:
            return Marker(text).evaluate(environment)
        except (UndefinedComparison, UndefinedEnvironmentName, ValueError):
            continue
    return False
