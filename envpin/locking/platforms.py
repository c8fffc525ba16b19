"""Several platforms in one lock, with the same versions wherever they can be had."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from envpin.knowledge.native import needs_rosetta
from envpin.locking.plan import Plan
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options
from envpin.model.platforms import DEFAULT_PLATFORM, host_platform, split_platform
from envpin.model.spec import Spec
from envpin.model.target import Target

PlanFor = Callable[[Target, Mapping[str, str]], Plan]


_APPLE, _INTEL = "macos-arm64", "macos-x86_64"


def choose(options: Options, spec: Spec, earlier: Lock | None) -> tuple[list[str], set[str]]:
    """Return the platforms to lock, and which of them nobody asked for."""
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
    """Say why a profile's lock lacks this machine's platform, and what to use in its place."""
    host, lacking = host_platform() or "", spec.not_for or {}
    if options.platforms or host not in lacking:
        return []
    message = f"the profile is not for {host}: {lacking[host]}"
    if host == _APPLE and _INTEL not in lacking:
        return [Finding("platform", "note", f"{message} Its Intel builds run under Rosetta.")]
    return [Finding("platform", "warning", message, hint="use the Dockerfile there")]


def share(
    first: Plan,
    targets: Sequence[Target],
    optional: Collection[str],
    plan_for: PlanFor,
    *,
    first_stays: bool = False,
) -> tuple[list[Plan], list[Finding]]:
    """Plan each platform with the first one's versions. Where one cannot, the others follow it."""
    solved, findings = [first], []
    for target in targets:
        shared = _pool(solved[::-1])
        if target.platform in optional:
            found, finding = _if_possible(target, targets, shared, plan_for)
            solved += found
            findings += finding
        else:
            solved.append(plan_for(target, shared))
    findings += _without_python([each.target for each in solved])
    for leader in range(1, 0 if first_stays else len(solved)):
        if not _differences(solved):
            break
        wanted = _pool([*solved, solved[leader]])
        attempt = [plan_for(each.target, wanted) for each in solved]
        if _differences(attempt) < _differences(solved):
            solved = attempt
    return solved, findings


def _if_possible(
    target: Target, others: Sequence[Target], shared: Mapping[str, str], plan_for: PlanFor
) -> tuple[list[Plan], list[Finding]]:
    """Plan a platform that nobody asked for. Apple silicon falls back on the Intel builds."""
    attempts = [] if needs_rosetta(target) else [target]
    if target.platform == _APPLE and all(each.platform != _INTEL for each in others):
        attempts.append(Target.parse(target.python, _INTEL, target.gpu))
    errors = []
    for attempt in attempts:
        try:
            plan = plan_for(attempt, shared)
        except NoSolution as error:
            errors.append(error.message)
            continue
        message = "this stack has no builds for Apple silicon, so the Intel ones run under Rosetta"
        return [plan], [] if attempt is target else [Finding("platform", "note", message)]
    message = "\n".join([f"{target.platform} is not in the lock", *errors[:1]])
    return [], [Finding("platform", "warning", message, hint="use the Dockerfile there")]


def _without_python(targets: Sequence[Target]) -> list[Finding]:
    hint = f"lock for {_INTEL}, which runs under Rosetta, or use the Dockerfile"
    return [
        Finding("platform", "warning", f"there is no Python {each.minor} for {_APPLE}", hint=hint)
        for each in filter(needs_rosetta, targets)
    ]


def _versions(plan: Plan) -> dict[str, str]:
    return {name: plan.solution.version(name) for name in plan.solution.graph.pins}


def _pool(solved: Sequence[Plan]) -> dict[str, str]:
    """Return the versions of all these plans. The last plan wins."""
    return {name: version for each in solved for name, version in _versions(each).items()}


def _differences(solved: Sequence[Plan]) -> int:
    return len({pin for each in solved for pin in _versions(each).items()}) - len(_pool(solved))


def pooled(preposition: str, found: Mapping[str, Iterable[Finding]]) -> list[Finding]:
    """Return each finding once, naming its platforms or Pythons unless it holds on all."""
    where: dict[Finding, list[str]] = {}
    for label, findings in found.items():
        for finding in dict.fromkeys(findings):
            where.setdefault(finding, []).append(label)
    return [
        finding
        if len(labels) == len(found)
        else replace(finding, message=f"{preposition} {', '.join(labels)}: {finding.message}")
        for finding, labels in where.items()
    ]
