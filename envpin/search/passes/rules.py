"""Passes that follow the lock's rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from envpin.failures.known_errors import diagnose
from envpin.failures.remedies import prescribed
from envpin.model.change import Change, Changes
from envpin.model.lock import Resolution
from envpin.model.requirement import admits, parse
from envpin.search.fault import Fault


def known_errors(fault: Fault) -> Iterator[Changes]:
    """Yield what each rule that knows the error prescribes."""

    def fitted(change: Change) -> Change:
        is_locked = change.kind in ("cap", "add") and fault.trial.release(change)
        return fault.mover(change.name).limited(change.specifier) if is_locked else change

    for diagnosis in diagnose(fault.failure, fault.resolution.versions, fault.lab.rules):
        if not diagnosis.is_warning:
            yield tuple(map(fitted, prescribed(diagnosis, fault.failure.sdist)))


def set_aside(fault: Fault) -> Iterator[Changes]:
    """Yield the caps that rules have for the packages in the failure, and that a pin overrode."""
    yield unmet_caps(fault, {*fault.failure.packages, *fault.failure.named}, fault.resolution)


def unmet_caps(fault: Fault, names: Collection[str], resolution: Resolution) -> Changes:
    rules = (rule for rule in resolution.rules if rule.package in names)
    return tuple(
        fault.mover(cap.name).limited(cap.specifier)
        for cap in (parse(text) for rule in rules for text in rule.values("cap"))
        if (locked := resolution.package(cap.name)) and not admits(cap.specifier, locked.version)
    )
