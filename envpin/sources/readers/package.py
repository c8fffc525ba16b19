"""setup.py and setup.cfg, and a project that a file names with `-e .`."""

import configparser
import os
import re
from pathlib import Path

from packaging.requirements import Requirement

from envpin.base.document import line_of
from envpin.base.paths import shown
from envpin.distributions.declared import parse_config
from envpin.distributions.files import FolderTree, read_text
from envpin.distributions.syntax import parse, syntax_error
from envpin.distributions.tree import read_source_tree
from envpin.model.errors import InputError
from envpin.model.names import name_of, normalise
from envpin.model.release import Metadata
from envpin.sources.draft import Draft
from envpin.sources.entries import add_entry
from envpin.sources.readers import uv
from envpin.sources.readers.indexes import NamedIndexes

_EXTRA = re.compile(r"""(?:\s+and\s+)?extra\s*==\s*['"]([^'"]+)['"](?:\s+and\s+)?""")
_FILES = ("setup.py", "setup.cfg", "pyproject.toml")


def read(draft: Draft, path: Path) -> None:
    text = draft.read(path)
    if path.suffix.lower() == ".cfg":
        try:
            parse_config(text)
        except configparser.Error as error:
            line = getattr(error, "lineno", 0) or getattr(error, "errors", [(0,)])[0][0]
            raise InputError("not a valid setup.cfg", where=shown(path, line)) from None
    if path.suffix.lower() == ".py" and parse(text)[0] is None:
        problem, line = syntax_error(text)
        raise InputError(f"not valid Python 2 or 3: {problem}", where=shown(path, line))
    if path.name.lower() not in os.listdir(path.parent):
        raise InputError(f"installers read it only as {path.name.lower()}", hint="rename it")
    metadata = _add(draft, path.parent, draft.selection.extras, path)
    draft.name_project(metadata.name)


def add_own_requirements(draft: Draft, folder: Path, extras: tuple[str, ...], where: str) -> None:
    """Add what the project requires. It is not pinned itself, since the user works on it."""
    message = "the project itself is not locked, but its own requirements are"
    draft.tell("note", "own-project", message, where)
    declaring = next((folder / name for name in _FILES if (folder / name).is_file()), folder)
    earlier = len(draft.requirements)
    metadata = _add(draft, folder, (*extras, *draft.selection.extras), declaring)
    draft.own_needs += draft.requirements[earlier:]
    draft.name_project(metadata.name)
    manifest = folder / "pyproject.toml"
    if manifest.is_file() and draft.may_read(folder) and b"tool.uv" in manifest.read_bytes():
        uv.apply_settings(draft, draft.document(manifest), NamedIndexes(draft))


def _add(draft: Draft, folder: Path, extras: tuple[str, ...], path: Path) -> Metadata:
    tree = FolderTree(folder)
    metadata = read_source_tree(tree)
    if metadata.uncertain and draft.selection.ask_backend:
        metadata = draft.selection.ask_backend(folder, metadata)
    draft.set(exhaustive=False)
    draft.limit_python(metadata.requires_python, path.name)
    text = (read_text(tree, path.name) or "").lower()
    for repair in metadata.repairs:
        draft.tell("warning", "repaired", repair, shown(path))
    if metadata.uncertain:
        message = f"the project's requirements may be incomplete: {metadata.uncertain}"
        hint = "add the rest with --with; or --allow-build asks its backend, which runs its code"
        draft.tell("warning", "incomplete", message, shown(path), hint=hint)
    draft.extras |= {extra: set() for extra in metadata.extras}
    chosen = _with_nested(metadata, set(extras))
    for line in metadata.requires:
        its_extras = set(map(normalise, _EXTRA.findall(line)))
        for extra in its_extras:
            draft.extras[extra].add(name_of(line))
        if name_of(line) != metadata.name and (its_extras & chosen or not its_extras):
            written = re.split(r"[^\w.-]", line.strip())[0].lower()
            where = shown(path, line_of(text, "install_requires", written))
            add_entry(draft, _without_extra(line), where, folder)
    return metadata


def _with_nested(metadata: Metadata, extras: set[str]) -> set[str]:
    """Add the extras that these ask for, as in `all = ["project[a,b]"]`."""
    own = [line for line in metadata.requires if name_of(line) == metadata.name]
    for _ in own[:50]:
        for line in own:
            if extras & set(map(normalise, _EXTRA.findall(line))):
                extras |= set(map(normalise, Requirement(line).extras))
    return extras


def _without_extra(line: str) -> str:
    return _EXTRA.sub("", line).rstrip("; ")
