"""The vote on which Python a project was written for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from envpin.distributions.files import FolderTree, read_text
from envpin.knowledge.backports import BACKPORTS
from envpin.knowledge.stdlib import python_key
from envpin.model.claim import Claim, Strength
from envpin.model.pythons import PYTHONS
from envpin.model.target import Target
from envpin.sources.draft import Draft
from envpin.sources.folder.evidence.code import python2_sign
from envpin.sources.folder.evidence.facts import ProjectFacts
from envpin.sources.folder.evidence.readme import is_dockerfile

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
    """One vote."""

    python: str
    source: str
    weight: float
    strength: Strength = "prose"


def vote_on_python(draft: Draft, tree: FolderTree, facts: ProjectFacts) -> None:
    """Add a claim for each clue. Those of the Python with the most votes come first."""
    if draft.spec.python:
        return
    clues = [clue for clue in _clues(draft, tree, facts) if clue.python in PYTHONS]
    stated = SpecifierSet(draft.spec.requires_python)
    is_python2 = any(clue.strength == "code" for clue in clues)
    floor = (2, 7) if is_python2 else max((c.floor for c in facts.code.files), default=(2, 7))
    possible = [
        clue
        for clue in clues
        if stated.contains(Target(clue.python).full_python)
        and (python_key(clue.python) >= floor or clue.strength == "declaration")
    ]

    def votes(clue: Clue) -> float:
        # Five Dockerfiles that were copied from one are one voice.
        return sum({other.weight for other in possible if other.python == clue.python})

    for clue in sorted(clues, key=lambda clue: -votes(clue)):
        draft.claim(Claim.of_python(clue.python, clue.strength, clue.source))
    narrowed = stated & ">={}.{}".format(*floor)
    if possible:
        draft.set(python=max(possible, key=votes).python)
    elif floor > (2, 7) and 0 < _count(narrowed) < _count(stated):
        draft.set(requires_python=str(narrowed))


def _clues(draft: Draft, tree: FolderTree, facts: ProjectFacts) -> Iterator[Clue]:
    for path, pattern in _VERSION_FILES.items():
        if match := re.search(pattern, read_text(tree, path) or "", re.MULTILINE):
            yield Clue(match[1], path, 9, "declaration")
    yield from (Clue(*each, 4) for each in _in_commands(facts.notes))
    for path, other in facts.passed_over.items():
        if not path.endswith(".ipynb"):
            yield Clue(other.spec.python, path, 4)
    if sign := python2_sign(facts):
        yield Clue("2.7", sign, 4, "code")
    yield from (Clue(*each, 2) for each in _in_prose(facts.notes))
    common = Counter(".".join(each.split(".")[:2]) for each in sorted(facts.code.notebook_pythons))
    weak = [Clue(version, "notebook metadata", 1.5) for version, _ in common.most_common(1)]
    weak += [Clue(*each, 1) for each in _classified(tree)]
    yield from (clue for clue in weak if not _is_stale(draft, clue.python))
    pinned = {need.name for need in draft.requirements if "==" in need.text.partition(";")[0]}
    if sum(BACKPORTS[name].marks_python2 for name in pinned & BACKPORTS.keys()) >= 3:
        yield Clue("2.7", "the Python 2 backports that it pins", 0.9)


def _count(pythons: SpecifierSet) -> int:
    return sum(pythons.contains(Target(version).full_python) for version in PYTHONS)


def _is_stale(draft: Draft, version: str) -> bool:
    committed = draft.spec.committed
    if not committed or version not in PYTHONS or version == "2.7":
        return False
    return committed.year - PYTHONS[version].released.year > STALE_YEARS


def _in_commands(notes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for path, text in notes.items():
        lines = "\n".join(line[:1000] for line in text.split("\n"))
        if match := (_IN_DOCKERFILE if is_dockerfile(path) else _IN_COMMAND).search(lines):
            yield match[match.lastindex or 1], path


def _in_prose(notes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the newest Python that each file's sentences name. `3.5+` names none."""
    for path, text in notes.items():
        named = [m[2] or m[1] for m in _IN_PROSE.finditer(text) if not m[3]]
        if named and not is_dockerfile(path):
            yield max(named, key=python_key), path


def _classified(tree: FolderTree) -> Iterator[tuple[str, str]]:
    for path in ("setup.py", "setup.cfg", "pyproject.toml"):
        listed = [v for v in _CLASSIFIER.findall(read_text(tree, path) or "") if v in PYTHONS]
        if listed:
            yield max(listed, key=python_key), f"the classifiers in {path}"
