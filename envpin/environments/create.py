"""Makes an empty virtual environment, for any Python from 2.7."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from envpin.base.paths import TEMPORARY_PREFIX
from envpin.environments.interpreters import Interpreter
from envpin.environments.logs import excerpt
from envpin.environments.process import call
from envpin.environments.removal import removable, remove
from envpin.environments.venv import State, Venv
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.settings import Progress

_PARTS = (
    *("bin", "lib/python[23].*", "lib/libpython2*", "include/python[23].*", "include/site"),
    *("Scripts", "Lib/site-packages", "pyvenv.cfg"),
)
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
    if names and ("conda-meta" in names or not names & {"pyvenv.cfg", venv.state_file.name}):
        raise InputError(
            "this folder is not a virtual environment, so it was left alone",
            where=str(root),
            hint=hint,
        )


def create(venv: Venv, interpreter: Interpreter, progress: Progress) -> None:
    """Replaces an environment's own folders, and leaves whatever else lies beside them."""
    venv.write_state(State())
    for installed in (removable(venv) or {}).values():
        remove(installed, venv)  # data files lie outside those folders
    for path in [path for pattern in _PARTS for path in venv.root.glob(pattern)]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    if interpreter.minor == "2.7":
        _create_for_python2(venv, interpreter)
        return
    command = [interpreter.path, "-I", "-m", "venv", "--without-pip", str(venv.root)]
    if (outcome := call(command, progress)).status:
        message = f"cannot make a virtual environment:\n{excerpt(outcome.log)}"
        raise SurroundingsError(message, where=str(venv.root))


def set_variables(venv: Venv, variables: Mapping[str, str]) -> None:
    """Python sets the lock's variables as it starts, so they hold without activation."""
    path = venv.site_packages / "envpin-variables.pth"
    lines = [f"import os; os.environ.setdefault({k!a}, {v!a})\n" for k, v in variables.items()]
    if lines:
        path.write_text("".join(lines))
    else:
        path.unlink(missing_ok=True)


def _create_for_python2(venv: Venv, interpreter: Interpreter) -> None:
    """Python 2 has no venv, but a copy of its executable takes the nearest library as its own."""
    if os.name == "nt":
        raise SurroundingsError(
            "envpin cannot make a Python 2.7 environment on Windows",
            hint="use the lock's environment.yml",
        )
    stdlib, library = Path(interpreter.stdlib), venv.site_packages.parent
    venv.site_packages.mkdir(parents=True)
    venv.scripts.mkdir()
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
    headers.mkdir(parents=True)
    for header in stdlib.parent.parent.glob("include/python2.7/*.h"):
        (headers / header.name).symlink_to(header)
    (venv.scripts / "activate").write_text(_ACTIVATE.format(root=shlex.quote(str(venv.root))))
    home = Path(interpreter.path).parent
    (venv.root / "pyvenv.cfg").write_text(f"home = {home}\nversion = {interpreter.version}\n")
