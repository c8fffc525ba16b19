"""Makes a virtual environment for any Python from 2.7, and tells which files are its own."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from envpin.base.eviction import PYTHON_USERS
from envpin.base.paths import TEMPORARY_PREFIX, write_whole
from envpin.environments.interpreters import Interpreter
from envpin.environments.process import call
from envpin.environments.removal import files_of, installed_in
from envpin.environments.venv import INVENTORY_NAME, STATE_NAME, Venv
from envpin.failures.logs import excerpt
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.settings import Progress

# What making a virtual environment puts beside the packages' scripts.
_OWN_SCRIPTS = re.compile(
    r"python[\d.w]*(\.exe)?|pip3?(\.bat)?|(de)?activate(_this\.py|\.(bat|csh|fish|nu|ps1))?|pydoc\.bat",
    re.IGNORECASE,
)
_PIP_NAMES = ("pip.bat", "pip3.bat") if os.name == "nt" else ("pip", "pip3")
_NO_PIP = "This environment holds no pip. To add a package, run envpin lock with --with NAME."
VARIABLES_FILE = "envpin-variables.pth"
_ACTIVATE = """\
if [ "$(command -v deactivate)" = deactivate ]; then deactivate; fi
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
    """Refuse a folder that is neither empty nor a virtual environment."""
    root, hint = venv.root, "give --venv a new or empty folder"
    if root.exists() and not root.is_dir():
        raise InputError("this is a file, not a folder", where=str(root), hint=hint)
    if root.resolve() == Path(sys.prefix).resolve():
        raise InputError("envpin itself runs from this environment", where=str(root), hint=hint)
    names = {path.name for path in root.iterdir()} if root.exists() else set()
    names = {name for name in names if not name.startswith((TEMPORARY_PREFIX, ".envpin-guard"))}
    is_ours = not names.isdisjoint((STATE_NAME, INVENTORY_NAME))
    if names and not is_ours and ("conda-meta" in names or "pyvenv.cfg" not in names):
        raise InputError(
            "this folder is not a virtual environment, so it was left alone",
            where=str(root),
            hint=hint,
        )


def refuse_unless_clear(venv: Venv) -> None:
    """Refuse to put conda packages, which write all over a folder, among the user's files."""
    homes = python_homes(venv)
    recorded = {
        path for home in homes for each in installed_in(home) for path in files_of(each, home)
    }
    for parent, folders, names in os.walk(venv.root):
        folders[:] = [
            n for n in folders if not n.startswith((".", "python", "site-packages", "__pycache__"))
        ]
        paths = (os.path.join(parent, n) for n in names if not _OWN_SCRIPTS.fullmatch(n))
        theirs = [p for p in paths if p not in recorded and not os.path.islink(p)]
        if theirs and parent != str(venv.root):
            raise InputError(
                f"the lock's conda packages need a folder of their own, and {theirs[0]} is here",
                where=str(venv.root),
                hint="give --venv a new or empty folder",
            )


def python_homes(venv: Venv) -> list[Venv]:
    """Return the environment as each Python that has a site-packages there sees it."""
    if os.name == "nt":  # there every Python has the same one
        return [venv] if venv.site_packages.is_dir() else []
    found = venv.root.glob("lib/python*/site-packages")
    real = (site for site in found if not (site.is_symlink() or site.parent.is_symlink()))
    return [replace(venv, minor=site.parent.name.removeprefix("python")) for site in real]


def python_files(venv: Venv) -> set[str]:
    """Return the files that make a folder a virtual environment, from its root."""
    paths = [path for path in venv.scripts.glob("*") if _OWN_SCRIPTS.fullmatch(path.name)]
    # Python 2 writes bytecode beside each of its library's links.
    own = ("pyvenv.cfg", "lib/python2.7/site.py", "lib/python2.7/*.py[co]")
    paths += [path for pattern in own for path in venv.root.glob(pattern)]
    links = ("lib64", "lib/libpython2*", "lib/python2.7/*", "include/python2.7/*")
    paths += [path for pattern in links for path in venv.root.glob(pattern) if path.is_symlink()]
    return {str(path.relative_to(venv.root)) for path in paths}


