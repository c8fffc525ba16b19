"""Tells which reader a file needs."""

import re
from importlib import import_module
from pathlib import Path

from envpin.base.paths import shown
from envpin.base.text import decode
from envpin.model.errors import InputError
from envpin.sources.draft import Draft
from envpin.sources.lines import is_binary

_BY_NAME = {
    "pyproject.toml": "pyproject",
    **dict.fromkeys(("poetry.lock", "uv.lock", "pdm.lock"), "tool_lock"),
    **dict.fromkeys(("pipfile", "pipfile.lock"), "pipfile"),
    **dict.fromkeys(("setup.py", "setup.cfg"), "package"),
    "pixi.toml": "pixi",
    "pixi.lock": "conda_lock",
    "apt.txt": "apt",
}
_BY_PATTERN = (
    (r"pylock(\.[^.]+)?\.toml", "pylock"),
    (r".*conda-lock[\w.-]*\.ya?ml", "conda_lock"),
    (r"tox[\w.-]*\.ini", "tox"),
    (r"(.*\.)?(docker|container)file([._-](?!.*\b(py|md|ya?ml|dockerignore)$).*)?", "dockerfile"),
)
_BY_SUFFIX = {".yml": "conda", ".yaml": "conda", ".ipynb": "notebook", ".py": "script"}
_CONDA_LOCK = r"^version: \d+\n+(metadata|environments|platforms):"
_BY_CONTENT = (
    (r"^dependencies:", "conda"),
    (_CONDA_LOCK, "conda_lock"),
    (r"^\[(pypi-)?dependencies\]", "pixi"),
    (r"^lock-version *=.*\n(?!python-versions)", "pylock"),
    (r"^\[\[package\]\]", "tool_lock"),
    (r"^\[(project|tool\.poetry|dependency-groups)\b", "pyproject"),
    (r"^\[packages\]", "pipfile"),
    (r"^\[(tox|testenv)\]", "tox"),
    (r"\A(\s*+(#|ARG ).*+)*+\s*FROM +\S", "dockerfile"),
)
_MODEL_SUFFIX = re.compile(
    r"\.(pkl|pickle|pk|p|sav|joblib|model|h5|hdf5|keras|pt|pth|ckpt|bin)(\.(gz|bz2|xz|z|tar))?$"
)


def model_suffix(name: str) -> str:
    """Return the name's ending, such as `.pkl.gz`, if saved models often have it."""
    found = _MODEL_SUFFIX.search(name[-12:])
    return found[0] if found else ""


def kind_by_name(name: str) -> str:
    name = name.lower()
    matching = (kind for pattern, kind in _BY_PATTERN if re.fullmatch(pattern, name))
    return _BY_NAME.get(name) or next(matching, "") or _BY_SUFFIX.get(Path(name).suffix, "")


def kind_of(path: Path) -> str:
    """Return the reader's name for a file. One with an unusual name is judged by how it starts."""
    if (kind := kind_by_name(path.name)) not in ("", "conda"):
        return kind
    if path.name == "envpin.lock":
        hint = "lock its source again, or use `envpin sync` to install it"
        raise InputError("this is a lock, not a source", where=shown(path), hint=hint)
    raw = b""
    if path.is_file():
        with path.open("rb") as file:
            raw = file.read(8192)
    start = decode(raw)
    if kind:
        return "conda_lock" if re.search(_CONDA_LOCK, start, re.M) else kind
    is_data = raw.startswith(b"\x80") or is_binary(start) or model_suffix(path.name.lower())
    if is_data and path.suffix.lower() not in (".txt", ".in", ".pip"):
        return "model"  # its reader refuses any other binary file
    fallback = "profile" if path.suffix.lower() == ".toml" else "requirements"
    return next((kind for sign, kind in _BY_CONTENT if re.search(sign, start, re.M)), fallback)


def read_into(draft: Draft, path: Path, kind: str) -> None:
    import_module(f"envpin.sources.readers.{kind}").read(draft, path)
