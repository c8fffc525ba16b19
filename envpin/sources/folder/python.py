"""Which Python a project was written for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from packaging.specifiers import SpecifierSet

from envpin.base.paths import shown
from envpin.distributions.files import FolderTree, read_text
from envpin.knowledge.backports import BACKPORTS
from envpin.knowledge.stdlib import python_key
from envpin.model.target import PYTHONS, Target
from envpin.sources.draft import Draft
from envpin.sources.folder.code import Code
from envpin.sources.folder.hints import is_dockerfile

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


def choose_python(
    draft: Draft,
    tree: FolderTree,
    notes: Mapping[str, str],
    files: list[Code],
    of_other_files: Iterable[tuple[str, str]],
    of_notebooks: list[str],
) -> None:
    """The first evidence that the project's stated range and its syntax allow."""
    if draft.spec.python:
        return
    allowed = SpecifierSet(draft.spec.requires_python)
    is_python2 = _is_python2(files)
    floor = (2, 7) if is_python2 else max((code.floor for code in files), default=(2, 7))
    evidence = [*_stated(tree, notes), *of_other_files]
    evidence += [("2.7", "Python 2 syntax")] if is_python2 else []
    evidence += _in_prose(notes)
    common = Counter(".".join(version.split(".")[:2]) for version in sorted(of_notebooks))
    weak = [(version, "notebook metadata") for version, _ in common.most_common(1)]
    evidence += [each for each in (*weak, *_classified(tree)) if not _is_stale(draft, each[0])]
    pinned = {need.name for need in draft.requirements if "==" in need.text.partition(";")[0]}
    if sum(BACKPORTS[name].marks_python2 for name in pinned & BACKPORTS.keys()) >= 3:
        evidence.append(("2.7", "the Python 2 backports that it pins"))
    for version, source in evidence:
        if version not in PYTHONS or not allowed.contains(Target(version).full_python):
            continue
        if python_key(version) >= floor or source in _VERSION_FILES:
            draft.name_python(version, source, shown(tree.root))
            return
    limited = allowed & f">={floor[0]}.{floor[1]}"
    if floor > (2, 7) and 0 < _count(limited) < _count(allowed):
        source = draft.spec.python_evidence or "the code's syntax"
        draft.set(requires_python=str(limited), python_evidence=source)


def _count(pythons: SpecifierSet) -> int:
    return sum(pythons.contains(Target(version).full_python) for version in PYTHONS)


def _is_stale(draft: Draft, version: str) -> bool:
    committed = draft.spec.committed
    if not committed or version not in PYTHONS or version == "2.7":
        return False
    return committed.year - PYTHONS[version][0].year > STALE_YEARS


def _is_python2(files: list[Code]) -> bool:
    """One stray script does not make a project Python 2."""
    old = sum(code.python2 for code in files)
    return old > sum(code.floor > (2, 7) for code in files) and old * 8 >= len(files)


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