def settings_files(venv: Venv) -> set[str]:
    """Return the files that `set_variables` and `guard_pip` may write, from the root."""
    guards = (os.path.join(venv.scripts.name, name) for name in _PIP_NAMES)
    return {os.path.join(venv.site, VARIABLES_FILE), *guards}


def activation_scripts(venv: Venv) -> dict[Path, bytes]:
    """Return the activation scripts that still name this folder, with any lines the user added."""
    names_root = re.compile(rb"(?<![\w./-])%s(?![\w./-])" % re.escape(os.fsencode(venv.root)))
    found = {path: path.read_bytes() for path in venv.scripts.glob("activate*") if path.is_file()}
    return {path: text for path, text in found.items() if names_root.search(text)}


def write_activate(venv: Venv) -> None:
    if os.name != "nt":
        (venv.scripts / "activate").write_text(_ACTIVATE.format(root=shlex.quote(str(venv.root))))


def create(venv: Venv, interpreter: Interpreter, progress: Progress) -> None:
    for users in (folder / PYTHON_USERS for folder in Path(interpreter.path).parents[:2]):
        if users.exists():  # a Python of the cache stays there while an environment needs it
            with users.open("ab") as file:
                file.write(os.fsencode(venv.root / "pyvenv.cfg") + b"\n")
    if interpreter.minor == "2.7":
        _create_for_python2(venv, interpreter)
        return
    command = [interpreter.path, "-I", "-m", "venv", "--without-pip", str(venv.root)]
    if (outcome := call(command, progress)).status:
        message = f"cannot make a virtual environment:\n{excerpt(outcome.log)}"
        raise SurroundingsError(message, where=str(venv.root))


def set_variables(venv: Venv, variables: Mapping[str, str], programs: Sequence[str]) -> None:
    """Write a .pth file that sets the variables and extends PATH, so none needs activation."""
    path = venv.site_packages / VARIABLES_FILE
    lines = [f"import os; os.environ.setdefault({k!a}, {v!a})\n" for k, v in variables.items()]
    if programs:
        lines.append(
            f"import os; p = {os.pathsep.join([*programs, ''])!a}; "
            "q = os.environ.get('PATH', os.defpath); "
            "os.environ['PATH'] = q if q.startswith(p) else p + q\n"
        )
    if venv.is_conda:  # unlike a virtual environment, it puts the user's own packages first
        lines.append("import site, sys; u = site.USER_SITE; u in sys.path and sys.path.remove(u)\n")
    if lines:
        write_whole(path, "".join(lines).encode())
    else:
        path.unlink(missing_ok=True)


def guard_pip(venv: Venv, has_pip: bool) -> None:
    """Write a `pip` that only refuses, unless the lock has one, so the host's is not reached."""
    for name in _PIP_NAMES:
        path, start = venv.scripts / name, "@" if os.name == "nt" else "#!/bin/sh\n"
        guard = f"{start}echo {_NO_PIP} >&2 && exit 1\n"
        if not has_pip and not os.path.lexists(path):
            path.parent.mkdir(exist_ok=True)
            path.write_text(guard)
            path.chmod(0o755)
        elif has_pip and path.is_file() and path.read_text(errors="replace") == guard:
            path.unlink()


def _create_for_python2(venv: Venv, interpreter: Interpreter) -> None:
    """Lay out an environment for Python 2, which has no venv module.

    A copy of its executable takes the nearest library as its own.
    """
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
        is_own = entry.stem in ("site", "site-packages", "EXTERNALLY-MANAGED")
        if not is_own and entry.suffix not in (".pyc", ".pyo"):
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
