"""Makes and unmakes a virtual environment, for any Python from 2.7."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from envpin.base.paths import TEMPORARY_PREFIX, remove_tree
from envpin.environments.interpreters import Interpreter
from envpin.environments.logs import excerpt
from envpin.environments.process import call
from envpin.environments.removal import files_of, installed_in, remove
from envpin.environments.venv import State, Venv
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.settings import Progress

# What making a virtual environment puts beside the packages' scripts.
_OWN_SCRIPTS = re.compile(
    r"python[\d.w]*(\.exe)?|pip3?(\.bat)?|(de)?activate(_this\.py|\.(bat|csh|fish|nu|ps1))?|pydoc\.bat",
    re.IGNORECASE,
)
_OWN_FOLDERS = ("bin", "Scripts", "lib", "Lib", "lib64", "include", "Include")
_NO_PIP = "This environment holds no pip. To add a package, run envpin lock with --with NAME."
VARIABLES_FILE = "envpin-variables.pth"
_ACTIVATE = """\
type deactivate >/dev/null 2>&1 && deactivate
_OLD_VIRTUAL_PATH=$PATH
deactivate() {{
    PATH=$_OLD_VIRTUAL_PATH
    unset VIRTUAL_ENV _OLD_VIRTUAL_PATH
    unset -f deactivate
}}
export VIRTUAL_ENV={root}
export PATH="$VIRTUAL_ENV/bin:$PATH"
"""


def refuse_unless_ours(venv: Venv) -> None:
    """Only an empty folder or a virtual environment may be changed."""
    root, hint = venv.root, "give --venv a new or empty folder"
    if root.exists() and not root.is_dir():
        raise InputError("this is a file, not a folder", where=str(root), hint=hint)
    if root.resolve() == Path(sys.prefix).resolve():
        raise InputError("envpin itself runs from this environment", where=str(root), hint=hint)
    names = {path.name for path in root.iterdir()} if root.exists() else set()
    names = {name for name in names if not name.startswith((TEMPORARY_PREFIX, ".envpin-guard"))}
    is_ours = venv.state_file.name in names
    if names and not is_ours and ("conda-meta" in names or "pyvenv.cfg" not in names):
        raise InputError(
            "this folder is not a virtual environment, so it was left alone",
            where=str(root),
            hint=hint,
        )


def refuse_unless_clear(venv: Venv) -> None:
    """Conda packages write all over a folder, where they could replace a file of the user's."""
    if venv.is_conda:
        return
    recorded = {path for each in installed_in(venv) for path in files_of(each, venv)}
    for parent, folders, names in os.walk(venv.root):
        folders[:] = [
            n for n in folders if n != "site-packages" and not n.startswith((".", "python"))
        ]
        paths = (os.path.join(parent, n) for n in names if not _OWN_SCRIPTS.fullmatch(n))
        theirs = [p for p in paths if p not in recorded and not os.path.islink(p)]
        if theirs and parent != str(venv.root):
            raise InputError(
                f"the lock's conda packages need a folder of their own, and {theirs[0]} is here",
                where=str(venv.root),
                hint="give --venv a new or empty folder",
            )


def empty(venv: Venv, state: State) -> None:
    """Remove every distribution but conda's. What no record lists goes only if envpin made it."""
    for site in _site_folders(venv):
        home = replace(venv, minor=site.parent.name.removeprefix("python"))
        for installed in installed_in(home, state.conda_entries):
            remove(installed, home)
        for path in [] if state.is_adopted else list(site.iterdir()):
            if path.name not in state.conda_entries:
                remove_tree(path)


def dismantle(venv: Venv) -> None:
    """Take the Python out of an emptied virtual environment, and leave whatever else is there."""
    paths = [path for path in venv.scripts.glob("*") if _OWN_SCRIPTS.fullmatch(path.name)]
    paths += [venv.root / "pyvenv.cfg", *venv.root.glob("lib/python2.7/site.py*")]
    links = ("lib64", "lib/libpython2*", "lib/python2.7/*", "include/python2.7/*")
    paths += [path for pattern in links for path in venv.root.glob(pattern) if path.is_symlink()]
    for path in paths:
        path.unlink(missing_ok=True)
    for folder in _OWN_FOLDERS:
        for parent, _, _ in os.walk(venv.root / folder, topdown=False):
            with suppress(OSError):
                os.rmdir(parent)


