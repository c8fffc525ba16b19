"""Gives what a search found in words, as JSON and as rules."""

from __future__ import annotations

import re
from collections.abc import Sequence
from operator import attrgetter

import tomli_w
from packaging.version import Version

from envpin.knowledge.stdlib import lacking_marker
from envpin.model.lock import Package, Resolution
from envpin.search.narrowing import Repair

# The key of a rule that does what a change of each kind does.
_KEYS = {
    "cap": "cap",
    "add": "add",
    "build": "build",
    "native": "conda",
    "native-build": "build-conda",
}


def reason(repair: Repair, *, to_store: bool = False) -> str:
    """Say in one line why a change is needed. One `to_store` quotes none of the test's data."""
    words = attrgetter("summary" if to_store else "error")
    change, name = repair.change, repair.change.name
    if not (repair.failed and (failure := repair.failed.failure)):
        return "the source cannot be locked without this change"
    error = words(failure)
    if not (repair.good and repair.bad):
        what = f"building {failure.sdist}" if failure.sdist else "the test"
        lock = repair.failed.stored.lock
        otherwise = {
            "python": f"on Python {lock.python}",
            "date": f"as of {lock.request.as_of}",
            "drop": "with it",
        }
        return f"{otherwise.get(change.kind, f'without {name}')}, {what} fails with {error}"
    good, bad = _dated(repair.good), _dated(repair.bad)
    # The nearest bad release may have a fault of its own, which the user has never seen.
    if repair.undone and (seen := repair.undone.failure):
        locked = repair.undone.release(change)
        if locked and seen.error.partition(":")[0] != failure.error.partition(":")[0]:
            error += f"; {locked.version} fails with {words(seen)}"
    if not repair.is_exact:
        gap = (
            " (releases between them need a compiler or do not install)"
            if repair.was_bisected
            else ""
        )
        return f"{name} {good} is good, and {bad} is bad{gap}: {error}"
    if Version(repair.good.version) > Version(repair.bad.version):
        return f"{name} {good} is the first good release, and {bad} the last bad: {error}"
    return f"{name} {good} is the last good release, and {bad} the first bad: {error}"


def fault(repair: Repair) -> str:
    """Return the error that the user would meet without the change."""
    trial = repair.undone or repair.failed
    if not (trial and trial.failure):
        return "the source could not be locked"
    return trial.verdict if trial.failure.sdist else trial.failure.error


def as_json(repair: Repair) -> dict[str, object]:
    def release(package: Package | None) -> dict[str, object] | None:
        return {"version": package.version, "released": package.released} if package else None

    return {
        **{
            key: getattr(repair.change, key)
            for key in ("kind", "requirement", "package", "replaces")
        },
        "reason": reason(repair),
        "good": release(repair.good),
        "bad": release(repair.bad),
    }


def as_rules(repairs: Sequence[Repair], resolution: Resolution) -> str:
    """Return the text of a file for `--rule-file`."""
    tables = [
        tomli_w.dumps(_rule(repair, resolution))
        for repair in repairs
        if repair.change.kind in _KEYS
    ]
    return "\n[[rule]]\n".join(["format = 1\n", *tables]) if tables else ""


def _rule(repair: Repair, resolution: Resolution) -> dict[str, object]:
    change, failure = repair.change, repair.failed.failure if repair.failed else None
    users = _users(repair, resolution)
    matches = [package.pin for package in users] or [change.name]
    words = [*(f"{package.name}-{package.version}" for package in users[:1]), change.kind]
    rule: dict[str, object] = {
        "id": re.sub(r"[^a-z0-9.]+", "-", "-".join([*words, change.name]).lower()),
        "reason": reason(repair, to_store=True),
        "source": f"found by envpin repair on Python {resolution.target.minor}",
        "match": matches if matches[1:] else matches[0],
    }
    module = failure.cause.module if failure and failure.cause else ""
    if marker := lacking_marker(module.partition(".")[0]):
        rule["marker"] = marker
    return rule | {_KEYS[change.kind]: change.requirement}


def _users(repair: Repair, resolution: Resolution) -> list[Package]:
    """Return the releases that need the change, as far as the failure shows."""
    change, failure = repair.change, repair.failed.failure if repair.failed else None
    others = {p.name: p for p in resolution.packages if p.name != change.name}
    tracebacks = (
        each.failure.packages for each in (repair.failed, repair.undone) if each and each.failure
    )
    frames = next(filter(None, ([n for n in names if n in others] for names in tracebacks)), [])
    via = repair.good.via if repair.good else ()
    dependants = [name for name in frames if name in via]
    callers = frames[-1:] if change.kind == "cap" else frames[:1]
    for name in (change.package, failure.sdist if failure else "", *dependants, *callers):
        if name in others:
            return [others[name]]
    if repair.good and repair.good.asked and change.kind == "cap":
        return []
    return [p for p in others.values() if p.name in via] or [
        package for package in others.values() if package.asked
    ]


def _dated(package: Package) -> str:
    return f"{package.version} ({package.released})" if package.released else package.version
