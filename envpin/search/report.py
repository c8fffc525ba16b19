"""What was found, in words, as JSON and as rules."""

from __future__ import annotations

import re
from collections.abc import Sequence

import tomli_w
from packaging.version import Version

from envpin.knowledge.stdlib import lacking_marker
from envpin.model.lock import Package, Remedy, Resolution
from envpin.search.narrow import Mend

# The key of a rule that does what a remedy of each kind does.
_KEYS = {
    "cap": "cap",
    "add": "add",
    "build": "build",
    "native": "conda",
    "native-build": "build-conda",
}


def reason(mend: Mend) -> str:
    """One line, which the lock stores."""
    adjustment, name = mend.adjustment, mend.adjustment.name
    if not (mend.failed and (failure := mend.failed.failure)):
        return "the source cannot be locked without this change"
    error = failure.error
    if not (mend.good and mend.bad):
        what = f"building {failure.sdist}" if failure.sdist else "the test"
        lock = mend.failed.stored.lock
        otherwise = {
            "python": f"on Python {lock.python}",
            "date": f"as of {lock.request.as_of}",
            "drop": "with it",
        }
        return f"{otherwise.get(adjustment.kind, f'without {name}')}, {what} fails with {error}"
    good, bad = _dated(mend.good), _dated(mend.bad)
    # The nearest bad release may have a fault of its own, which the user has never seen.
    if mend.undone and (seen := mend.undone.failure):
        locked = adjustment.subject(mend.undone.resolution)
        if locked and seen.error.partition(":")[0] != error.partition(":")[0]:
            error += f"; {locked.version} fails with {seen.error}"
    if not mend.is_exact:
        gap = (
            " (releases between them need a compiler or do not install)"
            if mend.was_bisected
            else ""
        )
        return f"{name} {good} is good, and {bad} is bad{gap}: {error}"
    if Version(mend.good.version) > Version(mend.bad.version):
        return f"{name} {good} is the first good release, and {bad} the last bad: {error}"
    return f"{name} {good} is the last good release, and {bad} the first bad: {error}"


def fault(mend: Mend) -> str:
    """What the user would meet without it."""
    trial = mend.undone or mend.failed
    if not (trial and trial.failure):
        return "the source could not be locked"
    return trial.verdict if trial.failure.sdist else trial.failure.error


def remedies(mends: Sequence[Mend]) -> list[Remedy]:
    return [mend.adjustment.remedy(reason(mend)) for mend in mends]


def as_json(mend: Mend) -> dict[str, object]:
    def release(package: Package | None) -> dict[str, object] | None:
        return {"version": package.version, "released": package.released} if package else None

    return {
        **vars(mend.adjustment.remedy(reason(mend))),
        "good": release(mend.good),
        "bad": release(mend.bad),
    }


def as_rules(mends: Sequence[Mend], resolution: Resolution) -> str:
    """The text of a file for `--rule-file`."""
    tables = [
        tomli_w.dumps(_rule(mend, resolution)) for mend in mends if mend.adjustment.kind in _KEYS
    ]
    return "\n[[rule]]\n".join(["format = 1\n", *tables]) if tables else ""


def _rule(mend: Mend, resolution: Resolution) -> dict[str, object]:
    adjustment, failure = mend.adjustment, mend.failed.failure if mend.failed else None
    users = _users(mend, resolution)
    matches = [package.pin for package in users] or [adjustment.name]
    words = [*(f"{package.name}-{package.version}" for package in users[:1]), adjustment.kind]
    rule: dict[str, object] = {
        "id": re.sub(r"[^a-z0-9.]+", "-", "-".join([*words, adjustment.name]).lower()),
        "reason": reason(mend),
        "source": f"found by envpin repair on Python {resolution.target.minor}",
        "match": matches if matches[1:] else matches[0],
    }
    module = failure.cause.module if failure and failure.cause else ""
    if marker := lacking_marker(module.partition(".")[0]):
        rule["marker"] = marker
    return rule | {_KEYS[adjustment.kind]: adjustment.requirement}


def _users(mend: Mend, resolution: Resolution) -> list[Package]:
    """The releases that need the change, as far as the failure shows."""
    adjustment, failure = mend.adjustment, mend.failed.failure if mend.failed else None
    others = {p.name: p for p in resolution.packages if p.name != adjustment.name}
    tracebacks = (
        each.failure.frames for each in (mend.failed, mend.undone) if each and each.failure
    )
    frames = next(filter(None, ([n for n in names if n in others] for names in tracebacks)), [])
    via = mend.good.via if mend.good else ()
    dependants = [name for name in frames if name in via]
    callers = frames[-1:] if adjustment.kind == "cap" else frames[:1]
    for name in (adjustment.package, failure.sdist if failure else "", *dependants, *callers):
        if name in others:
            return [others[name]]
    if mend.good and mend.good.asked and adjustment.kind == "cap":
        return []
    return [p for p in others.values() if p.name in via] or [
        package for package in others.values() if package.asked
    ]


def _dated(package: Package) -> str:
    return f"{package.version} ({package.released})" if package.released else package.version
