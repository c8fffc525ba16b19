"""Puts a Spec together from a project's folder."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement

from envpin.base.paths import shown
from envpin.distributions.files import FolderTree, read_text
from envpin.knowledge.frameworks import (
    BACKENDS,
    plain_build,
)
from envpin.model.errors import InputError
from envpin.model.names import name_of, normalise
from envpin.model.spec import Import, Need, Spec
from envpin.sources import limits
from envpin.sources.draft import Draft, Selection, slug
from envpin.sources.folder import declarations
from envpin.sources.folder.code import Code, read_code
from envpin.sources.folder.declarations import ASIDE, SECONDARY, Declarations
from envpin.sources.folder.hints import Hint, installed_names, notes, version_hints
from envpin.sources.folder.imports import OwnModules, third_party
from envpin.sources.folder.python import choose_python
from envpin.sources.history import doubt_bumps, take_date, take_date_of_files
from envpin.sources.readers.notebook import Notebook
from envpin.sources.readers.script import OPENING

_CHORE = re.compile(r"(.*/)?(setup|conftest|noxfile|fabfile|versioneer|test_.*|.*_tests?)\.py")
_LISTED = 8
# They compile against MPI, CUDA, MuJoCo and the like: one stray script must not fail the install.
_NEED_MORE = frozenset(
    {"mujoco-py", "mpi4py", "pycuda", "pyopencl", "pyaudio", "pygraphviz", "mysqlclient", "basemap"}
)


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

    paths = _code_paths(tree, found)
    files, notebook_pythons = _read_code(draft, tree, paths)
    if found.chosen:
        take_date_of_files(draft, root)
    else:
        take_date(draft, root, ["*.py", "*.ipynb"])
    texts = notes(tree)
    stated = [(o.spec.python, p) for p, o in others.items() if not p.endswith(".ipynb")]
    choose_python(draft, tree, texts, files, stated, notebook_pythons)

    hints = {**_code_hints(draft, files), **version_hints(texts)}
    _apply_hints(draft, hints)
    own = OwnModules(tree.paths, _submodules(tree))
    named = {name: Hint("", path) for name, path in installed_names(texts).items()}
    _add_imports(draft, root, files, own, {**named, **_pins_of(others), **hints})
    _check_rewrites(draft, files)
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
    if code.python2:
        draft.name_python("2.7", "Python 2 syntax", shown(path))
    elif code.floor > (2, 7):
        draft.limit_python(f">={code.floor[0]}.{code.floor[1]}", "the code's syntax")
    beside = os.listdir(path.parent)
    packages = [
        f"{n}/__init__.py" for n in beside if os.path.isfile(path.parent / n / "__init__.py")
    ]
    hints = _code_hints(draft, [code])
    _apply_hints(draft, hints)
    _add_imports(draft, path.parent, [code], OwnModules([*beside, *packages]), hints)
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


def _listing(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(sorted(names)[:_LISTED]) + more


def _report_choice(draft: Draft, found: Declarations, root: Path) -> None:
    unused = declarations.unused(found, root)
    inferred = "no file declares the project's requirements, so they were inferred from its imports"
    message = f"the requirements were read from {found.path}" if found.chosen else inferred
    message += f"; passed over: {_listing(unused)}" if unused else ""
    hint = "to use another file, name it instead of the folder" if unused else ""
    draft.tell("note", "source", message, shown(root), hint=hint)


def _code_paths(tree: FolderTree, found: Declarations) -> list[str]:
    """The files whose imports count: not docs or tests, nor examples unless that is all."""
    every = [
        path
        for path in tree.paths
        if path.endswith((".py", ".ipynb"))
        and not _CHORE.fullmatch(path)
        and not any(name in ASIDE or name[0] == "." for name in path.lower().split("/")[:-1])
    ]
    if len(every) > limits.CODE_FILES:
        message = f"the folder holds more than {limits.CODE_FILES:,} Python files"
        raise InputError(message, where=shown(tree.root), hint="name its dependency file instead")
    # A folder with a declaration of its own is another project.
    homes = {posixpath.dirname(path) for path in found.passed_over if not path.endswith(".ipynb")}
    apart = tuple(f"{home}/" for home in homes if home and not found.path.startswith(f"{home}/"))
    main = [
        path
        for path in every
        if not SECONDARY.intersection(path.lower().split("/")[:-1])
        and not (found.chosen and path.startswith(apart))
    ]
    if found.chosen and any(path.endswith(".py") for path in main):
        main = [path for path in main if path.endswith(".py") or path == found.path]
    return main or every


def _read_code(draft: Draft, tree: FolderTree, paths: list[str]) -> tuple[list[Code], list[str]]:
    """Each file's code, and the Python that each notebook ran on."""
    files: list[Code] = []
    pythons: list[str] = []
    notebooks = [path for path in tree.paths if path.endswith(".ipynb")]
    wanted = set(paths)
    for path in dict.fromkeys([*paths, *notebooks[:10]]):
        text = read_text(tree, path) or ""
        sources = [text]
        if path.endswith(".ipynb"):
            try:
                notebook = Notebook(tree.root / path, text)
                sources = list(notebook.code())
                pythons += filter(None, [notebook.python])
            except InputError:
                sources = ["?"]
        if path in wanted:
            files.append(read_code(path, sources))
    if broken := [code.path for code in files if not code.readable]:
        message = f"some code cannot be parsed, so imports may be missed: {_listing(broken)}"
        draft.tell("note", "incomplete", message, shown(tree.root))
    return files, pythons


