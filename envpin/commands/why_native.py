"""Why the native layer holds a conda package."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.knowledge.native import COMPILERS
from envpin.model.names import name_of, normalise
from envpin.model.native import CHANNEL, CondaPackage, Native


def conda_package(native: Native, name: str) -> CondaPackage | None:
    """By its own name, or that of the distribution that it provides."""
    return next((p for p in native.packages if name in (normalise(p.name), p.provides)), None)


def reasons(native: Native, package: CondaPackage) -> Iterator[str]:
    """Who needs it, in words."""
    is_compiler = package.name.partition("_")[0] in (*COMPILERS, "binutils", "sysroot", "make")
    for need in native.needs:
        is_named = name_of(need.spec) == normalise(package.name)
        if need.kind != "apt" and (is_named or (is_compiler and need.spec in COMPILERS)):
            yield f"{need.spec} is needed {'to build' if need.kind == 'build' else 'for'} {need.by}"
    if package.name == "python":
        yield "it is the lock's Python"
    elif dependants := dependants_of(native, package):
        yield f"required by {', '.join(dependants)}"


def dependants_of(native: Native, package: CondaPackage) -> list[str]:
    return [each.name for each in native.packages if package.name in each.depends]


def heading(package: CondaPackage) -> str:
    use = ", only to build" if package.build_only else ""
    return f"{package.name} {package.version} ({package.build}, from {CHANNEL}{use})"
