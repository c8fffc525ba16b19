"""pyproject.toml: PEP 621 and dependency groups. Each tool's own table has its own reader."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

from envpin.base.document import Document
from envpin.distributions.files import table
from envpin.distributions.lenient import mend_requirement, mend_specifier, with_marker
from envpin.model.errors import InputError
from envpin.model.names import name_of, normalise
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.readers import package, pdm, poetry, uv
from envpin.sources.readers.indexes import NamedIndexes

Trail = tuple[str, ...]

_FLIT = ("tool", "flit", "metadata")  # what flit read before PEP 621, with other names for its keys
_PROJECT_ROOT = re.compile(r"file:/+\$\{PROJECT_ROOT\}|\{root:uri\}")  # PDM's and Hatch's


def read(draft: Draft, path: Path) -> None:
    document = draft.document(path)
    project, of_poetry = document.at(dict, "project"), document.at(dict, *poetry.TOP)
    of_flit = document.at(dict, *_FLIT)
    names = (project.get("name"), of_poetry.get("name"), *map(of_flit.get, ("dist-name", "module")))
    draft.name_project(next(filter(None, names), None))
    python = document.at(str, *(_FLIT if of_flit else ("project",)), "requires-python")
    draft.limit_python(mend_specifier(python), "requires-python in pyproject.toml")
    lists, indexes = _Lists(draft, document), NamedIndexes(draft)
    if document.at(dict, "tool", "pixi"):
        from envpin.sources.readers import pixi

        pixi.read_tables(draft, document, ("tool", "pixi"))
    if "dependencies" in document.strings("project", "dynamic") and not of_poetry:
        package.read(draft, path)
    else:
        lists.read_project()
    lists.read_groups()
    if of_poetry:
        poetry.read_tables(draft, document, indexes)
    pdm.apply_settings(draft, document, indexes)
    uv.apply_settings(draft, document, indexes)


class _Lists:
    """The lists of PEP 508 requirements."""

    def __init__(self, draft: Draft, document: Document) -> None:
        self._draft, self._document = draft, document
        self._required: Trail = ("project", "dependencies")
        self._optional: Trail = ("project", "optional-dependencies")
        if document.at(dict, *_FLIT):
            self._required, self._optional = (*_FLIT, "requires"), (*_FLIT, "requires-extra")
        self._extras = {normalise(key): key for key in document.at(dict, *self._optional)}
        self._added: set[tuple[str, str]] = set()

    def read_project(self) -> None:
        for extra, key in self._extras.items():
            texts = self._document.strings(*self._optional, key)
            self._draft.extras[extra] = set(map(name_of, texts))
        self._add_all(self._required, "")
        for extra in self._draft.selection.extras:
            self._add_extra(extra, "")

    def read_groups(self) -> None:
        document, draft = self._document, self._draft
        older = {
            key: ("tool", "pdm", "dev-dependencies", key)
            for key in document.at(dict, "tool", "pdm", "dev-dependencies")
        }
        lists = [(key, _texts(document, trail)) for key, trail in older.items()]
        if "dev-dependencies" in document.at(dict, "tool", "uv"):
            lists.append(("dev", _texts(document, ("tool", "uv", "dev-dependencies"))))
        for key in document.at(dict, "dependency-groups"):
            lists.append((key, list(_group(document, key, (), set()))))
        for key, members in lists:
            names = draft.groups.setdefault(normalise(key), set())
            names.update(name_of(text) for text, _ in members)
            for text, trail in members if normalise(key) in draft.selection.groups else ():
                self._add(text, trail, "")

    def _add_extra(self, extra: str, marker: str) -> None:
        if extra in self._extras and self._added.isdisjoint({(extra, ""), (extra, marker)}):
            self._added.add((extra, marker))
            self._add_all((*self._optional, self._extras[extra]), marker)

    def _add_all(self, trail: Trail, marker: str) -> None:
        for text in self._document.strings(*trail):
            self._add(text, trail, marker)

    def _add(self, text: str, trail: Trail, marker: str) -> None:
        folder, where = self._document.path.parent, self._document.where(*trail, text)
        own = mend_requirement(text) if name_of(text) == self._draft.project else None
        if own:  # `all = ["project[a,b]"]`
            parsed = Requirement(own)
            for extra in sorted(map(normalise, parsed.extras)):
                if extra in self._extras:
                    self._add_extra(extra, str(parsed.marker or "") or marker)
                elif extra in self._draft.extras:  # a dynamic one
                    _, asked = self._draft.own_mentions.get(where, (folder, ()))
                    self._draft.own_mentions[where] = (folder, (*asked, extra))
            return
        root = Path(os.path.abspath(folder)).as_uri()
        text = _PROJECT_ROOT.sub(lambda _: root, re.sub(r"^-e +", "", text))
        add_entry(self._draft, with_marker(text, marker), where, folder)


def _texts(document: Document, trail: Trail) -> list[tuple[str, Trail]]:
    return [(text, trail) for text in document.strings(*trail)]


def _group(
    document: Document, key: str, above: tuple[str, ...], seen: set[str]
) -> Iterator[tuple[str, Trail]]:
    """Yield each requirement of a group and of those that it includes, with its own group."""
    keys = {normalise(name): name for name in document.at(dict, "dependency-groups")}
    for item in document.at(list, "dependency-groups", key):
        if isinstance(item, str):
            yield item, ("dependency-groups", key)
            continue
        included = keys.get(normalise(str(table(item).get("include-group"))))
        if included is None or included in (*above, key) or len(above) > 20:
            problem = "a group that does not exist" if included is None else "itself"
            where = document.where("dependency-groups", key)
            raise InputError(f"the group `{key}` includes {problem}", where=where)
        if included not in seen:
            seen.add(included)
            yield from _group(document, included, (*above, key), seen)
