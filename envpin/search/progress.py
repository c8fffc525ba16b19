"""The one measure of progress: whether one trial got further through the test than another."""

from __future__ import annotations

from collections.abc import Sequence

from envpin.failures.tracebacks import Frame
from envpin.model.change import without
from envpin.search.trial import Trial

_ADDITIONS = {"add", "build", "native", "native-build", "variable"}


def is_further(tried: Trial, best: Trial) -> bool:
    """Return whether a trial passed, or mended the fault of `best` and met a later one."""
    before, after = best.failure, tried.failure
    if not (before and after):
        return tried.passed
    if tried.part != best.part:
        return tried.part > best.part
    kinds = {change.kind for change in without(tried.changes, *best.changes)}
    if after.signature == before.signature or (before.sdist and "drop" in kinds):
        return False  # only a pass shows that the test can do without a package
    if step := _steps(tried, best):
        return step > 0
    # At the same place: adding something seldom does harm, and the user's own faults come last.
    blamed = {*before.named, *before.packages}, {*after.named, *after.packages}
    is_anothers_fault = all(blamed) and blamed[0].isdisjoint(blamed[1])
    is_users = after.is_beyond_packages and not after.timed_out
    return kinds <= _ADDITIONS or is_users or is_anothers_fault


def _steps(tried: Trial, best: Trial) -> int:
    """Return more than 0 if `tried` failed later, less if sooner, and 0 if nothing tells."""
    before, after = best.failure, tried.failure
    assert before and after
    now, then = tried.resolution.versions, best.resolution.versions
    moved = {name for name in now if now[name] != then.get(name)}
    if before.sdist and after.sdist:
        # Another build was waiting to fail, unless this trial brought it in.
        return int(after.sdist != before.sdist and after.sdist not in moved)
    if before.sdist or after.sdist:
        return -1 if after.sdist else 1
    return (
        after.tests_passed - before.tests_passed
        or _lines(before.own_frames, after.own_frames, moved)
        or _lines(before.frames, after.frames, moved)
    )


def _lines(before: Sequence[Frame], after: Sequence[Frame], moved: set[str]) -> int:
    """Compare the lines at which two tracebacks part, if those are in one and the same file."""
    for old, new in zip(before, after, strict=False):
        if (old.module or old.path) != (new.module or new.path) or new.package in moved:
            return 0
        if old.line != new.line:
            return new.line - old.line
    return 0
