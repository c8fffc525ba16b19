"""What git knows of a dependency file: when a person last changed it, and what bots did since."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from envpin.base.paths import shown
from envpin.model.finding import Finding
from envpin.model.names import normalise
from envpin.sources.draft import Draft

MOST_COMMITS = 60

_BOT = re.compile(r"\[bot\]|\b(dependabot|renovate|snyk|pyup)\b", re.IGNORECASE)
_ADDED_PIN = re.compile(r"^\+([A-Za-z0-9][\w.-]*)(?:\[.*\])? *== *([\w.]+)", re.MULTILINE)


class _Commit(NamedTuple):
    id: str
    time: int
    is_bots: bool


def _top(folder: Path) -> Path | None:
    folder = Path(os.path.abspath(folder))
    return next((p for p in (folder, *folder.parents) if os.path.exists(p / ".git")), None)


def _git(folder: Path, *arguments: str) -> str:
    """Plumbing only, which no setting in a stranger's repository can turn into a command."""
    from envpin.base.git import GitFailed, run_git  # subprocess is slow to import

    try:
        return run_git(arguments, folder)
    except GitFailed:
        return ""


def _commits(folder: Path, pathspecs: Sequence[str], most: int) -> list[_Commit]:
    listed = _git(folder, "rev-list", f"-{most}", "--format=%H %ct %an", "HEAD", "--", *pathspecs)
    rows = re.findall(r"^([0-9a-f]{40,}) (\d{1,11}) (.*)", listed, re.MULTILINE)
    return [_Commit(id, int(time), bool(_BOT.search(author))) for id, time, author in rows]


def _recent(folder: Path, pathspecs: Sequence[str]) -> list[_Commit]:
    """Walking a long history is slow, so only a bot's commit is looked past."""
    last = _commits(folder, pathspecs, 1)
    return _commits(folder, pathspecs, MOST_COMMITS) if last and last[0].is_bots else last


def take_date(draft: Draft, folder: Path, pathspecs: Sequence[str]) -> None:
    """Set the draft's date to a person's last commit to any of `pathspecs`, if git knows one."""
    commits = _recent(folder, pathspecs) if _top(folder) and not draft.spec.committed else []
    if not commits:
        return
    last = next((commit for commit in commits if not commit.is_bots), commits[-1])
    draft.set(committed=datetime.fromtimestamp(last.time, UTC).date())
    shallow = folder / _git(folder, "rev-parse", "--git-path", "shallow")
    if shallow.is_file() and last.id in shallow.read_text(errors="replace"):
        message = "this clone is shallow, so the dependency file may be older than it seems"
        hint = "run `git fetch --unshallow`, or give a date with --as-of"
        draft.set(remarks=(Finding("shallow-clone", "note", message, (), hint, shown(folder)),))


def _files(draft: Draft, folder: Path) -> tuple[Path, list[str]]:
    """Only files of `folder`'s repository count: git refuses paths outside it."""
    top = _top(folder)
    inside = [f.relative_to(top) for f in draft.files if top and f.is_relative_to(top)]
    return top or folder, [f":(literal){file.as_posix()}" for file in inside]


def take_date_of_files(draft: Draft, folder: Path) -> None:
    top, pathspecs = _files(draft, folder)
    if pathspecs:
        take_date(draft, top, pathspecs)


def doubt_bumps(draft: Draft, folder: Path) -> None:
    """A bot raises one pin and never installs the file, so its pins give way in a conflict."""
    top, pathspecs = _files(draft, folder)
    if not pathspecs or not any("==" in need.text for need in draft.requirements):
        return
    bumped = set()
    for commit in _commits(top, pathspecs, MOST_COMMITS):
        if commit.is_bots:
            patch = _git(top, "diff-tree", "-p", "-U0", commit.id, "--", *pathspecs)
            bumped |= {(normalise(name), version) for name, version in _ADDED_PIN.findall(patch)}
    draft.requirements = [
        replace(need, optional=True, reason="raised by a bot")
        if (need.name, need.text.partition(";")[0].partition("==")[2]) in bumped
        else need
        for need in draft.requirements
    ]
