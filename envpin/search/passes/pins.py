"""Passes of last resort, which overrule the source's own requirements."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.knowledge.error_shapes import Family
from envpin.model.change import Change, Changes, merged, without
from envpin.releases.providers import provider_of
from envpin.search.fault import Fault
from envpin.search.passes import missing
from envpin.search.passes.rules import unmet_caps
from envpin.search.unblock import with_pins_moved


def making_room(fault: Fault) -> Iterator[Changes]:
    """Yield a missing package together with the moves of the pins that keep it out."""
    lab, changes = fault.lab, fault.trial.changes
    plans = {each: lab.plan(merged(changes, each)) for each in missing.packages(fault)}
    for addition, planned in plans.items():
        if planned:
            yield addition, *unmet_caps(fault, [addition.name], planned.resolution)
        elif not any(plans.values()):
            roomy = with_pins_moved(lab, fault.scope, merged(changes, addition))
            yield without(roomy.changes, *changes) if roomy else ()


def leaving_out(fault: Fault) -> Iterator[Change]:
    """Yield the lock without a package that does not build, which the test may never use."""
    sdist = fault.sdist
    if not (sdist and fault.scope.allows(drop := Change("drop", sdist.name))):
        return
    tried = fault.lab.trial(merged(fault.trial.changes, drop))
    cause = tried and tried.failure and tried.failure.cause
    # A missing module is this package's, and so needed, unless another is known to provide it.
    is_missing = cause and cause.family == Family.MODULE
    if not (cause and is_missing) or provider_of(cause.module) not in ("", sdist.name):
        yield drop


def after_guesses(fault: Fault) -> Iterator[Changes]:
    """Yield earlier guesses again: one may have mended its fault, only to meet a bad pin."""
    for tried in fault.lab.history[:]:
        if set(tried.changes) > set(fault.trial.changes):
            yield without(tried.changes, *fault.trial.changes)
