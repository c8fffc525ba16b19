"""`envpin why`"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from envpin.cli.arguments import lock_argument, platforms
from envpin.cli.common import python_option, with_settings
from envpin.cli.console import Console
from envpin.commands import why_native
from envpin.commands.locate import find_lock, open_lock
from envpin.commands.tree import children_of, tree_lines
from envpin.environments.host import narrowed
from envpin.lockfile import store
from envpin.model.errors import Refusal, did_you_mean
from envpin.model.lock import Lock, Package, Resolution
from envpin.model.names import name_of, normalise
from envpin.model.native import CondaPackage, Native
from envpin.model.settings import Settings
from envpin.sources.profile import builtin_names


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
    """Who requires a package, and what chose its version. With no package, the whole tree."""
    if lock and not package and _is_package(lock):
        lock, package = "", lock
    locked, name = open_lock(lock, settings).lock, normalise(package)
    locked = narrowed(locked.for_python(python) if python else locked, platform)
    resolution = next((r for r in locked.resolutions if r.package(name)), locked.resolution())
    locked = locked.for_python(resolution.target.python)
    if not package:
        _show_tree(resolution, console)
        return
    found = resolution.package(name)
    if not found and (conda := why_native.conda_package(resolution.native, name)):
        _show_conda(locked, resolution.native, conda, console)
        return
    if not found:
        raise _absent(locked, resolution, name)
    if console.as_json:
        console.json(
            {
                "python": locked.python,
                "packages": {name: found.version},
                "findings": [f.as_json() for f in locked.findings if name in f.packages],
                "why": found.why,
                "asked": found.asked,
                "via": found.via,
                "rules": sorted({each.rule for each in resolution.rules if each.package == name}),
            }
        )
    else:
        console.data("\n".join(_lines(resolution, found)))


def _is_package(word: str) -> bool:
    """Whether a lone argument names a package of the only lock, and not a lock or a profile."""
    if find_lock(word) or len(list(store.LOCKS.glob(f"*/{store.LOCK_NAME}"))) != 1:
        return False
    if word not in builtin_names():
        return True
    only = store.read(store.only_lock() or Path()).lock
    return any(word in resolution.versions for resolution in only.resolutions)


def _show_tree(resolution: Resolution, console: Console) -> None:
    if console.as_json:
        answer = {"python": resolution.target.python, "packages": resolution.versions}
        console.json({**answer, "findings": [], "requires": children_of(resolution)})
    else:
        console.data("\n".join(tree_lines(resolution)))


def _show_conda(lock: Lock, native: Native, package: CondaPackage, console: Console) -> None:
    reasons = list(why_native.reasons(native, package))
    if not console.as_json:
        console.data("\n  ".join([why_native.heading(package), *reasons]))
        return
    answer = {"python": lock.python, "packages": {package.name: package.version}, "findings": []}
    via = why_native.dependants_of(native, package)
    console.json({**answer, "why": "; ".join(reasons), "asked": [], "via": via, "rules": []})


def _lines(resolution: Resolution, package: Package) -> Iterator[str]:
    yield f"{package.name} {package.version}" + (
        f" ({package.released})" if package.released else ""
    )
    yield f"  version: {package.why}"
    if package.asked:
        yield f"  you asked for {', '.join(package.asked)}"
    for parent in filter(None, map(resolution.package, package.via)):
        wanted = [text for text in parent.requires if name_of(text) == package.name]
        route = " <- ".join([*_route(resolution, parent), "you"])
        yield f"  {parent.name} {parent.version} requires {', '.join(wanted) or 'it'} ({route})"
    for rule in resolution.rules:
        if package.name in (rule.package, *map(name_of, rule.values("cap", "add"))):
            effects = ", ".join(map(str, rule.effects))
            yield f"  rule {rule.rule} on {rule.package}: {effects}. {rule.reason}"
    if needs := [n.spec for n in resolution.native.needs if n.by == package.name]:
        yield f"  needs {', '.join(dict.fromkeys(needs))}, which wheels do not bring"
    if package.build:
        yield f"  built with {', '.join(each.pin for each in package.build)}"


def _route(resolution: Resolution, package: Package) -> list[str]:
    """The shortest chain of dependants up to something that the user asked for."""
    routes, seen = [[package]], {package.name}
    for route in routes:
        if route[-1].asked or not route[-1].via:
            return [each.name for each in route]
        parents = [name for name in route[-1].via if name not in seen]
        seen.update(parents)
        routes += [[*route, parent] for parent in filter(None, map(resolution.package, parents))]
    return [package.name]


def _absent(lock: Lock, resolution: Resolution, name: str) -> Refusal:
    builds = [p.name for p in resolution.packages if any(tool.name == name for tool in p.build)]
    hint = did_you_mean(name, resolution.versions)
    if name in (lock.request.options.without or ()):
        hint = f"it was left out with --without {name}"
    elif builds:
        hint = f"it is used only to build {', '.join(builds)}"
    return Refusal(f"{name} is not in the lock", hint=hint)
