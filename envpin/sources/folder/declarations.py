"""Finds a project's dependency files, and chooses one: merging them makes conflicts."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from envpin.base.paths import shown
from envpin.distributions.contents import installed_modules, ships_nothing
from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.project import SourceProject
from envpin.model.errors import InputError
from envpin.sources.draft import Draft, Selection
from envpin.sources.folder.members import add_members, packages_in
from envpin.sources.kinds import kind_by_name, kind_of
from envpin.sources.reading import read_file

MAX_DEPTH = 3
MAX_READ = 40
_LISTED = 8

# Code and files here are not the project's own concern.
ASIDE = frozenset({"doc", "docs", "documentation", "test", "tests", "testing", "build", "dist"})
SECONDARY = frozenset(
    {"example", "examples", "demo", "demos", "tutorial", "tutorials", "benchmarks", "samples"}
    | {"third_party", "thirdparty", "3rdparty", "third-party", "external", "vendor", "_vendor"}
)
_HOMES = frozenset(
    {"requirements", "src", "code", "docker", "binder", ".binder", "env", "envs", "conda", "setup"}
    | {"environment", "environments", "install", "installation", "python"}
)
_LIST = re.compile(
    r".*(requirement|\breqs?\b|\bdeps\b|dependencies|freeze|spec-file).*\.(txt|in|pip)"
)
_CONDA = re.compile(r".*(env|conda|requirement|deps|dependencies).*\.ya?ml")
_FOR_A_CHORE = re.compile(
    r"(?<![a-z])(dev|devel|develop|development|tests?|testing|docs?|lint|ci|build|optional|extras?"
    r"|rtd|readthedocs|examples?|typing|style|constraints?)(?![a-z])"
)
_FOR_A_MACHINE = re.compile(r"gpu|cuda|cu\d\d|win|mac|osx|m1|arm|jetson")
_ORDER = (
    *("pylock", "tool_lock", "pipfile.lock", "requirements", "conda_lock", "conda", "pixi"),
    *("pipfile", "pyproject", "package", "dockerfile", "tox", "notebook"),
)
# These install much besides what the project needs, so any other file is a better declaration.
_FALLBACKS = ("dockerfile", "tox")


@dataclass
class Declarations:
    blank: Draft  # stands for the project where no file declares it
    chosen: Draft | None = None
    path: str = ""  # of the chosen file, below the root
    # The others, each with its reading if it is sound and was needed.
    passed_over: dict[str, Draft | None] = field(default_factory=dict)

    @property
    def others(self) -> dict[str, Draft]:
        """The readings of the files that were passed over."""
        return {path: other for path, other in self.passed_over.items() if other}


def _kind(tree: FolderTree, path: str) -> str:
    pure = PurePosixPath(path.lower())
    kind = kind_by_name(pure.name)
    if kind == "package" and not path.endswith(pure.name):
        return ""  # `Setup.py` is some module, since no installer would run it
    if kind in _FALLBACKS:
        is_main = str(pure.parent) in (".", "docker", "binder", ".binder")
        return kind if is_main and re.search("install|deps", read_text(tree, path) or "") else ""
    if kind == "conda":
        is_likely = _CONDA.fullmatch(pure.name) or pure.parent.name in ("", *_HOMES)
        text = (read_text(tree, path) or "") if is_likely and pure.name[0] != "." else ""
        is_environment = re.search(
            r"^dependencies:\s*+(#.*\s*)*+(- (?!name:)|\[)", text[:50_000], re.M
        )
        return kind if is_environment else ""
    if _LIST.fullmatch(pure.name.replace("_", "-")) or (
        pure.parent.name == "requirements" and pure.suffix in (".txt", ".in")
    ):
        return (
            "" if re.search(r"apt|system|brew|debian|yum", pure.name) else kind_of(tree.root / path)
        )
    return "" if kind == "script" else kind


def _rank(path: str, kind: str) -> tuple[int, int, int, bool, bool, int, str]:
    """Rank a dependency file: the main files first, then by place, kind and plainness of name."""
    pure = PurePosixPath(path.lower())
    folders = pure.parts[:-1]
    place = 0 if not folders else 1 if _HOMES.issuperset(folders) else 1 + len(folders)
    is_chore = kind != "notebook" and _FOR_A_CHORE.search(pure.name)
    tier = 2 if is_chore or SECONDARY.intersection(folders) else int(kind == "notebook")
    order = _ORDER.index(pure.name if pure.name == "pipfile.lock" else kind)
    is_variant = bool(_FOR_A_MACHINE.search(pure.name))
    return tier, place, order, is_variant, pure.suffix in (".in", ".cfg"), len(path), path


def _candidates(tree: FolderTree) -> list[tuple[str, str]]:
    found = []
    for path in tree.paths:
        folders = path.lower().split("/")[:-1]
        is_hidden = any(name.startswith(".") and name not in _HOMES for name in folders)
        if len(folders) > MAX_DEPTH or is_hidden or ASIDE.intersection(folders):
            continue
        if path.endswith("setup.cfg") and path.removesuffix("cfg") + "py" in tree.paths:
            continue  # the two are read together
        if ".egg-info/" not in path and (kind := _kind(tree, path)) in _ORDER:
            found.append((path, kind))
    if any(_rank(*each)[0] == 0 and each[1] not in _FALLBACKS for each in found):
        found = [each for each in found if each[1] not in _FALLBACKS]
    return sorted(found, key=lambda candidate: _rank(*candidate))


def _environments_of_docs(tree: FolderTree) -> set[str]:
    """Return the conda files with which Read the Docs is told to build."""
    settings = (p for p in tree.paths if re.fullmatch(r"\.?readthedocs\.ya?ml", p))
    named = r"(?m)^ +(?:file|environment): *['\"]?(?:\./)?([\w./-]+\.ya?ml)"
    return {name for path in settings for name in re.findall(named, read_text(tree, path) or "")}


def choose(tree: FolderTree, selection: Selection) -> Declarations:
    """Read the folder's dependency files, and choose the one that declares the project."""
    found = Declarations(Draft("project", selection))
    for_docs = _environments_of_docs(tree)
    candidates = sorted(_candidates(tree), key=lambda candidate: candidate[0] in for_docs)
    unselectable: InputError | None = None
    for position, (path, kind) in enumerate(candidates):
        is_last_resort = _rank(path, kind)[0] == 2
        if position >= MAX_READ or (found.chosen and (kind == "notebook" or path in for_docs)):
            found.passed_over |= {} if kind == "notebook" else {path: None}
            continue
        try:
            draft = read_file(tree.root / path, kind, selection)
        except InputError:
            if not (found.chosen or is_last_resort or kind in ("notebook", *_FALLBACKS)):
                raise
            found.passed_over[path] = None
            continue
        if kind in _FALLBACKS:  # so what cannot be had does not block the lock
            draft.requirements = [replace(n, optional=not n.origin) for n in draft.requirements]
        is_selected = bool(selection.extras or selection.groups)
        if not draft.requirements and not (is_selected and (draft.extras or draft.groups)):
            found.passed_over |= {path: draft} if draft.project or kind != "notebook" else {}
            continue
        try:
            draft.check_selection(shown(tree.root / path))
        except InputError as error:
            if not unselectable or draft.extras or draft.groups:
                unselectable = error
            found.passed_over[path] = draft
            continue
        if is_last_resort or (found.chosen and not _is_better(draft, path, found)):
            found.passed_over[path] = draft
        else:
            found.passed_over |= {found.path: found.chosen} if found.chosen else {}
            found.chosen, found.path = draft, path
    if unselectable and not found.chosen:
        raise unselectable
    _settle_packages(tree, found, selection)
    return found


