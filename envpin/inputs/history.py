"""When a file was last committed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from envpin.inputs.draft import Draft, shown


def take_date(draft: Draft, folder: Path, pathspecs: Sequence[str]) -> None:
    """Set the draft's date to the last commit that touched any of `pathspecs`, if git knows."""
    folder = Path(os.path.abspath(folder))
    if not any(os.path.exists(above / ".git") for above in (folder, *folder.parents)):
        return
    from envpin.direct.git import GitFailed, run_git

    try:
        # Plumbing, which no setting in a stranger's repository can turn into a command.
        last = run_git(["rev-list", "-1", "--timestamp", "HEAD", "--", *pathspecs], folder).split()
        if not last:
            return
        draft.set(committed=datetime.fromtimestamp(int(last[0]), UTC).date())
        shallow = folder / run_git(["rev-parse", "--git-path", "shallow"], folder)
        is_cut_off = shallow.is_file() and last[1] in shallow.read_text()
    except (GitFailed, ValueError, OverflowError):
        return
    if is_cut_off:
        message = "this clone is shallow, so the dependency file may be older than it seems"
        hint = "run `git fetch --unshallow`, or give a date with --as-of"
        draft.tell("note", "shallow-clone", message, shown(folder), hint=hint)


def take_date_of_files(draft: Draft, folder: Path) -> None:
    """Only files below `folder` count: git refuses paths outside its repository."""
    top = Path(os.path.abspath(folder))
    top = next((p for p in (top, *top.parents) if os.path.exists(p / ".git")), top)
    inside = [file for file in draft.files if file.is_relative_to(top)]
    if inside:
        take_date(draft, top, [f":(literal){file.relative_to(top).as_posix()}" for file in inside])