def _submodules(tree: FolderTree) -> Iterator[str]:
    """Their folders are often empty, but they are still the project's way to get that code."""
    for path in re.findall(r"(?m)^[ \t]*path *= *(\S+)", read_text(tree, ".gitmodules") or ""):
        yield posixpath.basename(path).replace("-", "_")


def _code_hints(draft: Draft, files: list[Code]) -> dict[str, Hint]:
    """A cap takes its newest match, so it is set only where the date would give too new a one."""
    return {
        old.project: Hint(f"<{old.major}", f"the code's use of {old.title} {old.major - 1} names")
        for code in files
        for old in code.predates
        if (draft.spec.committed or date.max) >= old.released
    }


def _check_rewrites(draft: Draft, files: list[Code]) -> None:
    """Security bots move pins past a rewrite, and nobody runs the code again."""
    users = {old: code.path for code in reversed(files) for old in code.predates}
    for need, (old, path) in product(draft.requirements, users.items()):
        if plain_build(need.name) == old.project and re.search(f"[=>~]={old.major}", need.text):
            removed = f"names that {old.title} {old.major} removed"
            message = f"{path} uses {removed}, but `{need.text}` is asked for"
            hint = f"if it fails, add --with '{need.name}<{old.major}'"
            draft.tell("warning", "version-hint", message, need.where, need.name, hint=hint)


def _pins_of(others: Mapping[str, Draft]) -> dict[str, Hint]:
    hints: dict[str, Hint] = {}
    for path, other in others.items():
        for need in other.requirements:
            if need.name and not need.origin and not hints.get(need.name, ("",))[0]:
                hints[need.name] = Hint(str(Requirement(need.text).specifier), path)
    return hints


def _apply_hints(draft: Draft, hints: Mapping[str, Hint]) -> None:
    """Narrow each requirement that has no upper bound to the version that the project mentions."""
    for name in sorted({n.name for n in draft.requirements if plain_build(n.name) in hints}):
        needs = [n for n in (*draft.requirements, *draft.constraints) if n.name == name]
        hint = hints[plain_build(name)]
        if hint.specifier.startswith(">") or not all(_is_open(n, hint) for n in needs):
            continue
        text = name + hint.specifier
        draft.add(Need(name, text, needs[0].where, f"from {hint.evidence}", optional=True))
        message = (
            f"`{text}` was taken from {hint.evidence}, since the declaration has no upper bound"
        )
        advice = f"to overrule it, add --with '{name}==VERSION'"
        draft.tell("note", "version-hint", message, needs[0].where, name, hint=advice)


def _is_open(need: Need, hint: Hint) -> bool:
    """Whether a need has only a floor, which the hint clears."""
    parsed = Requirement(need.text)
    version = hint.specifier[2:].replace("*", "99")
    if re.fullmatch(r"<\d+", hint.specifier):
        version = f"{int(hint.specifier[1:]) - 1}.99"
    only_floors = all(clause.operator in (">", ">=", "!=") for clause in parsed.specifier)
    return only_floors and not (need.origin or parsed.marker) and parsed.specifier.contains(version)


def _add_imports(
    draft: Draft, root: Path, files: list[Code], own: OwnModules, hints: Mapping[str, Hint]
) -> None:
    def where(path: str, line: int) -> str:
        return shown(root / path, 0 if path.endswith(".ipynb") else line)

    found = third_party(files, own, where)
    spoken_for = _spoken_for(draft)
    families = {name.partition("-")[0] for name in (*found.always, *spoken_for)}
    for name, backends in BACKENDS.items():
        if (imported := found.always.get(name)) and families.isdisjoint(backends):
            message = f"importing {name} imports {backends[0]}, its default backend"
            draft.tell("note", "backend", message, imported.where, name)
            found.always[backends[0]] = Import(backends[0], imported.where, backends[0])
    extra_of = {name: extra for extra, names in sorted(draft.extras.items()) for name in names}
    imports: list[Import] = []
    for module, each in sorted(found.always.items()):
        # A module that the map lacks is looked for only under a name that the project itself gives.
        name = name_of(each.requirement) or normalise(module)
        if {name, normalise(module)} & spoken_for:
            continue
        is_incidental = name in _NEED_MORE and len(found.importers[module]) * 10 < len(files)
        if name in extra_of or is_incidental:
            why = "few files do, and pip alone cannot install it"
            why = (
                f"the project lists it under the extra `{extra_of[name]}`"
                if name in extra_of
                else why
            )
            message = f"the code imports {module}, but {name} was not added: {why}"
            hint = f"to lock it, add --with {name}"
            draft.tell("note", "optional-import", message, each.where, name, hint=hint)
        elif name in hints and ";" not in each.requirement:
            specifier, evidence = hints[name]
            evidence = evidence if specifier else ""
            imports.append(replace(each, requirement=name + specifier, evidence=evidence))
        else:
            imports.append(each)
    draft.set(imports=tuple(imports))
    optional = {
        each.requirement for each in found.sometimes.values() if ";" not in each.requirement
    }
    optional -= {"", *spoken_for, *(name_of(each.requirement) for each in imports)}
    if optional and not draft.requirements:
        message = f"not asked for, since the code imports them only sometimes: {_listing(optional)}"
        draft.tell("note", "optional-import", message, shown(root), hint="add any with --with")


def _spoken_for(draft: Draft) -> set[str]:
    """Names that the declaration deals with, even if it names a place that is out of reach."""
    names = {draft.project, *(need.name for need in draft.requirements)}
    names |= draft.unlocked
    for need in draft.requirements:
        if need.origin and not need.name:
            names.add(normalise(need.origin.location.rpartition("/")[2].removesuffix(".git")))
    return names - {""}
