"""`check`, from its argument to its report. A repeated offline check only compares digests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from envpin.freshness.stamps import Stamps, meaning_of, rests_on_its_files
from envpin.model.finding import Finding, in_order
from envpin.model.settings import Settings


class CheckReport(NamedTuple):
    folder: str
    python: str
    packages: Mapping[str, str]
    findings: Sequence[Finding]

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def check_lock(argument: str, settings: Settings) -> CheckReport:
    stamps = Stamps(settings, "check", meaning_of(argument))
    if settings.offline and (answer := stamps.recall()):
        return CheckReport._make((*answer[:3], [Finding(*fields) for fields in answer[3]]))

    from envpin.commands.locate import open_lock
    from envpin.freshness.findings import index_findings, local_findings
    from envpin.lockfile import store
    from envpin.locking.options import applied

    stored = open_lock(argument, settings)
    findings, spec = local_findings(stored, settings)
    if not settings.offline:
        findings += index_findings(stored, settings)
    lock = stored.lock
    report = CheckReport(
        str(stored.folder), lock.python, lock.resolution().versions, in_order(findings)
    )
    spec = spec and applied(spec, lock.request.options, stored.folder)
    if not report.ok:
        stamps.forget(stored.folder)
    elif spec and rests_on_its_files(spec, settings):
        answer = (*report[:3], [tuple(vars(each).values()) for each in report.findings])
        stamps.remember(stored.folder, [*spec.inputs, *store.paths(stored)], answer)
    return report
