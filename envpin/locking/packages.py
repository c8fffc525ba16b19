"""A chosen release as a lock's Package."""

from __future__ import annotations

from dataclasses import replace
from datetime import date

from envpin.index.client import Index
from envpin.model.lock import Package
from envpin.model.pythons import python_release
from envpin.model.target import Target
from envpin.resolver.catalogue import Catalogue
from envpin.resolver.problem import Problem
from envpin.resolver.project import Project

# Fixed, so that a new pip changes no lock. 24.0 is the last to accept malformed metadata.
_LENIENT_PIP = "24.0"
_RECENT_PIP = "25.2"


def bare_package(catalogue: Catalogue, name: str, position: int, index: Index) -> Package:
    """Return a release's version and files, with nothing of its place in the graph."""
    metadata = catalogue.release(name, position).metadata
    package = _with_files(catalogue.project(name), position, index)
    compiles = metadata.needs_compiler and package.from_source
    return replace(package, repaired=bool(metadata.repairs), compiles=compiles)


def _with_files(project: Project, position: int, index: Index) -> Package:
    files, day = project.offer(position).files, project.days[position]
    # One index serves a package, so that an installer can be told where to look.
    files = tuple(file for file in files if file.served_by == files[0].served_by)
    return Package(
        project.name,
        project.versions[position],
        tuple(index.identify(project.name, file, sized=file is files[0]) for file in files),
        date.fromisoformat(day) if day else None,
        index=files[0].served_by if files else "",
        yanked=bool(files and files[0].yanked),
    )


def installer(target: Target, index: Index, *, is_lenient: bool) -> Package | None:
    usual = _LENIENT_PIP if is_lenient or target.python_info < (3, 13) else _RECENT_PIP
    project = Project("pip", Problem(target, (), only_binary=frozenset({"pip"})), index)
    position = project.position_of(python_release(target.minor).last_pip or usual)
    if position is None or project.offer(position).refusal:
        return None
    return _with_files(project, position, index)
