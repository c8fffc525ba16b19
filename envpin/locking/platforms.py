"""Several platforms in one lock, with the same versions wherever they can be had."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from envpin.knowledge.native import needs_rosetta
from envpin.locking.guesses import Settled
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options, Resolution
from envpin.model.platforms import DEFAULT_PLATFORM, host_platform, split_platform
from envpin.model.spec import Spec
from envpin.model.target import Target

Settle = Callable[[Target, Mapping[str, str]], Settled]


_APPLE, _INTEL = "macos-arm64", "macos-x86_64"


def choose(options: Options, spec: Spec, earlier: Lock | None) -> tuple[list[str], set[str]]:
    """The platforms to lock, and which of them nobody asked for."""
    if options.platforms or (spec.platforms and spec.not_for is None):
        return list(options.platforms or spec.platforms), set()
    had = [each.target.platform_option for each in earlier.resolutions] if earlier else []
    if had and not spec.platforms:
        return had, set()
    # A profile's lock also gets this machine, and keeps those that it got on other machines.
    asked, host = list(spec.platforms or [DEFAULT_PLATFORM]), host_platform() or DEFAULT_PLATFORM
    lacking = spec.not_for or {}
    hosts = [_INTEL if host == _APPLE and _APPLE in lacking else host]
    names = {split_platform(each)[0] for each in asked}
    more = [p for p in (*had, *hosts) if split_platform(p)[0] not in {*names, *lacking}]
    more = list({split_platform(each)[0]: each for each in reversed(more)}.values())[::-1]
    return [*asked, *more], {split_platform(each)[0] for each in more}


def host_findings(options: Options, spec: Spec) -> list[Finding]:
    """Why a profile's lock lacks this machine's platform, and what to use in its place."""
    host, lacking = host_platform() or "", spec.not_for or {}
    if options.platforms or host not in lacking:
        return []
    message = f"the profile is not for {host}: {lacking[host]}"
    if host == _APPLE and _INTEL not in lacking:
        return [Finding("platform", "note", f"{message} Its Intel builds run under Rosetta.")]
    return [Finding("platform", "warning", message, hint="use the Dockerfile there")]


def share(
    first: Settled,
    targets: Sequence[Target],
    optional: Collection[str],
    settle: Settle,
    *,
    first_stays: bool = False,
) -> tuple[list[Settled], list[Finding]]:
    """Later platforms follow the first; where one cannot, the others try following it."""
    solved, findings = [first], []
    for target in targets:
        shared = _pool(solved[::-1])
        if target.platform in optional:
            found, finding = _if_possible(target, targets, shared, settle)
            solved += found
            findings += finding
        else:
            solved.append(settle(target, shared))
    findings += _without_python([each.solution.catalogue.problem.target for each in solved])
    for leader in range(1, 0 if first_stays else len(solved)):
        if not _differences(solved):
            break
        wanted = _pool([*solved, solved[leader]])
        attempt = [settle(each.solution.catalogue.problem.target, wanted) for each in solved]
        if _differences(attempt) < _differences(solved):
            solved = attempt
    return solved, findings


def _if_possible(
    target: Target, others: Sequence[Target], shared: Mapping[str, str], settle: Settle
) -> tuple[list[Settled], list[Finding]]:
    """Apple silicon falls back on the Intel builds, and any machine on the Dockerfile."""
    attempts = [] if needs_rosetta(target) else [target]
    if target.platform == _APPLE and all(each.platform != _INTEL for each in others):
        attempts.append(Target.parse(target.python, _INTEL, target.gpu))
    errors = []
    for attempt in attempts:
        try:
            settled = settle(attempt, shared)
        except NoSolution as error:
            errors.append(error.message)
            continue
        message = "this stack has no builds for Apple silicon, so the Intel ones run under Rosetta"
        return [settled], [] if attempt is target else [Finding("platform", "note", message)]
    message = "\n".join([f"{target.platform} is not in the lock", *errors[:1]])
    return [], [Finding("platform", "warning", message, hint="use the Dockerfile there")]


def _without_python(targets: Sequence[Target]) -> list[Finding]:
    hint = f"lock for {_INTEL}, which runs under Rosetta, or use the Dockerfile"
    return [
        Finding("platform", "warning", f"there is no Python {each.minor} for {_APPLE}", hint=hint)
        for each in filter(needs_rosetta, targets)
    ]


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