def _settle_packages(tree: FolderTree, found: Declarations, selection: Selection) -> None:
    """Prefer the root's package to a side folder's list, and add the packages that belong to it."""
    drafts = {path: draft for path, draft in found.passed_over.items() if draft}
    drafts |= {found.path: found.chosen} if found.chosen else {}
    drafts = {p: d for p, d in drafts.items() if SECONDARY.isdisjoint(p.lower().split("/")[:-1])}
    packages = packages_in(drafts)
    home, root = posixpath.dirname(found.path), packages.get("")
    is_aside = bool(home) and not _HOMES.issuperset(home.lower().split("/"))
    if root and is_aside and not (selection.extras or selection.groups):
        project = SourceProject(tree)
        code = installed_modules(project).values()
        is_own_list = not ships_nothing(project) and any(p.startswith(f"{home}/") for p in code)
        is_unsure = any(each.code == "incomplete" for each in drafts[root].findings)
        # A setup.py that cannot be followed may well read that very list.
        if (
            home in packages
            or (ships_nothing(project) and len(packages) > 1)
            or not (is_own_list or is_unsure)
        ):
            found.passed_over[found.path] = found.chosen
            found.chosen, found.path = found.passed_over.pop(root), root
    if packages.keys() - {""}:
        draft = found.chosen or found.blank
        add_members(tree, drafts, found.path, draft)
        # What a member without requirements needs is inferred from its code, as the root's is.
        bare = {m.folder for m in draft.spec.members if not drafts[packages[m.folder]].requirements}
        for path, other in list(found.passed_over.items()):
            if (
                posixpath.dirname(path) in bare
                and other
                and not (other.requirements or other.extras)
            ):
                del found.passed_over[path]


def _is_better(draft: Draft, path: str, found: Declarations) -> bool:
    """Tell whether a later conda file wins: it includes the earlier file, or has more pins."""
    assert found.chosen
    if kind_by_name(path) != "conda" or path.count("/") > found.path.count("/"):
        return False
    if found.chosen.files[0] in draft.files:
        return True
    return _pins(found.chosen) == 0 and _pins(draft) * 2 > len(found.chosen.requirements)


def _pins(draft: Draft) -> int:
    return sum(bool(re.search("==|<|~=", n.text.partition(";")[0])) for n in draft.requirements)


def some_of(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(sorted(names)[:_LISTED]) + more


def unused(found: Declarations, root: Path) -> Collection[str]:
    """Return the files that declare something, and that the chosen one does not include."""
    included = found.chosen.files if found.chosen else ()
    return sorted(
        path
        for path, draft in found.passed_over.items()
        if (draft is None or draft.requirements)
        and Path(os.path.abspath(root / path)) not in included
    )
