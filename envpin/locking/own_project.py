"""Where a project's own modules are imported from, so that it can be installed as an editable."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from envpin.distributions.contents import source_contents
from envpin.distributions.files import FolderTree
from envpin.distributions.modules import importable_modules, module_of
from envpin.model.lock import OwnProject

_PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")


def own_project(folder: Path, stored_as: str) -> OwnProject | None:
    """None if the folder has no modules."""
    tree = FolderTree(folder)
    if any(name in tree.paths for name in _PACKAGING):
        contents = source_contents(tree)
        if roots := _roots(contents.files, tree.paths):
            # A lone module may be a script, which importing would start.
            packages = [m for m in importable_modules(contents) if f"{m}.py" not in contents.files]
            return OwnProject(stored_as, roots, tuple(packages))
    if not any(map(module_of, tree.paths)):
        return None
    in_src = any(path.startswith("src/") and module_of(path) for path in tree.paths)
    roots = (".", "src") if in_src and "src/__init__.py" not in tree.paths else (".",)
    return OwnProject(stored_as, roots)


def _roots(installed: Iterable[str], paths: Collection[str]) -> tuple[str, ...]:
    """For each top-level name, the shortest way to one of its files."""
    samples = {path.partition("/")[0]: path for path in installed}.values()
    homes = (
        min((p.removesuffix(s) for p in paths if f"/{p}".endswith(f"/{s}")), key=len, default=None)
        for s in samples
    )
    return tuple(sorted({home.rstrip("/") or "." for home in homes if home is not None}))
