"""`lock`, from its arguments to its report. An unchanged lock never loads the resolver."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from envpin.commands.lock.report import LockReport, Relocking
from envpin.commands.stamps import Stamps
from envpin.model.finding import Finding
from envpin.model.settings import Settings


def lock_source(
    source: str,
    options: Mapping[str, Any],
    settings: Settings,
    *,
    out: Path | None = None,
    how: Relocking | None = None,
    strict: bool = False,
) -> LockReport:
    """`options` holds fields of `Options`."""
    question = (source, Path(source).exists(), sorted(options.items()), str(out), strict)
    stamps = Stamps(settings, "lock", *question, settings.index_url)
    how = how or Relocking()
    is_repeat = not any(how)
    if is_repeat and (answer := stamps.recall()):
        report = LockReport._make(answer)
        return report._replace(findings=[Finding(*fields) for fields in answer[5]])

    from envpin.commands.lock import pipeline
    from envpin.lockfile import store
    from envpin.model.lock import Options

    made = pipeline.make(source, Options(**options), settings, out, how)
    report, saved = pipeline.save(made, strict=strict)
    spec = made.job.spec
    is_local = spec.indexes.find_links or any(need.origin for need in spec.requirements)
    if is_repeat and spec.exhaustive and not is_local:
        findings: Any = [tuple(vars(finding).values()) for finding in made.findings]
        again = report._replace(findings=findings, changes=(), changed=False)
        stamps.remember(saved.folder, [*spec.inputs, *store.paths(saved)], tuple(again))
    return report
