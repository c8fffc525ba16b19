"""Puts a Spec together from a project's folder."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from envpin.base.paths import shown
from envpin.base.trust import is_within, repository_of
from envpin.distributions.files import FolderTree
from envpin.model.claim import Claim
from envpin.model.errors import InputError
from envpin.model.lock import RecordedTest
from envpin.model.spec import Spec
from envpin.sources import limits
from envpin.sources.draft import Draft, Selection, slug
from envpin.sources.file_dates import take_date_of_download, take_date_of_runs
from envpin.sources.folder import declarations, entry_points
from envpin.sources.folder.binder import add_binder_files
from envpin.sources.folder.claims import add_claims
from envpin.sources.folder.code import Code, read_code
from envpin.sources.folder.declarations import Declarations, some_of
from envpin.sources.folder.entry_points import EntryPoints
from envpin.sources.folder.evidence import models, readme
from envpin.sources.folder.evidence.code import python2_sign
from envpin.sources.folder.evidence.facts import ProjectFacts
from envpin.sources.folder.evidence.python_vote import vote_on_python
from envpin.sources.folder.groups import GroupSources, read_groups, suggested_test
from envpin.sources.folder.needs import add_needs
from envpin.sources.folder.own import own_modules
from envpin.sources.folder.reach import ImportGraph
from envpin.sources.folder.scope import ProjectCode, read_project_code
from envpin.sources.folder.side_lists import Lists
from envpin.sources.folder.variants import is_for_python2, paths_for_other_python
from envpin.sources.history import doubt_bumps, take_date_of_project
from envpin.sources.readers.notebook import Notebook
from envpin.sources.readers.script import OPENING


def read_folder(root: Path, selection: Selection) -> Spec:
    """Read a project. Of its variants for Python 2 and 3, only one Python's files count."""
    command = " ".join(selection.test.command) if selection.test else ""
    major = selection.python[:1] or ("2" if is_for_python2(command) else "3")
    spec, has_variants = _read_for(major, root, selection)
    if has_variants and major == "3" and not selection.python and spec.python == "2.7":
        return _read_for("2", root, selection)[0]
    return spec


def _read_for(major: str, root: Path, selection: Selection) -> tuple[Spec, bool]:
    """Read the files of one major Python, and tell whether there are others."""
    tree = FolderTree(root)
    foreign = paths_for_other_python(tree.paths, major)
    tree.paths = dict.fromkeys(path for path in tree.paths if path not in foreign)
    draft = _read_project(tree, selection)
    if foreign:
        message = f"the files for the other major Python were passed over: {some_of(foreign)}"
        hint = "to take those, give --python"
        draft.tell("note", "variants", message, shown(root), hint=hint)
        draft.claim(Claim("python", "<3" if major == "2" else ">=3", "prose", "the files chosen"))
    return draft.finish(), bool(foreign)


def _read_project(tree: FolderTree, selection: Selection) -> Draft:
    """Start from the declaration, and add the date, the Python, the imports and the groups."""
    root = tree.root
    if (root / "envpin.lock").is_file() and (root / "requirements.txt").is_file():
        hint = "lock its source again, or use `envpin sync` to install it"
        raise InputError("this folder is a lock, not a project", where=shown(root), hint=hint)
    found = declarations.choose(tree, selection)
    draft = _declaration(found, root)
    take_date_of_project(draft, root)
    take_date_of_download(draft, tree)
    facts = _read_facts(draft, tree, found)
    _add_code(draft, tree, found, facts)
    _report_choice(draft, found, root)
    add_claims(draft, facts)
    doubt_bumps(draft, root)
    add_binder_files(draft, tree)
    if not draft.requirements and not draft.spec.imports:
        if not facts.code.files and not found.passed_over:
            message = "the folder has no dependency file and no Python code"
            raise InputError(message, where=shown(root))
        draft.tell("warning", "empty", "the project asks for no packages", shown(root))
    draft.set(exhaustive=False, root=root)
    return draft


def _declaration(found: Declarations, root: Path) -> Draft:
    draft = found.chosen or found.blank
    draft.check_selection(shown(root))
    if found.path.endswith(".ipynb"):
        _doubt_python(draft)
    _learn_from_others(draft, found.others)
    return draft


def _read_facts(draft: Draft, tree: FolderTree, found: Declarations) -> ProjectFacts:
    code, notes = read_project_code(tree, found, draft.selection.cache), readme.notes(tree)
    _report_unreadable(draft, code.files, tree.root)
    saved = models.find(tree, [*code.files, *code.notebooks], notes)
    own = own_modules(tree, code.files)
    return ProjectFacts(code, own, draft.spec.committed, notes, found.others, saved)


