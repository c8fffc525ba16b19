"""`lock`, from its arguments to its report. An unchanged lock never loads the resolver."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from envpin.freshness.stamps import Stamps, meaning_of, rests_on_its_files
from envpin.locking.report import LockReport, Relocking
from envpin.model.finding import Finding
from envpin.model.settings import Settings

_NAME_PLACES = ("extra_index_urls", "find_links", "add")


def lock_source(
    source: str,
    options: Mapping[str, Any],
    settings: Settings,
    *,
    out: Path | None = None,
    how: Relocking | None = None,
    strict: bool = False,
) -> LockReport:
    """Lock a source and report on it. `options` holds fields of `Options`."""
    question = (meaning_of(source), sorted(options.items()), str(out), strict)
    stamps = Stamps(settings, "lock", *question)
    how = how or Relocking()
    is_repeat = not any(how)
    if is_repeat and (answer := stamps.recall()):
        report = LockReport._make(answer)
        return report._replace(findings=[Finding(*fields) for fields in answer[5]])

    from envpin.freshness.warning import note_as_current
    from envpin.lockfile import store
    from envpin.locking import pipeline
    from envpin.model.lock import Options

    named = [each for key in _NAME_PLACES for each in options.get(key) or ()]
    settings = replace(settings, named=(*settings.named, *named, options.get("dates_from") or ""))
    start = time.time()
    made = pipeline.make(source, Options(**options), settings, out, how)
    report, saved = pipeline.save(made, strict=strict)
    note_as_current(saved.folder, spec := made.job.spec, start, settings)
    # What conda-forge did not give may only have been out of reach.
    is_whole = not any(each.native.unmet for each in saved.lock.resolutions)
    if is_repeat and is_whole and rests_on_its_files(spec, settings):
        findings: Any = [tuple(vars(finding).values()) for finding in made.findings]
        again = report._replace(findings=findings, changes=(), changed=False)
        stamps.remember(saved.folder, [*spec.inputs, *store.paths(saved)], tuple(again))
    return report
