"""The project as a part of its own lock: its packages, and what building them takes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.layout import Layout, read_layout
from envpin.distributions.modules import importable_modules, module_of
from envpin.distributions.own_build import BuildNeed, build_need
from envpin.distributions.project import SourceProject
from envpin.distributions.tree import metadata_of
from envpin.knowledge.build_clues import needs_named_in
from envpin.knowledge.build_tools import (
    BACKEND_PROGRAMS,
    BACKEND_TOOLS,
    BINARY_INTERFACES,
    BUILD_MODULES,
    CHOOSERS,
    FOR_CYTHON_FIRST,
    PROVIDED_BY_TOOLS,
)
from envpin.knowledge.import_map import look_up
from envpin.knowledge.native import COMPILER, FORTRAN
from envpin.locking.builds import tool_requirements
from envpin.model.claim import Claim, Claims, Kind
from envpin.model.lock import NAMELESS, OwnPackage, OwnProject
from envpin.model.names import name_of
from envpin.model.native import NativeNeed
from envpin.model.release import Contents, Metadata
from envpin.model.requirement import parse
from envpin.model.spec import Member, Spec
from envpin.sources.commands import invocations


class _Package(NamedTuple):
    folder: str
    project: SourceProject
    metadata: Metadata  # with all that its build is known to need
    layout: Layout
    need: BuildNeed
    declared: tuple[str, ...]  # the build requirements that its files state

    @property
    def name(self) -> str:
        return self.metadata.name or NAMELESS

    @property
    def locked(self) -> OwnPackage:
        need, declared = self.need, self.declared if self.need.build else ()
        return OwnPackage(self.folder, self.metadata.name, need.build, need.compiles, declared)


class Own:
    """The packages of a project's folder."""

    def __init__(self, root: Path, spec: Spec) -> None:
        """`spec` has the options applied."""
        unbuilt = {*spec.without, *(need.name for need in spec.requirements)}  # or locked as a copy
        self._packages: list[_Package] = []
        for member in (Member("", ".", True), *spec.members):
            package = _read(root, member.folder)
            if package.name in unbuilt:
                package = package._replace(need=BuildNeed())
            elif package.need.build == "required" and not member.is_required:
                package = package._replace(need=package.need._replace(build="optional"))
            self._packages.append(package)
        known = {package.folder: package for package in self._packages}
        folders = _setup_folders(spec.commands, self._packages[0].project)
        self._scripted = [
            _read(root, each) if each not in known else known[each] for each in folders
        ]

    def project(self, stored_as: str) -> OwnProject | None:
        """Return what the lock records, or None if there is nothing to import."""
        if not any(p.need.build or any(map(module_of, p.project.paths)) for p in self._packages):
            return None
        roots, modules = [], []
        for each in self._packages:
            roots += [posixpath.normpath(f"{each.folder}/{root}") for root in each.layout.roots]
            files = dict.fromkeys(each.layout.modules, 0)
            # A lone module may be a script, which importing would start.
            modules += [m for m in importable_modules(Contents(files)) if f"{m}.py" not in files]
        packages = (each.locked for each in self._packages)
        return OwnProject(stored_as, tuple(roots), tuple(modules), tuple(packages))

    def changed_since(self, project: OwnProject) -> list[str]:
        """Return the packages that are new, or need a build that the lock does not provide for."""
        was = {each.folder: each for each in project.packages}

        def is_served(now: OwnPackage) -> bool:
            if not (then := was.get(now.folder)):
                return False
            has_tools = then.build and then.build_requires == now.build_requires
            return not now.build or (bool(has_tools) and then.compiles >= now.compiles)

        return [each.name for each in self._packages if was and not is_served(each.locked)]

    @property
    def to_build(self) -> Mapping[str, Metadata]:
        return {each.name: each.metadata for each in self._packages if each.need.build}

    @property
    def declared(self) -> list[Metadata]:
        """Return the packages that a backend could install, as an image must without envpin."""
        files = {"setup.py", "pyproject.toml"}
        return [
            p.metadata for p in self._packages if p.metadata.name and files & {*p.project.paths}
        ]

    def native_needs(self) -> Iterator[NativeNeed]:
        """Yield the compilers and libraries of the builds, and those that a command will run."""
        for package in self._packages:
            yield from _native_needs(package)
        for package in self._scripted:
            yield from (replace(need, kind="run") for need in _native_needs(package))

    def claims(self) -> Claims:
        """Return the build tools that the environment must have, since a command runs setup.py."""
        texts = [text for each in self._scripted for text in tool_requirements(each.metadata)]
        texts += [FOR_CYTHON_FIRST for each in self._scripted if _has_cython_first(each.project)]
        reason = "a command runs setup.py"
        wanted = [parse(text) for text in dict.fromkeys(texts)]
        found: list[tuple[Kind, str]] = []
        for each in (each for each in wanted if not each.url):
            name = CHOOSERS.get(each.name, each.name)
            found.append(("requirement", each._replace(name=name).respecified("")))
            # The build's NumPy must not move the one that the program runs with.
            if each.specifier and name not in BINARY_INTERFACES:
                found.append(("limit", each.respecified(each.specifier)))
        claims = (Claim.of_package(kind, text, "prose", reason) for kind, text in found)
        return tuple(replace(claim, purpose="build") for claim in claims)


