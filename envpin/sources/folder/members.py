"""Finds the packages in a project's subfolders that belong to it, and adds their requirements."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from envpin.distributions.contents import installed_modules, ships_nothing
from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.layout import PACKAGING
from envpin.distributions.project import SourceProject
from envpin.model.requirement import admits, parse
from envpin.model.spec import Member, Need
from envpin.sources.draft import Draft

_IMPORTED = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+(\w+)")


def packages_in(drafts: Mapping[str, Draft]) -> dict[str, str]:
    """Return the file that declares each folder's package. One with requirements comes first."""
    found: dict[str, str] = {}
    for path, draft in sorted(drafts.items(), key=lambda each: not each[1].requirements):
        if draft.project and posixpath.basename(path) in PACKAGING:
            found.setdefault(posixpath.dirname(path), path)
    return found


def add_members(tree: FolderTree, drafts: Mapping[str, Draft], chosen: str, draft: Draft) -> None:
    """Make `draft`, which was read from the file `chosen`, the declaration of its members too.

    A package is a member if a requirement names it, or the code imports it. All are members where
    the root is no more than their home. Only one that is named can block a lock or an install.
    """
    files, home = packages_in(drafts), posixpath.dirname(chosen)
    root = files.pop("", "")
    copied = {need.origin.location for need in draft.requirements if need.origin}
    projects = {folder: SourceProject(FolderTree(tree.root / folder)) for folder in files}
    names = {
        drafts[files[folder]].project: folder
        for folder in sorted(files, key=len, reverse=True)
        if str((tree.root / folder).resolve()) not in copied
        and not (root and drafts[files[folder]].project == drafts[root].project)
        and _is_admitted(drafts[files[folder]].project, projects[folder], draft.requirements)
    }
    if not names:
        return

    def declaration(name: str) -> Draft:
        own, listed = drafts[files[names[name]]], drafts.get(f"{names[name]}/requirements.txt")
        return listed if listed and not own.requirements else own

    def with_required(found: Iterable[str]) -> set[str]:
        found = names.keys() & set(found)
        needs = (need for name in found for need in declaration(name).requirements)
        more = names.keys() & {need.name for need in needs} - found
        return with_required(found | more) if more else found

    is_home = ships_nothing(SourceProject(tree)) if root else home in files or not chosen
    named = {need.name for need in draft.requirements}
    firm = with_required(named | {name for name, folder in names.items() if folder == home})
    unasked = {name: folder for name, folder in names.items() if name not in firm}
    outer = (name for name, folder in names.items() if not _is_nested(folder, files, tree))
    members = firm | with_required(outer if is_home else _imported(tree, unasked, projects))
    for name in sorted(members):
        other = declaration(name)
        if other is not draft:
            for need in other.requirements:
                if not (need.name in named and (names[name] == home or name not in firm)):
                    draft.add(need if name in firm else _optional(need, name))
            draft.files += other.files
    draft.requirements = [need for need in draft.requirements if need.name not in members]
    draft.set(members=tuple(Member(name, names[name], name in firm) for name in sorted(members)))


def _is_nested(folder: str, homes: Collection[str], tree: FolderTree) -> bool:
    """Tell whether it lies within another package, as a template or the data of a test does."""
    parents = (parent.as_posix() for parent in PurePosixPath(folder).parents[:-1])
    return any(parent in homes or f"{parent}/__init__.py" in tree.paths for parent in parents)


def _optional(need: Need, member: str) -> Need:
    return replace(need, optional=True, reason=need.reason or f"{member} requires it")


def _is_admitted(name: str, project: SourceProject, needs: Iterable[Need]) -> bool:
    """Tell whether the tree has a release that the declaration takes, and not just a namesake."""
    asked = [need for need in needs if need.name == name]
    version = project.field("version") if asked else ""
    return not any(
        need.origin or (version and not admits(parse(need.text).specifier, version))
        for need in asked
    )


def _imported(
    tree: FolderTree, folders: Mapping[str, str], projects: Mapping[str, SourceProject]
) -> set[str]:
    """Return the packages that code outside all of them imports, and would not find otherwise."""
    inside = tuple(f"{folder}/" for folder in projects)
    outside = [p for p in tree.paths if folders and p.endswith(".py") and not p.startswith(inside)]
    imported = {top for path in outside for top in _IMPORTED.findall(read_text(tree, path) or "")}
    imported -= {part.removesuffix(".py") for path in outside for part in path.split("/")}
    imported -= {folder for folder in projects if f"{folder}/__init__.py" in tree.paths}
    return {
        name
        for name, folder in folders.items()
        for path in installed_modules(projects[folder])
        if path.partition("/")[0].removesuffix(".py") in imported
    }
