"""What was found, in words, as JSON and as rules."""

from __future__ import annotations

import re
from collections.abc import Sequence

import tomli_w
from packaging.version import Version

from envpin.commands.search.narrow import Mend
from envpin.knowledge.stdlib import lacking_marker
from envpin.model.lock import Package, Resolution


def reason(mend: Mend) -> str:
    """One line, which the lock stores."""
    change, failure = mend.change, mend.failed.failure
    error = failure.error if failure else "an error"
    what = f"building {failure.sdist}" if failure and failure.sdist else "the test"
    if mend.bad is None:
        return f"without {change.name}, {what} fails with {error}"
    good, bad = _dated(mend.good), _dated(mend.bad)
    # The nearest bad release may have a fault of its own, which the user has never seen.
    seen, locked = mend.undone.failure, change.subject(mend.undone.resolution)
    if seen and locked and seen.error.partition(":")[0] != error.partition(":")[0]:
        error += f"; {locked.version} fails with {seen.error}"
    if not mend.is_exact:
        gap = "releases between them need a compiler or do not install"
        return f"{change.name} {good} is good, and {bad} is bad ({gap}): {error}"
    if _is_upgrade(mend):
        return f"{change.name} {good} is the first good release, and {bad} the last bad: {error}"
    return f"{change.name} {good} is the last good release, and {bad} the first bad: {error}"


def as_json(mend: Mend) -> dict[str, object]:
    def release(package: Package | None) -> dict[str, object] | None:
        return {"version": package.version, "released": package.released} if package else None

    return {
        **vars(mend.change.remedy(reason(mend))),
        "good": release(mend.good),
        "bad": release(mend.bad),
    }


def as_rules(mends: Sequence[Mend], resolution: Resolution) -> str:
    """The text of a file for `--rule-file`."""
    tables = [tomli_w.dumps(_rule(mend, resolution)) for mend in mends]
    return "\n[[rule]]\n".join(["format = 1\n", *tables]) if tables else ""


def _rule(mend: Mend, resolution: Resolution) -> dict[str, object]:
    change, failure = mend.change, mend.failed.failure
    users = _users(mend, resolution)
    matches = [package.pin for package in users] or [change.name]
    words = [*(f"{package.name}-{package.version}" for package in users[:1]), change.kind]
    rule: dict[str, object] = {
        "id": re.sub(r"[^a-z0-9.]+", "-", "-".join([*words, change.name]).lower()),
        "reason": reason(mend),
        "source": f"found by envpin repair on Python {resolution.target.minor}",
        "match": matches if matches[1:] else matches[0],
    }
    if failure and (marker := lacking_marker(failure.module.partition(".")[0])):
        rule["marker"] = marker
    return rule | {change.kind: change.requirement}


def _users(mend: Mend, resolution: Resolution) -> list[Package]:
    """The releases that need the change, as far as the failure shows."""
    change, failure = mend.change, mend.failed.failure
    others = {p.name: p for p in resolution.packages if p.name != change.name}
    tracebacks = (each.frames for each in (failure, mend.undone.failure) if each)
    frames = next(filter(None, ([n for n in names if n in others] for names in tracebacks)), [])
    dependants = [name for name in frames if name in mend.good.via]
    callers = frames[:1] if change.kind == "add" else frames[-1:]
    for name in (change.package, failure.sdist if failure else "", *dependants, *callers):
        if name in others:
            return [others[name]]
    if mend.good.asked and change.kind == "cap":
        return []
    return [p for p in others.values() if p.name in mend.good.via] or [
        package for package in others.values() if package.asked
    ]


def _dated(package: Package) -> str:
    return f"{package.version} ({package.released})" if package.released else package.version


def _is_upgrade(mend: Mend) -> bool:
    return mend.bad is not None and Version(mend.good.version) > Version(mend.bad.version)
