"""Tells which reader a file needs."""

import re
from importlib import import_module
from pathlib import Path

from envpin.base.paths import shown
from envpin.base.text import decode
from envpin.model.errors import InputError
from envpin.sources.corrections import correct
from envpin.sources.draft import Draft, Selection

_BY_NAME = {
    "pyproject.toml": "pyproject",
    **dict.fromkeys(("poetry.lock", "uv.lock", "pdm.lock"), "tool_lock"),
    **dict.fromkeys(("pipfile", "pipfile.lock"), "pipfile"),
    **dict.fromkeys(("setup.py", "setup.cfg"), "package"),
}
_BY_SUFFIX = {".yml": "conda", ".yaml": "conda", ".ipynb": "notebook", ".py": "script"}
_BY_CONTENT = (
    (r"^dependencies:", "conda"),
    (r"^lock-version *=.*\n(?!python-versions)", "pylock"),
    (r"^\[\[package\]\]", "tool_lock"),
    (r"^\[(project|tool\.poetry|dependency-groups)\b", "pyproject"),
    (r"^\[packages\]", "pipfile"),
)


def kind_by_name(name: str) -> str:
    name = name.lower()
    if re.fullmatch(r"pylock(\.[^.]+)?\.toml", name):
        return "pylock"
    return _BY_NAME.get(name) or _BY_SUFFIX.get(Path(name).suffix, "")


def kind_of(path: Path) -> str:
    """Return the reader's name for a file. One with an unusual name is judged by how it starts."""
    if kind := kind_by_name(path.name):
        return kind
    if path.name == "envpin.lock":
        hint = "lock its source again, or use `envpin sync` to install it"
        raise InputError("this is a lock, not a source", where=shown(path), hint=hint)
    start = ""
    if path.is_file():
        with path.open("rb") as file:
            start = decode(file.read(8192))
    fallback = "profile" if path.suffix.lower() == ".toml" else "requirements"
    return next((kind for sign, kind in _BY_CONTENT if re.search(sign, start, re.M)), fallback)


def read_file(path: Path, kind: str, selection: Selection) -> Draft:
    """Read and correct a dependency file. Raises InputError with every fault of the file."""
    draft = Draft(path.name.partition(".")[0], selection)
    try:
        import_module(f"envpin.sources.readers.{kind}").read(draft, path)
        for where, (folder, extras) in list(draft.own_mentions.items()):
            from envpin.sources.readers.package import add_own_requirements

            add_own_requirements(draft, folder, extras, where)
    except InputError as error:
        draft.fault(error, shown(path))
    draft.raise_faults()
    correct(draft)
    return draft
