"""Where in a source tree its modules lie, so that they can be imported in place."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Mapping
from typing import NamedTuple

from envpin.distributions.contents import declared_packages, installed_modules, package_folders
from envpin.distributions.modules import module_of
from envpin.distributions.project import SourceProject, strings

PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")


class Layout(NamedTuple):
    roots: tuple[str, ...]  # the folders that belong on `sys.path`
    moved: Mapping[str, str] = {}  # the folder of each package that those may not lead to
    modules: Mapping[str, str] = {}  # each module's path in a wheel, to its path in the tree
    missing: tuple[str, ...] = ()  # top-level packages that are declared, and are nowhere

    def path_of(self, installed: str, paths: Collection[str]) -> str:
        """Return the path in the tree for a path in a wheel. `paths` are the tree's files."""
        for package in sorted(self.moved, key=len, reverse=True):
            if installed.startswith(prefix := package.replace(".", "/") + "/"):
                return posixpath.normpath(f"{self.moved[package]}/{installed[len(prefix) :]}")
        places = [posixpath.normpath(f"{root}/{installed}") for root in self.roots or (".",)]
        if len(places) > 1 and not any(place in paths for place in places):
            top = installed.partition("/")[0]
            homes = (posixpath.normpath(f"{root}/{top}") + "/" for root in self.roots)
            has_top = [any(path.startswith(home) for path in paths) for home in homes]
            return places[has_top.index(True) if True in has_top else 0]
        return next((place for place in places if place in paths), places[0])

    def with_homes(self, homes: Mapping[str, str]) -> Layout:
        """Add top-level packages and modules, each by its path in the tree."""
        roots, moved = list(self.roots), dict(self.moved)
        for top, home in homes.items():
            if posixpath.basename(home) == top:
                roots.append(posixpath.dirname(home) or ".")
            else:
                moved[top] = home
        missing = tuple(name for name in self.missing if name not in homes)
        return Layout(tuple(dict.fromkeys(roots)), moved, self.modules, missing)


def read_layout(project: SourceProject) -> Layout:
    """Return the layout that the packaging declares, or else that of loose modules."""
    is_packaged = not project.paths.isdisjoint(PACKAGING)
    modules = installed_modules(project) if is_packaged else {}
    moved = {
        package: folder
        for package, folder in package_folders(project).items()
        if package and ("." in package or posixpath.basename(folder) != package)
        if any(name.startswith(package.replace(".", "/") + "/") for name in modules)
    }
    renamed = tuple(package.replace(".", "/") + "/" for package in moved)
    plain = {name: path for name, path in modules.items() if not name.startswith(renamed)}
    roots = {path.removesuffix(name).rstrip("/") or "." for name, path in plain.items()}
    tops = {name.partition("/")[0] for name in modules}
    declared = {package.partition(".")[0] for package in declared_packages(project)}
    missing = {top for top in declared - tops if top.isidentifier()}
    roots = roots or _loose_roots(project.paths)
    # The walk of a tree enters no link.
    missing -= {
        m for m in missing for r in roots if posixpath.normpath(f"{r}/{m}") in project.paths
    }
    moved = _in_namespaces(project, plain) | moved
    return Layout(tuple(sorted(roots)), moved, modules, tuple(sorted(missing)))


def _loose_roots(paths: Collection[str]) -> set[str]:
    in_src = any(path.startswith("src/") and module_of(path) for path in paths)
    return {".", "src"} if in_src and "src/__init__.py" not in paths else {"."}


def _in_namespaces(project: SourceProject, modules: Mapping[str, str]) -> dict[str, str]:
    """Return the packages in a namespace, which an installed sibling could close to `sys.path`."""
    declared = strings(project.setup.keywords.get("namespace_packages"))
    declared += project.config.get("options", {}).get("namespace_packages", "").split()
    packages = {
        module_of(name): posixpath.dirname(path)
        for name, path in modules.items()
        if name.endswith("/__init__.py") and module_of(name) not in declared
    }
    return {
        package: folder
        for package, folder in packages.items()
        if "." in package and not any(package.startswith(f"{other}.") for other in packages)
    }