def _site_folders(venv: Venv) -> list[Path]:
    """An earlier Python's too."""
    found = venv.root.glob("Lib/site-packages" if os.name == "nt" else "lib/python*/site-packages")
    return [site for site in found if not (site.is_symlink() or site.parent.is_symlink())]


def write_activate(venv: Venv) -> None:
    if os.name != "nt":
        (venv.scripts / "activate").write_text(_ACTIVATE.format(root=shlex.quote(str(venv.root))))


def create(venv: Venv, interpreter: Interpreter, progress: Progress) -> None:
    if interpreter.minor == "2.7":
        _create_for_python2(venv, interpreter)
        return
    command = [interpreter.path, "-I", "-m", "venv", "--without-pip", str(venv.root)]
    if (outcome := call(command, progress)).status:
        message = f"cannot make a virtual environment:\n{excerpt(outcome.log)}"
        raise SurroundingsError(message, where=str(venv.root))


def set_variables(venv: Venv, variables: Mapping[str, str], programs: Sequence[str]) -> None:
    """Python sets the variables as it starts, and extends PATH, so they hold without activation."""
    path = venv.site_packages / VARIABLES_FILE
    lines = [f"import os; os.environ.setdefault({k!a}, {v!a})\n" for k, v in variables.items()]
    if programs:
        lines.append(
            f"import os; p = {os.pathsep.join([*programs, ''])!a}; "
            "q = os.environ.get('PATH', os.defpath); "
            "os.environ['PATH'] = q if q.startswith(p) else p + q\n"
        )
    if lines:
        path.write_text("".join(lines))
    else:
        path.unlink(missing_ok=True)


def guard_pip(venv: Venv, has_pip: bool) -> None:
    """Else `pip install` in an activated environment would reach the host's Python."""
    for name in ("pip.bat", "pip3.bat") if os.name == "nt" else ("pip", "pip3"):
        path, start = venv.scripts / name, "@" if os.name == "nt" else "#!/bin/sh\n"
        guard = f"{start}echo {_NO_PIP} >&2 && exit 1\n"
        if not has_pip and not os.path.lexists(path):
            path.parent.mkdir(exist_ok=True)
            path.write_text(guard)
            path.chmod(0o755)
        elif has_pip and path.is_file() and path.read_text(errors="replace") == guard:
            path.unlink()


def _create_for_python2(venv: Venv, interpreter: Interpreter) -> None:
    """Python 2 has no venv, but a copy of its executable takes the nearest library as its own."""
    if os.name == "nt":
        raise SurroundingsError(
            "envpin cannot make a Python 2.7 environment on Windows",
            hint="lock again with --native always, which gives it a Python of its own",
        )
    stdlib, library = Path(interpreter.stdlib), venv.site_packages.parent
    venv.site_packages.mkdir(parents=True, exist_ok=True)
    venv.scripts.mkdir(exist_ok=True)
    shutil.copy(interpreter.path, venv.python)
    for alias in ("python2", "python2.7"):
        (venv.scripts / alias).symlink_to("python")
    for entry in stdlib.iterdir():
        if entry.name != "site-packages" and entry.stem not in ("site", "EXTERNALLY-MANAGED"):
            (library / entry.name).symlink_to(entry)
    site = (stdlib / "site.py").read_bytes()
    site = site.replace(b"ENABLE_USER_SITE = None", b"ENABLE_USER_SITE = False", 1)
    (library / "site.py").write_bytes(site)
    for shared in stdlib.parent.glob("libpython2.7*"):
        (library.parent / shared.name).symlink_to(shared)
    # Packages add headers of their own, which must not reach the base Python.
    headers = venv.root / "include/python2.7"
    headers.mkdir(parents=True, exist_ok=True)
    for header in stdlib.parent.parent.glob("include/python2.7/*.h"):
        (headers / header.name).symlink_to(header)
    write_activate(venv)
    home = Path(interpreter.path).parent
    (venv.root / "pyvenv.cfg").write_text(f"home = {home}\nversion = {interpreter.version}\n")
