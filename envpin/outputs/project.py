"""The user's own files and test, as an image, a pack and a workflow get them."""

import json
import posixpath
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from envpin.model.lock import Lock, OwnPackage, RecordedTest
from envpin.outputs.text import checked

SCRIPT, SETTINGS = "install/project.py", "install/project.json"
IGNORED, IGNORED_BYTES = "ls-files -oi --exclude-standard --directory", 100_000
_RUNNERS = ("pytest", "nose", "nose2")


class Shipped(NamedTuple):
    """The folder that holds the project and the test's folder."""

    root: str  # from the lock's folder
    # Both are below the root. A `*` stands for a folder on the way down to the lock's own.
    project: str
    folder: str


def shipped(lock: Lock) -> Shipped | None:
    """Return where the user's files lie, or None if the lock has neither a project nor a test."""
    test = lock.request.options.test
    ends = [*([lock.project.path] if lock.project else []), *([test.folder] if test else [])]
    if not ends:
        return None
    if not any("/" in end or end in (".", "..") for end in ends):  # no route to them is recorded
        return Shipped(ends[0], ".", ".")
    depth = max(end.split("/").count("..") for end in ends)
    home = "/" + "*/" * depth
    project, folder = (posixpath.normpath(home + end) for end in (ends[0], ends[-1]))
    root = posixpath.commonpath([project, folder])
    below = (posixpath.relpath(each, root) for each in (project, folder))
    return Shipped(posixpath.relpath(root, home), *below)


def project_test(lock: Lock) -> RecordedTest | None:
    """Return the recorded test, or else the project's test runner if the lock holds one."""
    if lock.request.options.test or not lock.project:
        return lock.request.options.test
    runners = (name for name in _RUNNERS if lock.resolution().package(name))
    return next((RecordedTest(("python", "-m", n), lock.project.path) for n in runners), None)


def secret_names(test: RecordedTest | None) -> list[str]:
    """Return the variables of a test that its user must supply."""
    names = test.variables if test else ()
    return [checked("variable name", name) for name in names if name not in ("PWD", "HOME")]


def shell_command(test: RecordedTest) -> str:
    """Write a test for a POSIX shell, which fills in the recorded variables and nothing else."""
    names = "|".join(checked("variable name", name) for name in test.variables) or "(?!)"

    def quoted(word: str) -> str:
        parts = re.split(rf"\$\{{({names})\}}", word)
        parts[1::2] = [f'"${{{name}?}}"' for name in parts[1::2]]
        parts[::2] = [shlex.quote(text) if text else "" for text in parts[::2]]
        return "".join(parts) or "''"

    return " ".join(map(quoted, test.command))


def built_packages(lock: Lock) -> list[OwnPackage]:
    """Return the project's packages that a build backend installs, where there is no envpin."""
    resolution = lock.resolution()
    return [
        each
        for each in (lock.project.packages if lock.project else ())
        if (each.build or (each.name and resolution.project_build))
        and each.name not in resolution.versions
    ]


def settings(lock: Lock, place: Shipped, version: str = "0") -> dict[str, Any]:
    """Return what `scripts/project.py` needs to know. `version` serves where git cannot tell."""
    project, test = lock.project, project_test(lock)
    packages = [
        {"folder": p.folder, "name": p.name or "the project", "is_required": p.build == "required"}
        for p in built_packages(lock)
    ]
    return {
        "about": "Written by envpin, for project.py. Do not edit.",
        "project": place.project,
        "is_locked": bool(project),
        "roots": list(project.roots) if project else [],
        "packages": packages,
        "version": version,
        "folder": place.folder,
        "command": list(test.command) if test else [],
    }


def project_files(lock: Lock, version: str = "0") -> dict[str, str]:
    """Render the files with which an image takes in the project and any local package."""
    files = {}
    if place := shipped(lock):
        files[SETTINGS] = json.dumps(settings(lock, place, version), indent=2) + "\n"
    origins = (p.origin for r in lock.resolutions for p in r.packages if p.origin and not p.files)
    if place or any(origin.kind == "path" for origin in origins):
        files[SCRIPT] = (Path(__file__).parent / "scripts/project.py").read_text(encoding="utf-8")
    return files


def ignored_listing(folder: str) -> str:
    """Return the shell command that lists what git ignores, within the size of one argument."""
    return f"git -C {shlex.quote(folder)} {IGNORED} 2>/dev/null | head -c {IGNORED_BYTES}"
