"""Explains a lock: who requires each package, and which claims decided or lost."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.knowledge.native import COMPILERS
from envpin.model.lock import Package, Resolution, SettledClaim
from envpin.model.names import name_of, normalise
from envpin.model.native import CondaPackage, Native

_WEIGHTS = {
    "guess": "a guess",
    "prose": "prose",
    "code": "the code",
    "declaration": "a declaration",
    "test": "a test's result",
    "user": "you",
}


def claims_on(resolution: Resolution, subject: str) -> list[SettledClaim]:
    return [claim for claim in resolution.claims if claim.subject == subject]


def claim_lines(resolution: Resolution, subject: str) -> Iterator[str]:
    for claim in claims_on(resolution, subject):
        said = f"{claim.allows} ({_WEIGHTS[claim.strength]}: {claim.reason})"
        yield f"lost:  {said}; {claim.lost}" if claim.lost else f"stood: {said}"


def package_lines(resolution: Resolution, package: Package) -> Iterator[str]:
    yield f"version: {package.why}"
    stood = {c.allows for c in claims_on(resolution, package.name) if not c.lost}
    if package.groups:
        yield f"needed only for the group {', '.join(package.groups)}"
    if asked := [text for text in package.asked if text not in stood]:
        yield f"you asked for {', '.join(asked)}"
    yield from claim_lines(resolution, package.name)
    for parent in filter(None, map(resolution.package, package.via)):
        wanted = [text for text in parent.requires if name_of(text) == package.name]
        route = " <- ".join([*_route(resolution, parent), "you"])
        yield f"{parent.name} {parent.version} requires {', '.join(wanted) or 'it'} ({route})"
    for rule in resolution.rules:
        if package.name in (rule.package, *map(name_of, rule.values("cap", "add"))):
            effects = ", ".join(map(str, rule.effects))
            yield f"rule {rule.rule} on {rule.package}: {effects}. {rule.reason}"
    if needs := [n.spec for n in resolution.native.needs if n.by == package.name]:
        yield f"needs {', '.join(dict.fromkeys(needs))}, which wheels do not bring"
    if package.build:
        yield f"built with {', '.join(each.pin for each in package.build)}"


def _route(resolution: Resolution, package: Package) -> list[str]:
    """Return the shortest chain of dependants up to something that the user asked for."""
    routes, seen = [[package]], {package.name}
    for route in routes:
        if route[-1].asked or not route[-1].via:
            return [each.name for each in route]
        parents = [name for name in route[-1].via if name not in seen]
        seen.update(parents)
        routes += [[*route, parent] for parent in filter(None, map(resolution.package, parents))]
    return [package.name]


def conda_reasons(native: Native, package: CondaPackage) -> Iterator[str]:
    """Say who needs a package of the native layer."""
    is_compiler = package.name.partition("_")[0] in (*COMPILERS, "binutils", "sysroot", "make")
    for need in native.needs:
        is_named = name_of(need.spec) == normalise(package.name)
        if need.kind != "apt" and (is_named or (is_compiler and need.spec in COMPILERS)):
            yield f"{need.spec} is needed {'to build' if need.kind == 'build' else 'for'} {need.by}"
    if package.name == "python":
        yield "it is the lock's Python"
    elif dependants := conda_dependants(native, package):
        yield f"required by {', '.join(dependants)}"


def conda_dependants(native: Native, package: CondaPackage) -> list[str]:
    return [each.name for each in native.packages if package.name in each.depends]


def children_of(resolution: Resolution) -> dict[str, list[str]]:
    return {
        name: [package.name for package in resolution.packages if name in package.via]
        for name in resolution.versions
    }


def tree_lines(resolution: Resolution) -> Iterator[str]:
    """Yield each package below what requires it. `(*)` marks dependencies that were listed."""
    children, versions, shown = children_of(resolution), resolution.versions, set()
    below = {child for names in children.values() for child in names}
    asked = {package.name for package in resolution.packages if package.asked}

    def branch(name: str, depth: int) -> Iterator[str]:
        is_repeat = name in shown and children[name]
        yield "  " * depth + f"{name} {versions[name]}" + (" (*)" if is_repeat else "")
        if name not in shown:
            shown.add(name)
            for child in children[name]:
                yield from branch(child, depth + 1)

    for name in sorted(versions, key=lambda name: (name in below, name not in asked)):
        if name in asked or name not in shown:
            yield from branch(name, 0)
