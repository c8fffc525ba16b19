"""Makes a Lock from a Spec. It reads the index, and writes nothing but the cache."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import packaging

from envpin.index.cache import Cache
from envpin.index.client import Index
from envpin.locking.options import applied
from envpin.model.errors import NoSolution
from envpin.model.finding import in_order
from envpin.model.lock import Lock, Request
from envpin.model.memo import verdicts
from envpin.model.settings import Settings
from envpin.model.spec import Spec
from envpin.paths import code_stamp

_MOST_VERDICTS = 5000


class Earlier(NamedTuple):
    """The lock being replaced, whose inferred choices and pins are kept where they still fit."""

    lock: Lock | None = None
    upgrades: frozenset[str] = frozenset()  # names whose pins are let go
    keeps_pins: bool = True


def make_lock(
    spec: Spec,
    request: Request,
    folder: Path,
    earlier: Earlier,
    settings: Settings,
    *,
    refresh: bool = False,
) -> Lock:
    """Its findings still hold `where`, and those that a lock does not store."""
    changed = applied(spec, request.options, folder)
    index = Index(settings, changed.indexes, refresh=refresh)
    try:
        index.expect(_certain_names(changed))
        from envpin.locking.plan import Planner  # while the first answers are on their way

        with _saved_verdicts(index.cache):
            return Planner(changed, request, folder, earlier, index, settings).lock()
    except NoSolution as error:
        if refresh or settings.offline or not index.listings.trusted_cache:
            error.findings = in_order([*error.findings, *spec.findings])
            raise
    finally:
        index.close()
    # What was missing may have been published since the cache was filled.
    settings.progress.step("No solution in the cached listings, so asking the index again")
    return make_lock(spec, request, folder, earlier, settings, refresh=True)


def _certain_names(spec: Spec) -> list[str]:
    """Those that the index will be asked for. An address may turn out to provide any name."""
    if any(need.origin for need in spec.requirements):
        return []
    unconditional = (need.name for need in spec.requirements if ";" not in need.text)
    return [name for name in unconditional if name not in spec.without]


@contextmanager
def _saved_verdicts(cache: Cache) -> Iterator[None]:
    key = f"{packaging.__version__} {code_stamp('model', 'resolve')}"
    saved = cache.load("verdicts", key) or {}
    if len(saved) < _MOST_VERDICTS:  # or else they start afresh
        verdicts.update(saved)
    yield
    if (known := verdicts.copy()) != saved:
        cache.store("verdicts", key, known)
