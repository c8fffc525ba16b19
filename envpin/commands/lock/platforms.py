"""Several platforms in one lock, with the same versions wherever they can be had."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from envpin.commands.lock.guesses import Settled
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options, Resolution
from envpin.model.platforms import DEFAULT_PLATFORM, host_platform
from envpin.model.spec import Spec
from envpin.model.target import Target

Settle = Callable[[Target, Mapping[str, str]], Settled]


def choose(options: Options, spec: Spec, earlier: Lock | None) -> tuple[list[str], set[str]]:
    """The platforms to lock, and which of them nobody asked for."""
    if asked := options.platforms or spec.platforms:
        return list(asked), set()
    if earlier:
        return [each.target.platform_option for each in earlier.resolutions], set()
    host = {host_platform() or DEFAULT_PLATFORM} - {DEFAULT_PLATFORM}
    return [DEFAULT_PLATFORM, *host], host


def share(
    first: Settled, targets: Sequence[Target], optional: Collection[str], settle: Settle
) -> tuple[list[Settled], list[Finding]]:
    """Later platforms follow the first; where one cannot, the others try following it."""
    solved, findings = [first], []
    for target in targets:
        try:
            solved.append(settle(target, _pool(solved[::-1])))
        except NoSolution as error:
            if target.platform not in optional:
                raise
            message = f"this machine's platform is not in the lock: {error.message}"
            findings.append(Finding("platform", "warning", message, hint=error.hint))
    for leader in range(1, len(solved)):
        if not _differences(solved):
            break
        wanted = _pool([*solved, solved[leader]])
        attempt = [settle(each.solution.catalogue.problem.target, wanted) for each in solved]
        if _differences(attempt) < _differences(solved):
            solved = attempt
    return solved, findings


def _versions(settled: Settled) -> dict[str, str]:
    return {name: settled.solution.version(name) for name in settled.solution.graph.pins}


def _pool(solved: Sequence[Settled]) -> dict[str, str]:
    """The last one wins."""
    return {name: version for each in solved for name, version in _versions(each).items()}


def _differences(solved: Sequence[Settled]) -> int:
    return len({pin for each in solved for pin in _versions(each).items()}) - len(_pool(solved))


def pooled(resolutions: Sequence[Resolution], found: Sequence[list[Finding]]) -> list[Finding]:
    """Each finding once, naming its platforms unless it holds on all."""
    where: dict[Finding, list[str]] = {}
    for resolution, findings in zip(resolutions, found, strict=True):
        for finding in dict.fromkeys(findings):
            where.setdefault(finding, []).append(resolution.target.platform)
    return [
        finding
        if len(names) == len(resolutions)
        else replace(finding, message=f"on {', '.join(names)}: {finding.message}")
        for finding, names in where.items()
    ]
