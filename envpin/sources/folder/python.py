"""Which Python a project was written for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envpin.base.paths import shown
from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.syntax import PYTHON_3
from envpin.knowledge.backports import BACKPORTS
from envpin.knowledge.conda_names import PYTHONS_OF_ABANDONED
from envpin.knowledge.import_map import look_up
from envpin.knowledge.stdlib import STDLIB, python_key
from envpin.knowledge.stdlib_names import pythons_with
from envpin.model.spec import SYNTAX
from envpin.model.target import PYTHONS, Target
from envpin.sources.draft import Draft
from envpin.sources.folder.code import Code
from envpin.sources.folder.declarations import some_of
from envpin.sources.folder.hints import is_dockerfile
from envpin.sources.folder.imports import OwnModules
from envpin.sources.folder.scope import ProjectCode

# Classifiers and notebooks are rarely kept up: past this age they say nothing of the code.
STALE_YEARS = 4
_MINOR = r"([23]\.\d{1,2})(?!\d)"
_VERSION_FILES = {
    ".python-version": rf"^(?:cpython-|python-?)?{_MINOR}",
    "runtime.txt": rf"^python-{_MINOR}",
    "binder/runtime.txt": rf"^python-{_MINOR}",
    ".tool-versions": rf"^python +{_MINOR}",
}
_IN_DOCKERFILE = re.compile(
    rf"^FROM .*\bpython:{_MINOR}|^[^#\n]*?\bpython(?:_version[= ]|==?|)\"?{_MINOR}", re.I | re.M
)
_IN_COMMAND = re.compile(rf"(?:conda|mamba) create .*?python==?{_MINOR}")
_IN_PROSE = re.compile(
    rf"(?<![\w/.-])python(?:\]\([^)\s]{{1,200}}\))?"
    rf"[ *`:(=]{{0,4}}(?:version )?v?{_MINOR}(?:\.[\dx]+)?"
    rf"(?:(?:, | or | and |/| ?- ?| to )(?:python ?)?{_MINOR})*"
    r"(\+|\)?,? \(?(?:or|and) (?:higher|later|above|newer|greater|up))?",
    re.IGNORECASE,
)
_CLASSIFIER = re.compile(rf"Programming Language :: Python :: {_MINOR}")


class Clue(NamedTuple):
    python: str
    source: str
    weight: float


def choose_python(
    draft: Draft,
    tree: FolderTree,
    notes: Mapping[str, str],
    code: ProjectCode,
    own: OwnModules,
    of_other_files: Iterable[tuple[str, str]],
) -> None:
    """The Python with the most evidence, of those that the stated range and the syntax allow."""
    if draft.spec.python:
        return
    allowed = SpecifierSet(draft.spec.requires_python)
    python2 = _python2_evidence(code, own)
    floor = (2, 7) if python2 else max((each.floor for each in code.files), default=(2, 7))
    clues = [Clue(*each, 9 if each[1] in _VERSION_FILES else 4) for each in _stated(tree, notes)]
    clues += [Clue(*each, 4) for each in of_other_files]
    clues += [Clue("2.7", python2, 4)] if python2 else []
    clues += [Clue(*each, 2) for each in _in_prose(notes)]
    clues += _weak_clues(draft, tree, code.notebook_pythons)
    clues = [clue for clue in clues if clue.python in PYTHONS]
    possible = [
        clue
        for clue in clues
        if allowed.contains(Target(clue.python).full_python)
        and (python_key(clue.python) >= floor or clue.source in _VERSION_FILES)
    ]
    if possible:
        _decide(draft, possible, clues, shown(tree.root))
        return
    limited = allowed & f">={floor[0]}.{floor[1]}"
    if floor > (2, 7) and 0 < _count(limited) < _count(allowed):
        source = draft.spec.python_evidence or SYNTAX
        draft.set(requires_python=str(limited), python_evidence=source)


def _decide(draft: Draft, possible: list[Clue], clues: list[Clue], where: str) -> None:
    def support(python: str) -> float:
        # Five Dockerfiles that were copied from one are one voice.
        return sum({clue.weight for clue in possible if clue.python == python})

    best = max(possible, key=lambda clue: support(clue.python))
    draft.name_python(best.python, best.source, where)
    draft.set(python_is_guess=best.source not in _VERSION_FILES)
    if others := [f"{c.python} ({c.source})" for c in clues if c.python != best.python]:
        message = f"Python {best.python} ({best.source}) outweighs {some_of(set(others))}"
        draft.tell("note", "python", message, where, hint="to overrule it, give --python")


def _weak_clues(draft: Draft, tree: FolderTree, of_notebooks: list[str]) -> list[Clue]:
    common = Counter(".".join(version.split(".")[:2]) for version in sorted(of_notebooks))
    clues = [Clue(version, "notebook metadata", 1.5) for version, _ in common.most_common(1)]
    clues += [Clue(*each, 1) for each in _classified(tree)]
    clues = [clue for clue in clues if not _is_stale(draft, clue.python)]
    pinned = {need.name for need in draft.requirements if "==" in need.text.partition(";")[0]}
    if sum(BACKPORTS[name].marks_python2 for name in pinned & BACKPORTS.keys()) >= 3:
        clues.append(Clue("2.7", "the Python 2 backports that it pins", 0.9))
    return clues


def _count(pythons: SpecifierSet) -> int:
    return sum(pythons.contains(Target(version).full_python) for version in PYTHONS)


def _is_stale(draft: Draft, version: str) -> bool:
    committed = draft.spec.committed
    if not committed or version not in PYTHONS or version == "2.7":
        return False
    return committed.year - PYTHONS[version][0].year > STALE_YEARS


def python2_files(files: list[Code]) -> int:
    has_pandas = any(name.startswith("pandas") for code in files for name in code.always)
    return sum(code.python2 or (code.has_iteritems and not has_pandas) for code in files)


def _python2_evidence(code: ProjectCode, own: OwnModules) -> str:
    """What shows that the project is Python 2, if anything does. One stray script does not."""
    old, files = python2_files(code.files), code.files
    new = sum(each.floor > (2, 7) for each in files)
    if code.wants_kernel:
        new += sum(python.startswith("3") for python in code.notebook_pythons)
    if old > new and old * 8 >= len(files):
        return "Python 2 syntax"
    if not new and not any(each.rules_out_python2 for each in files):
        return next((f"the implicit relative import in {p}" for p in _implicit(files, own)), "")
    return ""


def _implicit(files: list[Code], own: OwnModules) -> Iterator[str]:
    """Files that are imported as part of a package, and import a sibling by its bare name."""
    imported = {f".{name}." for code in files for name in code.always}
    for code in files:
        if any(name.startswith("sys.path") and s.is_certain for name, s in code.uses.items()):
            continue  # it may have put its own folder on the path
        tops = {name.partition(".")[0] for name in code.always} - STDLIB
        if any(own.is_sibling(top, code.path) and not look_up(top)[1] for top in tops):
            dotted = ".".join(code.path.removesuffix(".py").split("/")[-2:])
            if any(f".{dotted.removesuffix('.__init__')}." in name for name in imported):
                yield code.path


def pythons_of_code(files: list[Code], own: OwnModules, *, is_dated: bool) -> str:
    """A specifier for the Pythons that have the code's syntax and the modules that it names.

    Where a commit gives the date, only what runs on import counts: the rest may be dead code.
    """
    backported = {each.module for each in BACKPORTS.values()}
    clauses = {f"<{code.until}" for code in files if code.until not in ("", PYTHON_3)}
    clauses |= {">={}.{}".format(*code.floor) for code in files if code.floor > (2, 7)}
    clauses |= {">=3" for code in files if code.rules_out_python2}
    for code in files:
        for name, sighting in code.uses.items():
            top = name.partition(".")[0]
            counts = top in STDLIB and (sighting.is_certain or not is_dated)
            if counts and top not in backported and not own.has(name, code.path, False):
                clauses.update(pythons_with(name).split(","))
            is_abandoned = top in PYTHONS_OF_ABANDONED and sighting.is_certain
            if is_abandoned and not own.has(name, code.path, False):
                clauses.add(PYTHONS_OF_ABANDONED[top])
    # Whether a project is Python 2 is weighed apart.
    return ",".join(sorted(clauses - {"", "<3"}))


def _stated(tree: FolderTree, notes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for path, pattern in _VERSION_FILES.items():
        if match := re.search(pattern, read_text(tree, path) or "", re.MULTILINE):
            yield match[1], path
    for path, text in notes.items():
        lines = "\n".join(line[:1000] for line in text.split("\n"))
        if match := (_IN_DOCKERFILE if is_dockerfile(path) else _IN_COMMAND).search(lines):
            yield match[match.lastindex or 1], path


def _in_prose(notes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The newest that is named. `3.5+` names none."""
    for path, text in notes.items():
        named = [m[2] or m[1] for m in _IN_PROSE.finditer(text) if not m[3]]
        if named and not is_dockerfile(path):
            yield max(named, key=python_key), path


def _classified(tree: FolderTree) -> Iterator[tuple[str, str]]:
    for path in ("setup.py", "setup.cfg", "pyproject.toml"):
        listed = [v for v in _CLASSIFIER.findall(read_text(tree, path) or "") if v in PYTHONS]
        if listed:
            yield max(listed, key=python_key), f"the classifiers in {path}"
