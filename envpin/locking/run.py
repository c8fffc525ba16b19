"""`lock`, from its arguments to its report. An unchanged lock never loads the resolver."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from envpin.locking.report import LockReport
from envpin.locking.stamps import Stamps
from envpin.model.finding import Finding
from envpin.model.settings import Settings


def lock_source(
    source: str,
    options: Mapping[str, Any],
    settings: Settings,
    *,
    out: Path | None = None,
    upgrade: bool = False,
    upgrade_packages: Collection[str] = (),
    reset: bool = False,
    refresh: bool = False,
    strict: bool = False,
) -> LockReport:
    """`options` holds fields of `Options`."""
    question = (source, Path(source).exists(), sorted(options.items()), str(out), strict)
    stamps = Stamps(settings, "lock", *question, settings.index_url)
    is_repeat = not (upgrade or upgrade_packages or reset or refresh)
    if is_repeat and (answer := stamps.recall()):
        report = LockReport._make(answer)
        return report._replace(findings=[Finding(*fields) for fields in answer[5]])

    from envpin.lockfile import store
    from envpin.locking import job
    from envpin.model.lock import Options

    made = job.draft(
        source,
        Options(**options),
        settings,
        out=out,
        upgrade=upgrade,
        upgrade_packages=upgrade_packages,
        reset=reset,
        refresh=refresh,
    )
    report, saved = job.save(made, strict=strict)
    if is_repeat and made.is_exhaustive:
        findings: Any = [tuple(vars(finding).values()) for finding in made.findings]
        again = report._replace(findings=findings, changes=(), changed=False)
        stamps.remember(saved.folder, [*made.sources, *store.paths(saved)], tuple(again))
    return report
