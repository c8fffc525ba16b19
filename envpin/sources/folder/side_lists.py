"""Finds what a project declares for a purpose, such as testing, outside its main declaration."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.lenient import with_marker
from envpin.distributions.project import SourceProject, strings
from envpin.knowledge.import_map import is_well_known
from envpin.model.errors import InputError
from envpin.model.spec import Need
from envpin.sources.draft import Draft, Selection
from envpin.sources.folder.declarations import Declarations
from envpin.sources.kinds import kind_of
from envpin.sources.lines import parse_need
from envpin.sources.readers.options import parse_options, words
from envpin.sources.readers.shell import installs
from envpin.sources.readers.tox import Tox
from envpin.sources.reading import read_file

_MOST_FILES = 12
_LIST = re.compile(
    r"((requirements|reqs|ci|tests?(/units?)?|testing|examples?|notebooks?)/)?"
    r"([\w.-]*(requirements?|deps)[\w.-]*|(?<=requirements/)[\w.-]+)\.(txt|in|pip)"
)
_CI = re.compile(
    r"\.(travis|gitlab-ci|appveyor)\.yml|\.circleci/config\.yml|\.github/workflows/[^/]*\.ya?ml"
    r"|azure-pipelines\.yml"
)
_ANY_PYTHON = re.compile(r"(py\{?[\d,.]*\}?,?)*")  # a condition of tox's on nothing else
_NOX_INSTALL = re.compile(r"session\.install\(([^)]{0,2000})\)")
_FOR_ANOTHER_JOB = re.compile(r"lint|docs?\b|commit|style|typing|release|mypy|gpu|integration")


class Listed(NamedTuple):
    """One requirement, and the file or the extra that lists it."""

    need: Need
    origin: str


class Lists:
    """Reads those lists. One that cannot be read is passed over, since none may block a lock."""

    def __init__(self, tree: FolderTree, found: Declarations) -> None:
        self._tree = tree
        drafts = {found.path: found.chosen, **found.passed_over}
        self._drafts = {path: draft for path, draft in drafts.items() if draft and "/" not in path}

    def named(self, pattern: str) -> Iterator[Listed]:
        """Yield the requirements of the extras, groups and files whose names have such a word."""
        word = re.compile(rf"(?<![a-z])({pattern})(?![a-z])")
        for path, draft in self._drafts.items():
            for name in filter(word.search, sorted({*draft.extras, *draft.groups})):
                if not _FOR_ANOTHER_JOB.search(name):
                    yield from self._part(path, draft, name)
        paths = [
            p for p in self._tree.paths if _LIST.fullmatch(p.lower()) and word.search(p.lower())
        ]
        for path in sorted(paths, key=len)[:_MOST_FILES]:
            if not _FOR_ANOTHER_JOB.search(path.lower()):
                yield from self._file(path)

    def of_setup(self) -> Iterator[Listed]:
        """Yield what `tests_require` lists."""
        project = SourceProject(self._tree)
        listed = project.setup.keywords.get("tests_require")
        configured = project.config.get("options", {}).get("tests_require", "")
        lines = listed.splitlines() if isinstance(listed, str) else strings(listed)
        return _parsed([*lines, *configured.splitlines()], "tests_require")

    def of_tox(self) -> Iterator[Listed]:
        """Yield what tox installs in its default environment."""
        if not (text := read_text(self._tree, "tox.ini")):
            return
        with suppress(InputError):
            tox = Tox(text, self._tree.root / "tox.ini")
            for condition, line in tox.conditional_lines("deps"):
                if option := re.fullmatch(r"-U?r *(\S+)", line):
                    yield from self._file(option[1]) if _ANY_PYTHON.fullmatch(condition) else ()
                elif _ANY_PYTHON.fullmatch(condition):
                    yield from _parsed([line], "tox.ini", _marker_of(condition))
            for condition, line in tox.conditional_lines("extras"):
                if _ANY_PYTHON.fullmatch(condition):
                    yield from self._extras(re.findall(r"[\w.-]+", line))

    def of_scripts(self) -> Iterator[Listed]:
        """Yield what nox and the CI files install, for any job."""
        calls = _NOX_INSTALL.findall(read_text(self._tree, "noxfile.py") or "")
        commands = [("noxfile.py", re.findall(r"""["']([^"']+)["']""", call)) for call in calls]
        for path in [path for path in self._tree.paths if _CI.fullmatch(path)][:_MOST_FILES]:
            for line in (read_text(self._tree, path) or "").replace("\\\n", " ").splitlines():
                found = installs(line[:2000]) if "install" in line else ()
                commands += [(path, words(each.arguments)) for each in found if each.tool == "pip"]
        for path, arguments in commands:
            with suppress(InputError):
                for option, value in parse_options(arguments):
                    if option == "requirement":
                        yield from self._file(value)
                    elif own := re.fullmatch(r"\.\[(.*)\]", value):
                        yield from self._extras(own[1].split(","))
                    elif not option:
                        yield from _parsed([value], path)

    def _extras(self, names: Iterable[str]) -> Iterator[Listed]:
        for name in map(str.strip, names):
            for path, draft in self._drafts.items():
                yield from self._part(path, draft, name) if name in draft.extras else ()

    def _part(self, path: str, draft: Draft, name: str) -> Iterator[Listed]:
        is_extra = name in draft.extras
        selection = Selection(extras=(name,)) if is_extra else Selection(groups=(name,))
        origin = f"the {'extra' if is_extra else 'group'} `{name}`"
        always = {need.text for need in draft.requirements}
        return (Listed(n, origin) for n in self._read(path, selection) if n.text not in always)

    def _file(self, path: str) -> Iterator[Listed]:
        path = path.removeprefix("./")
        python = re.search(r"py(?:thon)?-?[23]|(?<!\d)27(?!\d)", path.lower())
        marker = _marker_of(python[0] if python else "")
        for need in self._read(path, Selection()) if path in self._tree.paths else ():
            yield Listed(replace(need, text=with_marker(need.text, marker)), path)

    def _read(self, path: str, selection: Selection) -> list[Need]:
        file = self._tree.root / path
        try:
            draft = read_file(file, kind_of(file), selection)
        except InputError:
            return []
        # A list with an index of its own may name private packages, which are strangers' elsewhere.
        indexes = draft.spec.indexes
        is_public = not (
            indexes.index_url or indexes.extra_urls or indexes.find_links or indexes.tied
        )
        return [
            need
            for need in draft.requirements
            if need.name and not need.origin and (is_public or is_well_known(need.name))
        ]


def _parsed(lines: Iterable[str], origin: str, marker: str = "") -> Iterator[Listed]:
    for line in (re.sub(r"(^|\s)#.*", "", line).strip() for line in lines):
        with suppress(InputError):
            if re.match(r"[A-Za-z0-9][\w.-]*($|[ \[<>=!~;])", line):
                need = parse_need(with_marker(line, marker), origin)
                yield from () if need.origin else [Listed(need, origin)]


def _marker_of(pythons: str) -> str:
    """Return a marker for a name such as `py27`, if that stands for only Python 2 or only 3."""
    majors = set(re.findall(r"(?<![\d.])[23]", pythons))
    return {"2": 'python_version < "3"', "3": 'python_version >= "3"'}.get("".join(majors), "")
