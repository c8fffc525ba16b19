"""A lock's packages as a tree, each below what requires it."""

from __future__ import annotations

from collections.abc import Iterator

from envpin.model.lock import Resolution


def children_of(resolution: Resolution) -> dict[str, list[str]]:
    return {
        name: [package.name for package in resolution.packages if name in package.via]
        for name in resolution.versions
    }


def tree_lines(resolution: Resolution) -> Iterator[str]:
    """A package's dependencies are listed once; `(*)` marks where they are left out."""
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