def _has_cython_first(project: SourceProject) -> bool:
    """Tell whether setup.py imports Cython before setuptools, and lets it make the extensions."""
    script = read_text(project.tree, "setup.py") or ""
    order = re.findall(r"(?m)^\s*(?:from|import) (Cython|setuptools)\b", script)
    is_by_name = re.search(r"""cythonize\(\s*\[?\s*["']""", script)
    return bool(is_by_name) and order[:1] == ["Cython"] and "setuptools" in order


def _read(root: Path, folder: str) -> _Package:
    project = SourceProject(FolderTree(root / folder))
    metadata, layout = metadata_of(project), read_layout(project)
    need = build_need(project, root / folder, metadata, layout)
    declared = set(map(name_of, metadata.build_requires))
    imported = set(metadata.setup_needs)
    if not metadata.declares_backend:
        # A checkout lacks what an sdist ships ready, so what setup.py may import, it will.
        imported |= (BUILD_MODULES.keys() & metadata.setup_imports) - {"imp"}
        imported |= {"Cython"} if need.has_cython else set()
    imported -= PROVIDED_BY_TOOLS
    tools = [BUILD_MODULES.get(module) or look_up(module)[1] for module in sorted(imported)]
    names = declared | set(map(name_of, tools))
    tools += [tool for name in sorted(names) for tool in BACKEND_TOOLS.get(name, ())]
    more = tuple(tool for tool in tools if tool and name_of(tool) not in declared)
    completed = replace(metadata, build_requires=(*metadata.build_requires, *more))
    return _Package(folder, project, completed, layout, need, metadata.build_requires)


def _native_needs(package: _Package) -> Iterator[NativeNeed]:
    if not package.need.compiles:
        return
    name, tree = package.name, package.project.tree
    yield NativeNeed(FORTRAN if package.need.has_fortran else COMPILER, name, "build")
    tools = set(map(name_of, package.metadata.build_requires))
    for tool in sorted(tools & BACKEND_PROGRAMS.keys()):
        yield NativeNeed(BACKEND_PROGRAMS[tool], name, "build")
    scripts = (read_text(tree, path) or "" for path in ("setup.py", "build.py", "meson.build"))
    yield from (need for need in needs_named_in("\n".join(scripts), name) if need.spec not in tools)


def _setup_folders(commands: Sequence[Sequence[str]], root: SourceProject) -> list[str]:
    """Return the folders whose setup.py the commands run. One may have changed folder first."""
    started = (each for command in commands for each in invocations(command))
    scripts = {
        posixpath.normpath(f"{each.folder}/{w}") for each in started for w in each.arguments[:1]
    }
    found = set()
    for word in (word for word in scripts if posixpath.basename(word) == "setup.py"):
        paths = [word] if word in root.paths else [p for p in root.paths if p.endswith(f"/{word}")]
        found |= {posixpath.dirname(path) or "." for path in paths if path.count("/") < 3}
    return sorted(found)
