"""Whose word counts. The user may do anything; a project names things; a server supplies data.

Every decision about a path, a secret or running code is made here. docs/trust.md states them.
"""

import os
import re
from pathlib import Path

from envpin.base.paths import shown
from envpin.model.errors import InputError

_ALLOWED = "ENVPIN_ALLOW_PATHS"
_PROJECT_FILES = (".txt", ".in", ".pip", ".toml", ".lock", ".py", ".cfg", ".yml", ".yaml", ".ipynb")


def may_run_code(given: bool | None) -> bool:
    """Tell whether this run gave `--allow-build`. A recorded flag is the project's word."""
    return given is True


def checkout_of(folder: Path) -> Path | None:
    """Return the top of the nearest git checkout that holds a folder."""
    folder = Path(os.path.abspath(folder))
    return next((up for up in (folder, *folder.parents) if os.path.lexists(up / ".git")), None)


def repository_of(folder: Path) -> Path | None:
    """Return the top of a folder's checkout, or of its parent project's if that is a submodule."""
    top = checkout_of(_real(folder))
    above = top and checkout_of(top.parent)
    return above if above and (above / ".gitmodules").is_file() else top


def is_within(path: Path, tree: Path) -> bool:
    """Tell whether `path` leads into the tree, or to a place that the user allowed.

    `.git` is apart.
    """
    real = _real(path)
    allowed = filter(None, os.environ.get(_ALLOWED, "").split(os.pathsep))
    if any(real.is_relative_to(_real(Path(each))) for each in allowed):
        return True
    top = _real(tree)
    return real.is_relative_to(top) and ".git" not in real.relative_to(top).parts


def check_input(path: Path, source_folder: Path, where: str = "") -> bool:
    """Refuse a file that a source may not have read. False if it may, but the user should know.

    Outside git, a project has no known edge, so the files beyond its folder are judged by name.
    """
    repository = repository_of(source_folder)
    if is_within(path, repository or source_folder):
        return True
    if repository is None and _is_project_file(path):
        return False
    raise _leads_outside(path, where)


def check_recorded_source(source: Path, lock_folder: Path) -> None:
    """Refuse a lock's source that lies far from it and is no dependency file."""
    is_near = is_within(source, repository_of(lock_folder) or Path())
    if not is_near and source.is_file() and not _is_project_file(source):
        raise _leads_outside(source, shown(lock_folder))


def _is_project_file(path: Path) -> bool:
    real = _real(path)
    if real.suffix.lower() == ".txt" and not _is_in_current_folder(real):  # it may hold a key
        return bool(re.search(r"(?i)req|constraint|depend", f"{real.parent.name}/{real.name}"))
    return real.suffix.lower() in _PROJECT_FILES or real.name.lower() == "pipfile"


def _is_in_current_folder(real: Path) -> bool:
    return real.is_relative_to(_real(Path())) and not _holds_home(_real(Path()))


def _holds_home(folder: Path) -> bool:
    return _real(Path(os.path.expanduser("~"))).is_relative_to(folder)


def check_output(path: Path) -> None:
    """Refuse to write through a symbolic link that may have come with a project, and leaves it."""
    path = path.absolute()
    for link in filter(os.path.islink, (*reversed(path.parents), path)):
        tree = repository_of(link.parent) or _unversioned_project(link.parent)
        if tree and not is_within(link, tree):
            raise _leads_outside(link)


def _unversioned_project(folder: Path) -> Path | None:
    """Guess a folder's project without git: the current folder, or the one directly in it."""
    here, real = _real(Path()), _real(folder)
    if not real.is_relative_to(here):
        return None
    project = here.joinpath(*real.relative_to(here).parts[:1])
    return None if _holds_home(project) else project


def is_plainly_below(folder: Path, path: Path) -> bool:
    """Tell whether no folder between the two is a symbolic link. `path` itself may be one."""
    return _real(path.parent) == _real(folder) / path.parent.relative_to(folder)


def check_below(folder: Path, path: Path) -> None:
    if not is_plainly_below(folder, path):
        message = "envpin does not write through a symbolic link inside its output"
        raise InputError(message, where=shown(path.parent), hint="remove the link")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _leads_outside(path: Path, where: str = "") -> InputError:
    return InputError(
        f"{shown(path)} leads outside the project" + _destination(path),
        where=where,
        hint=f"if you trust the project, set {_ALLOWED}={_real(path).parent}",
    )


def _destination(path: Path) -> str:
    return f", to {_real(path)}" if os.path.islink(path) else ""
