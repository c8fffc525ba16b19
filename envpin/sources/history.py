"""What git knows of a dependency file: when a person last changed it, and what bots did since.

Only plumbing commands are run, which no setting of a stranger's repository can subvert.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from envpin.base.git import GitFailed, ask_git, run_git
from envpin.base.paths import shown
from envpin.base.trust import checkout_of
from envpin.model.errors import SurroundingsError
from envpin.model.finding import Finding
from envpin.model.names import normalise
from envpin.sources.draft import Draft

MOST_COMMITS = 60

_CODE = ("*.py", "*.ipynb")
# Changes count as work from this many lines on, or from this share of a small project.
_REAL_WORK_LINES, _REAL_WORK_SHARE = 50, 0.05
_BYTES_A_LINE = 40
_BOT = re.compile(r"\[bot\]|\b(dependabot|renovate|snyk|pyup)\b", re.IGNORECASE)
_ADDED_PIN = re.compile(r"^\+([A-Za-z0-9][\w.-]*)(?:\[.*\])? *== *([\w.]+)", re.MULTILINE)


class _Commit(NamedTuple):
    id: str
    time: int
    is_bots: bool


def _commits(folder: Path, pathspecs: Sequence[str], most: int, *limits: str) -> list[_Commit]:
    options = (f"-{most}", *limits, "--format=%H %ct %an")
    listed = ask_git(folder, "rev-list", *options, "HEAD", "--", *pathspecs)
    rows = re.findall(r"^([0-9a-f]{40,}) (\d{1,11}) (.*)", listed, re.MULTILINE)
    return [_Commit(id, int(time), bool(_BOT.search(author))) for id, time, author in rows]


def _recent(folder: Path, pathspecs: Sequence[str]) -> list[_Commit]:
    """Return the last commit, and earlier ones only if it is a bot's: a long walk is slow."""
    last = _commits(folder, pathspecs, 1)
    return _commits(folder, pathspecs, MOST_COMMITS) if last and last[0].is_bots else last


def take_date(draft: Draft, folder: Path, pathspecs: Sequence[str]) -> None:
    """Set the draft's date to a person's last commit to any of `pathspecs`, if git knows one."""
    if draft.spec.committed or not checkout_of(folder):
        return
    if not (commits := _recent(folder, pathspecs)):
        if draft.selection.needs_date:
            _check_readable(folder)
        return
    last = next((commit for commit in commits if not commit.is_bots), commits[-1])
    draft.set(committed=_day(last))
    shallow = folder / ask_git(folder, "rev-parse", "--git-path", "shallow")
    if shallow.is_file() and last.id in shallow.read_text(errors="replace"):
        message = "this clone is shallow, so the dependency file may be older than it seems"
        hint = "run `git fetch --unshallow`, or give a date with --as-of"
        draft.set(remarks=(Finding("shallow-clone", "note", message, (), hint, shown(folder)),))


def _check_readable(folder: Path) -> None:
    """Raise if there may be a history that git did not give. Today is no stand-in for its date."""
    try:
        run_git(["rev-list", "-1", "--ignore-missing", "HEAD", "--", "."], folder)
    except GitFailed as error:
        if not error.message.startswith("not a git repository"):
            remedy = error.hint
            if "ownership" in error.message:
                top = shlex.quote(str(checkout_of(folder)))
                remedy = f"if you trust it, run `git config --global --add safe.directory {top}`"
            raise SurroundingsError(
                f"the project's date cannot be read: {error.message}",
                where=shown(folder),
                hint="; or ".join(filter(None, (remedy, "give a date with --as-of"))),
            ) from None


def _files(draft: Draft, folder: Path) -> tuple[Path, list[str]]:
    """Return the repository's top, and pathspecs for the draft's files that lie in it."""
    top = checkout_of(folder)
    inside = [f.relative_to(top) for f in draft.files if top and f.is_relative_to(top)]
    return top or folder, [f":(literal){file.as_posix()}" for file in inside]


def take_date_of_files(draft: Draft, folder: Path) -> None:
    top, pathspecs = _files(draft, folder)
    if pathspecs:
        take_date(draft, top, pathspecs)


def take_date_of_project(draft: Draft, folder: Path) -> None:
    """Date the draft by the last change to its declaration, or by later work on the code."""
    if not draft.files:
        take_date(draft, folder, _CODE)
    elif not draft.spec.committed:
        take_date_of_files(draft, folder)
        if (declared := draft.spec.committed) and (worked := _last_work(folder, declared)):
            draft.set(committed=worked)


def _last_work(folder: Path, after: date) -> date | None:
    """Return the last day from which on enough code changed. A late typo fix does not count."""
    commits = _commits(folder, _CODE, MOST_COMMITS, f"--since={after}")
    changed = 0
    enough = _enough_lines(folder) if commits else 0
    for commit in commits:
        if not commit.is_bots and _day(commit) > after:
            changed += _changed_lines(folder, commit.id)
            if changed >= enough:
                return _day(commit)
    return None


def _enough_lines(folder: Path) -> float:
    sizes = re.findall(r"(?m) (\d+)\t.*\.(?:py|ipynb)$", ask_git(folder, "ls-tree", "-rl", "HEAD"))
    return min(sum(map(int, sizes)) / _BYTES_A_LINE * _REAL_WORK_SHARE, _REAL_WORK_LINES)


def _changed_lines(folder: Path, commit: str) -> int:
    counts = ask_git(folder, "diff-tree", "-r", "--numstat", commit, "--", *_CODE)
    return sum(map(int, re.findall(r"(?m)^(\d+)\t", counts)))


def _day(commit: _Commit) -> date:
    return datetime.fromtimestamp(commit.time, UTC).date()


def doubt_bumps(draft: Draft, folder: Path) -> None:
    """Weaken the pins that a bot raised, since it never installed the file."""
    top, pathspecs = _files(draft, folder)
    if not pathspecs or not any("==" in need.text for need in draft.requirements):
        return
    bumped = set()
    for commit in _commits(top, pathspecs, MOST_COMMITS):
        if commit.is_bots:
            patch = ask_git(top, "diff-tree", "-p", "-U0", commit.id, "--", *pathspecs)
            bumped |= {(normalise(name), version) for name, version in _ADDED_PIN.findall(patch)}
    draft.requirements = [
        replace(need, optional=True, reason="raised by a bot")
        if (need.name, need.text.partition(";")[0].partition("==")[2]) in bumped
        else need
        for need in draft.requirements
    ]