def _add_code(draft: Draft, tree: FolderTree, found: Declarations, facts: ProjectFacts) -> None:
    """Add what the program, the command and the groups need, and their vote on the Python."""
    root, code, own, test = tree.root, facts.code, facts.own, draft.selection.test
    graph = ImportGraph(tree, [*code.files, *code.notebooks])
    readme_texts = (text for path, text in facts.notes.items() if not readme.is_dockerfile(path))
    in_readme = entry_points.of_readme(readme_texts, graph)
    given = entry_points.of_command(test, graph, root) if test else EntryPoints()
    loaded = entry_points.code_of(given, graph)
    entry_points.claim_python(draft, loaded)
    vote_on_python(draft, tree, facts)

    listed = (need for other in found.others.values() for need in other.requirements)
    named = {need.name for need in listed if not need.origin}
    named |= {*readme.installed_names(facts.notes), *(c.package for c in readme.versions(facts))}
    add_needs(draft, root, code, own, named)
    models.add_imports(draft, facts)
    entry_points.add_command_needs(draft, root, given, loaded, own)
    entries = given if test else in_readme
    entry_points.mark_side_imports(
        draft, code.files, loaded or entry_points.code_of(entries, graph)
    )

    groups = read_groups(GroupSources(tree, graph, own, Lists(tree, found)), given, in_readme)
    draft.set(
        groups=groups,
        commands=tuple(entries.commands),
        suggested=suggested_test(in_readme, groups),
        provides=tuple(filter(None, (draft.project, *(m.name for m in draft.spec.members)))),
    )


def add_imports_of_file(draft: Draft, path: Path) -> None:
    """Add the imports and claims of a notebook or a script that was named by itself."""
    text = draft.read(path, limits.NOTEBOOK_BYTES)
    if path.suffix.lower() != ".ipynb" and OPENING in text:
        return  # its metadata is meant to be complete
    notebooks = {path.name: text} if path.suffix.lower() == ".ipynb" else {}
    code = read_code(path.name, Notebook(path, text).code() if notebooks else [text])
    take_date_of_runs(draft, notebooks.values())
    whole = ProjectCode([code], [], [draft.spec.python], bool(notebooks), notebooks)
    own = own_modules(FolderTree(path.parent), [code], whole=False)
    facts = ProjectFacts(whole, own, draft.spec.committed)
    _doubt_python(draft)
    if sign := python2_sign(facts):
        draft.name_python("2.7", sign, shown(path), "code")
    elif code.floor > (2, 7) and not draft.spec.requires_python:
        draft.set(requires_python=">={}.{}".format(*code.floor))
    add_needs(draft, path.parent, whole, facts.own, ())
    add_claims(draft, facts)
    draft.set(exhaustive=False)


def add_command_of_file(draft: Draft, path: Path, test: RecordedTest) -> None:
    """Add what the command needs to a source that is one file."""
    folder, home = Path(test.folder), Path(os.path.abspath(path.parent))
    # A command that runs beyond the source's repository is not read for files.
    root = folder if is_within(folder, repository_of(home) or home) else home
    graph = ImportGraph(tree := FolderTree(root))
    given = entry_points.of_command(test, graph, root)
    if loaded := entry_points.code_of(given, graph):
        draft.set(exhaustive=False)
    entry_points.claim_python(draft, loaded)
    given.tools |= given.runners
    entry_points.add_command_needs(
        draft, root, given, loaded, own_modules(tree, loaded, whole=False)
    )
    draft.set(commands=(test.command,))


def _doubt_python(draft: Draft) -> None:
    """Weaken a notebook's Python to prose: it keeps the metadata of the machine that made it."""
    draft.set(claims=tuple(replace(claim, strength="prose") for claim in draft.spec.claims))


def _learn_from_others(draft: Draft, others: Mapping[str, Draft]) -> None:
    """Take the name, the range of Pythons and the extras from the packaging, whichever file won."""
    for path, other in others.items():
        if "/" not in path and other.project:
            draft.name_project(draft.project or other.project)
            draft.limit_python(other.spec.requires_python, path)
        if "/" not in path:
            draft.extras = other.extras | draft.extras
    if not draft.project and draft.spec.name.startswith(("requirement", "pipfile", "environment")):
        draft.set(name=slug("project"))
    # A folder is locked to be run here, wherever its author exported a list.
    draft.set(platforms=())


def _report_choice(draft: Draft, found: Declarations, root: Path) -> None:
    claims = (claim for group in draft.spec.groups for claim in group.claims)
    read = {word for claim in claims for word in claim.reason.split()}
    read |= {Path(os.path.relpath(path, root)).as_posix() for path in draft.selection.lists}
    unused = [path for path in declarations.unused(found, root) if path not in read]
    inferred = "no file declares the project's requirements, so they were inferred from its imports"
    message = f"the requirements were read from {found.path}" if found.chosen else inferred
    message += f"; passed over: {some_of(unused)}" if unused else ""
    hint = "to use another file, name it instead of the folder" if unused else ""
    draft.tell("note", "source", message, shown(root), hint=hint)


def _report_unreadable(draft: Draft, files: list[Code], root: Path) -> None:
    if broken := [code.path for code in files if not code.readable]:
        message = f"some code cannot be parsed, so imports may be missed: {some_of(broken)}"
        draft.tell("note", "incomplete", message, shown(root))
