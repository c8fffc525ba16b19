"""The command `envpin why`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from envpin.cli.arguments import lock_argument, platforms
from envpin.cli.common import python_option, with_settings
from envpin.cli.console import Console
from envpin.commands.locate import find_lock, open_lock
from envpin.environments.host import narrowed
from envpin.lockfile import store
from envpin.model.errors import Refusal, did_you_mean
from envpin.model.lock import Lock, Resolution
from envpin.model.names import normalise
from envpin.model.settings import Settings
from envpin.outputs import why
from envpin.sources.profile import builtin_names

_CHOICES = ("python", "date")


@click.command("why")
@lock_argument
@click.argument("package", default="")
@click.option(
    "--platform",
    shell_complete=platforms,
    help="Default: the first of the lock's that has the package.",
)
@python_option("X.Y", "Likewise.")
@with_settings
def command(
    lock: str,
    package: str,
    platform: str | None,
    python: str | None,
    settings: Settings,
    console: Console,
) -> None:
    """Show who requires a package, and what chose its version.

    For PACKAGE, give `python` or `date` to see what chose those, or nothing for the whole tree.
    """
    if lock and not package and _is_package(lock):
        lock, package = "", lock
    locked, name = open_lock(lock, settings).lock, normalise(package)
    locked = narrowed(locked.for_python(python) if python else locked, platform)
    resolution = next((r for r in locked.resolutions if r.package(name)), locked.resolution())
    locked = locked.for_python(resolution.target.python)
    answer: dict[str, object] = {"python": locked.python, "findings": []}
    if not package:
        lines = why.tree_lines(resolution)
        answer |= {"packages": resolution.versions, "requires": why.children_of(resolution)}
        if console.as_json:
            console.json(answer)
        else:
            console.data("\n".join(lines))
        return
    found = _explained(locked, resolution, name)
    if console.as_json:
        claims = [vars(claim) for claim in why.claims_on(resolution, found.subject)]
        findings = [each.as_json() for each in locked.findings if name in each.packages]
        rules = sorted({each.rule for each in resolution.rules if each.package == name})
        answer |= {key: getattr(found, key) for key in ("packages", "why", "asked", "via")}
        console.json(answer | {"findings": findings, "rules": rules, "claims": claims})
    else:
        console.data("\n  ".join(found.lines))


class _Explanation(NamedTuple):
    subject: str
    lines: list[str]
    packages: dict[str, str]
    why: str
    via: Sequence[str] = ()
    asked: Sequence[str] = ()


def _explained(lock: Lock, resolution: Resolution, name: str) -> _Explanation:
    if found := resolution.package(name):
        heading = f"{name} {found.version}" + (f" ({found.released})" if found.released else "")
        lines = [heading, *why.package_lines(resolution, found)]
        return _Explanation(name, lines, {name: found.version}, found.why, found.via, found.asked)
    subject, native = name.capitalize() if name in _CHOICES else name, resolution.native
    claims = list(why.claim_lines(resolution, subject))
    for conda in (p for p in native.packages if name in (normalise(p.name), p.provides)):
        use = ", only to build" if conda.build_only else ""
        reasons = list(why.conda_reasons(native, conda))
        lines = [
            f"{conda.name} {conda.version} ({conda.build}, from {conda.channel_name}{use})",
            *reasons,
        ]
        packages, via = {conda.name: conda.version}, why.conda_dependants(native, conda)
        return _Explanation(subject, lines + claims, packages, "; ".join(reasons), via)
    if name not in _CHOICES:
        raise _absent(lock, resolution, name)
    heading = f"Python {lock.python}" if name == "python" else f"as of {lock.request.as_of}"
    reason = lock.request.python_reason if name == "python" else lock.request.as_of_reason
    return _Explanation(subject, [f"{heading}: {reason}", *claims], {}, reason)


def _is_package(word: str) -> bool:
    """Tell whether a lone argument names a package of the only lock, not a lock or a profile."""
    if find_lock(word) or len(list(store.LOCKS.glob(f"*/{store.LOCK_NAME}"))) != 1:
        return False
    if word not in builtin_names():
        return True
    only = store.read(store.only_lock() or Path()).lock
    return any(word in resolution.versions for resolution in only.resolutions)


def _absent(lock: Lock, resolution: Resolution, name: str) -> Refusal:
    builds = [p.name for p in resolution.packages if any(tool.name == name for tool in p.build)]
    hint = did_you_mean(name, resolution.versions)
    if name in (lock.request.options.without or ()):
        hint = f"it was left out with --without {name}"
    elif lost := why.claims_on(resolution, name):
        hint = f"{lost[0].allows} was claimed ({lost[0].reason}), but {lost[0].lost}"
    elif builds:
        hint = f"it is used only to build {', '.join(builds)}"
    return Refusal(f"{name} is not in the lock", hint=hint)
