"""Puts the files that a project's build made into its checkout, and takes envpin's old ones out.

The environment keeps a copy of each. A record in the checkout says which files are envpin's.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from envpin.base.copying import copy_file
from envpin.base.digests import file_digest
from envpin.base.git import GitFailed, run_git
from envpin.base.paths import exclusive, temporary_beside, write_whole
from envpin.base.trust import is_plainly_below, is_within
from envpin.distributions.files import BUILT_RECORD, read_built_record
from envpin.environments.venv import Venv
from envpin.model.finding import Finding

COPIES = "__editable__.built"  # the folder of site-packages that holds the copies
LISTING = "built.json"  # in a package's .dist-info: the sha256 of each, by its path in the checkout


def is_placed(venv: Venv, folder: Path) -> bool:
    """Tell whether the checkout holds this environment's built files, or the user's instead."""
    wanted, record = _wanted(venv), read_built_record(folder)
    return all(digests == [wanted.get(path)] for path, digests in record.items()) and all(
        os.path.lexists(folder / path) for path in wanted
    )


def _wanted(venv: Venv) -> dict[str, str]:
    listings = venv.site_packages.glob(f"*.dist-info/{LISTING}")
    return {k: v for listing in listings for k, v in json.loads(listing.read_bytes()).items()}


def place_built_files(venv: Venv, folder: Path) -> list[Finding]:
    """Make the checkout hold this environment's built files, and say which it cannot hold."""
    wanted = _wanted(venv)
    if is_placed(venv, folder) and all(file_digest(folder / p) == d for p, d in wanted.items()):
        return []
    try:
        with exclusive(folder):
            theirs = _place(wanted, venv.site_packages / COPIES, folder)
    except OSError as error:
        message = f"the built files cannot be put into the project: {error.strerror}"
        hint = "modules are imported from the environment, but other files may be missed"
        return [Finding("not-placed", "warning", message, hint=hint, where=str(folder))]
    if not theirs:
        return []
    message = f"the build also made {', '.join(theirs)}, but yours was left in its place"
    return [Finding("not-placed", "note", message, hint="delete yours to have envpin's")]


def _place(wanted: Mapping[str, str], copies: Path, folder: Path) -> list[str]:
    """Return the paths at which another file than envpin's is in the way."""
    record, tracked = read_built_record(folder), _tracked(folder)
    paths = [
        path
        for path in {*record, *wanted} - tracked
        if is_plainly_below(folder, folder / path) and is_within(folder / path, folder)
    ]
    now = {path: file_digest(folder / path) for path in paths}
    ours = {p for p in paths if now[p] in record.get(p, ()) and not (folder / p).is_symlink()}
    free = {path for path in paths if not os.path.lexists(folder / path)}
    coming = wanted.keys() & (ours | free)
    # Both versions are envpin's until the end, so an interrupted run disowns no file.
    _write_record(folder, {p: [now[p], wanted.get(p, now[p])] for p in ours | coming})
    for path in ours - coming:
        (folder / path).unlink()
        with suppress(OSError):
            os.removedirs((folder / path).parent)
    for path in (path for path in coming if now[path] != wanted[path]):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        copy_file(copies / path, temporary := temporary_beside(folder / path))
        temporary.replace(folder / path)  # a program that has the old one open keeps it
    _write_record(folder, {path: [wanted[path]] for path in coming})
    with suppress(GitFailed):
        _hide_from_git(folder, coming)
    return sorted(p for p in wanted.keys() - coming if file_digest(folder / p) != wanted[p])


def _write_record(folder: Path, record: Mapping[str, list[str]]) -> None:
    if record:
        write_whole(folder / BUILT_RECORD, json.dumps(record, indent=1, sort_keys=True).encode())
    else:
        (folder / BUILT_RECORD).unlink(missing_ok=True)


def _tracked(folder: Path) -> set[str]:
    try:
        return set(run_git(["ls-files", "-z"], folder).split("\0"))
    except GitFailed:
        return set()


def _hide_from_git(folder: Path, paths: Collection[str]) -> None:
    """List the files in the repository's own `info/exclude`, which no commit holds."""
    asked = ["rev-parse", "--git-path", "info/exclude", "--absolute-git-dir", "--show-prefix"]
    place, git_folder, prefix = [*run_git(asked, folder).split("\n"), ""][:3]
    file = folder / place
    # Every work tree of a repository shares that file.
    title = os.fsencode(f"# Built by envpin in {Path(git_folder).name}:/{prefix}\n")
    names = [prefix + path for path in (BUILT_RECORD, *sorted(paths)) if "\n" not in path]
    lines = "".join("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name) + "\n" for name in names)
    end = b"# End of envpin's files\n"
    old = file.read_bytes() if file.exists() else b""
    new = re.sub(rb"(?s)%s.*?%s" % (re.escape(title), end), b"", old)
    if paths:
        new += b"\n" * (new[-1:] not in (b"", b"\n")) + title + os.fsencode(lines) + end
    if new != old:
        write_whole(file.resolve(), new)
