"""Puts a Spec together from a project's folder."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from envpin.base.paths import shown
from envpin.distributions.files import FolderTree
from envpin.model.errors import InputError
from envpin.model.spec import SYNTAX, Spec
from envpin.sources import limits
from envpin.sources.draft import Draft, Selection, slug
from envpin.sources.folder import declarations
from envpin.sources.folder.code import Code, read_code
from envpin.sources.folder.declarations import Declarations, some_of
from envpin.sources.folder.hints import Hint, installed_names, notes, version_hints
from envpin.sources.folder.needs import add_needs
from envpin.sources.folder.own import own_modules
from envpin.sources.folder.python import choose_python, python2_files
from envpin.sources.folder.scope import ProjectCode, read_project_code
from envpin.sources.folder.versions import apply_hints, check_rewrites, code_hints, pins_of
from envpin.sources.history import doubt_bumps, take_date_of_project
from envpin.sources.readers.notebook import Notebook
from envpin.sources.readers.script import OPENING


def read_folder(root: Path, selection: Selection) -> Spec:
    tree = FolderTree(root)
    if (root / "envpin.lock").is_file() and (root / "requirements.txt").is_file():
        hint = "lock its source again, or use `envpin sync` to install it"
        raise InputError("this folder is a lock, not a project", where=shown(root), hint=hint)
    found = declarations.choose(tree, selection)
    draft = found.chosen or Draft("project", selection)
    draft.check_selection(shown(root))
    others = {path: other for path, other in found.passed_over.items() if other}
    _learn_from_others(draft, others)
    _report_choice(draft, found, root)

    code = read_project_code(tree, found)
    files = code.files
    own = own_modules(tree, files)
    _report_unreadable(draft, files, root)
    take_date_of_project(draft, root)
    texts = notes(tree)
    draft.set(python_is_guess=found.path.endswith(".ipynb") and bool(draft.spec.python))
    stated = [(o.spec.python, p) for p, o in others.items() if not p.endswith(".ipynb")]
    choose_python(draft, tree, texts, code, own, stated)

    hints = {**code_hints(draft, files), **version_hints(texts)}
    apply_hints(draft, hints)
    named = {name: Hint("", path) for name, path in installed_names(texts).items()}
    add_needs(draft, root, code, own, {**named, **pins_of(others), **hints})
    check_rewrites(draft, files)
    doubt_bumps(draft, root)
    if not draft.requirements and not draft.spec.imports:
        if not files and not found.passed_over:
            raise InputError(
                "the folder has no dependency file and no Python code", where=shown(root)
            )
        draft.tell("warning", "empty", "the project asks for no packages", shown(root))
    draft.set(exhaustive=False)
    return draft.finish()


def add_imports_of_file(draft: Draft, path: Path) -> None:
    """For a notebook or a script that was named by itself."""
    text = draft.read(path, limits.NOTEBOOK_BYTES)
    if path.suffix.lower() != ".ipynb" and OPENING in text:
        return  # its metadata is meant to be complete
    sources = Notebook(path, text).code() if path.suffix.lower() == ".ipynb" else [text]
    code = read_code(path.name, sources)
    if python2_files([code]):
        draft.name_python("2.7", "Python 2 syntax", shown(path))
    elif code.floor > (2, 7):
        draft.limit_python(f">={code.floor[0]}.{code.floor[1]}", SYNTAX)
    hints = code_hints(draft, [code])
    # A notebook keeps the metadata of the machine that first made it.
    draft.set(python_is_guess=path.suffix.lower() == ".ipynb" and bool(draft.spec.python))
    apply_hints(draft, hints)
    whole = ProjectCode([code], [], [], wants_kernel=path.suffix.lower() == ".ipynb")
    own = own_modules(FolderTree(path.parent), [code], whole=False)
    add_needs(draft, path.parent, whole, own, hints)
    draft.set(exhaustive=False)


def _learn_from_others(draft: Draft, others: Mapping[str, Draft]) -> None:
    """The project's name, Python range and extras are in its packaging, whichever file won."""
    for path, other in others.items():
        if "/" not in path and other.project:
            draft.name_project(draft.project or other.project)
            draft.limit_python(other.spec.requires_python, other.spec.python_evidence)
            draft.extras = other.extras | draft.extras
    if not draft.project and draft.spec.name.startswith(("requirement", "pipfile", "environment")):
        draft.set(name=slug("project"))
    # A folder is locked to be run here, wherever its author exported a list.
    draft.set(platforms=())


def _report_choice(draft: Draft, found: Declarations, root: Path) -> None:
    unused = declarations.unused(found, root)
    inferred = "no file declares the project's requirements, so they were inferred from its imports"
    message = f"the requirements were read from {found.path}" if found.chosen else inferred
    message += f"; passed over: {some_of(unused)}" if unused else ""
    hint = "to use another file, name it instead of the folder" if unused else ""
    draft.tell("note", "source", message, shown(root), hint=hint)


def _report_unreadable(draft: Draft, files: list[Code], root: Path) -> None:
    if broken := [code.path for code in files if not code.readable]:
        message = f"some code cannot be parsed, so imports may be missed: {some_of(broken)}"
        draft.tell("note", "incomplete", message, shown(root))
