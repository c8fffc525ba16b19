"""What git knows of a dependency file: when a person last changed it, and what bots did since.

Only plumbing commands are run, which no setting of a stranger's repository can subvert.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from envpin.base.git import GitFailed, ask_git, run_git
from envpin.base.paths import shown
from envpin.base.secrets import disarmed
from envpin.base.trust import checkout_of
from envpin.model.errors import SurroundingsError
from envpin.model.finding import Finding
from envpin.model.names import normalise
from envpin.model.settings import Settings
from envpin.sources.draft import Draft
from envpin.sources.origins import git_url

MOST_COMMITS = 60

_CODE = ("*.py", "*.ipynb")
# Changes count as work from this many lines on, or from this share of a small project.
_REAL_WORK_LINES, _REAL_WORK_SHARE = 50, 0.05
_BYTES_A_LINE = 40
_MISSING_CODE = re.compile(r"(?m) BAD\t.*\.(py|ipynb)$")
_BOT = re.compile(r"\[bot\]|\b(dependabot|renovate|snyk|pyup)\b", re.IGNORECASE)
_ADDED_PIN = re.compile(r"^\+([A-Za-z0-9][\w.-]*)(?:\[.*\])? *== *([\w.]+)", re.MULTILINE)


class _Commit(NamedTuple):
    id: str
    time: int
    is_bots: bool


class _History:
    """Asks git about a folder. A failure is raised, and never taken for an empty answer."""

    def __init__(self, folder: Path, settings: Settings | None) -> None:
        self._folder, self._settings = folder, settings
        self._whole: Callable[[Sequence[str]], str] | None = None

    def ask(self, *arguments: str) -> str:
        if not self._whole:
            try:
                # An older git would fetch what a partial clone lacks, as that clone tells it to.
                answer = run_git(arguments, self._folder, variables={"GIT_ALLOW_PROTOCOL": "none"})
                if arguments[0] == "ls-tree" and _MISSING_CODE.search(answer):
                    raise GitFailed("an object is missing")
                return answer
            except GitFailed as error:
                if error.message.startswith("not a git repository"):
                    return ""
                if not (self._settings and (url := self.promisor())):
                    raise
                from envpin.index.origins.history import completed

                self._whole = completed(url, self._folder, self._settings)
        return self._whole(arguments)

    def promisor(self) -> str:
        """Return the address from which a partial clone gets what it lacks, if this is one."""
        listed = ask_git(self._folder, "config", "--get-regexp", r"^remote\..*\.promisor$")
        if not (name := re.search(r"(?m)^remote\.(.*)\.promisor true$", listed)):
            return ""
        url = git_url(ask_git(self._folder, "config", f"remote.{name[1]}.url"))[0]
        return disarmed(
            url if "://" in url else ((checkout_of(self._folder) or Path()) / url).as_uri()
        )

    def commits(self, pathspecs: Sequence[str], most: int, *limits: str) -> list[_Commit]:
        options = (f"-{most}", *limits, "--ignore-missing", "--format=%H %ct %an")
        listed = self.ask("rev-list", *options, "HEAD", "--", *pathspecs)
        rows = re.findall(r"^([0-9a-f]{40,}) (\d{1,11}) (.*)", listed, re.MULTILINE)
        return [_Commit(id, int(time), bool(_BOT.search(author))) for id, time, author in rows]


@contextmanager
def _dating(draft: Draft, folder: Path) -> Iterator[_History]:
    """Yield the history. If git does not give it, today is no stand-in for the project's date."""
    try:
        yield _History(folder, draft.selection.settings)
    except GitFailed as error:
        if not draft.selection.needs_date:
            return
        remedy = error.hint
        if "ownership" in error.message:
            top = shlex.quote(str(checkout_of(folder)))
            remedy = f"if you trust it, run `git config --global --add safe.directory {top}`"
        elif ask_git(folder, "config", "--get-regexp", "partialclonefilter"):
            remedy = "complete this partial clone with `git fetch --refetch --no-filter`"
        raise SurroundingsError(
            f"the project's date cannot be read: {error.message}",
            where=shown(folder),
            hint="; or ".join(filter(None, (remedy, "give a date with --as-of"))),
        ) from None


def take_date(draft: Draft, folder: Path, pathspecs: Sequence[str]) -> None:
    """Set the draft's date to a person's last commit to any of `pathspecs`, if git knows one."""
    if draft.spec.committed or not checkout_of(folder):
        return
    commits = []
    with _dating(draft, folder) as history:
        commits = history.commits(pathspecs, 1)
        if commits and commits[0].is_bots:  # only then, since a long walk is slow
            commits = history.commits(pathspecs, MOST_COMMITS)
    if not commits:
        return
    last = next((commit for commit in commits if not commit.is_bots), commits[-1])
    draft.set(committed=_day(last))
    shallow = folder / ask_git(folder, "rev-parse", "--git-path", "shallow")
    if shallow.is_file() and last.id in shallow.read_text(errors="replace"):
        message = "this clone is shallow, so the dependency file may be older than it seems"
        hint = "run `git fetch --unshallow`, or give a date with --as-of"
        draft.set(remarks=(Finding("shallow-clone", "note", message, (), hint, shown(folder)),))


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
        if declared := draft.spec.committed:
            with _dating(draft, folder) as history:
                draft.set(committed=_last_work(draft, history, declared) or declared)


def _last_work(draft: Draft, history: _History, after: date) -> date | None:
    """Return the last day from which on enough code changed. A late typo fix does not count."""
    listed = history.commits(_CODE, MOST_COMMITS, f"--since={after}")
    commits = [commit for commit in listed if not commit.is_bots and _day(commit) > after]
    try:
        enough = _enough_lines(history) if commits else 0
        totals = accumulate(_changed_lines(history, commit.id) for commit in commits)
        return next((_day(c) for c, n in zip(commits, totals, strict=True) if n >= enough), None)
    except GitFailed as error:
        if history.promisor():
            raise
        # An archived copy may lack its large files for good, and still has its commits' dates.
        message = f"git cannot size the last changes, so each counts as work: {error.message}"
        remark = Finding("history", "warning", message, hint="--as-of gives another date")
        draft.set(remarks=(*draft.spec.remarks, remark))
        return _day(commits[0])


def _enough_lines(history: _History) -> float:
    sizes = re.findall(r"(?m) (\d+)\t.*\.(?:py|ipynb)$", history.ask("ls-tree", "-rl", "HEAD"))
    return min(sum(map(int, sizes)) / _BYTES_A_LINE * _REAL_WORK_SHARE, _REAL_WORK_LINES)


def _changed_lines(history: _History, commit: str) -> int:
    counts = history.ask("diff-tree", "-r", "--numstat", commit, "--", *_CODE)
    return sum(map(int, re.findall(r"(?m)^(\d+)\t", counts)))


def _day(commit: _Commit) -> date:
    return datetime.fromtimestamp(commit.time, UTC).date()


def doubt_bumps(draft: Draft, folder: Path) -> None:
    """Weaken the pins that a bot raised, since it never installed the file."""
    top, pathspecs = _files(draft, folder)
    if not pathspecs or not any("==" in need.text for need in draft.requirements):
        return
    bumped, history = set(), _History(top, draft.selection.settings)
    bots: list[str] = []
    try:
        bots = [each.id for each in history.commits(pathspecs, MOST_COMMITS) if each.is_bots]
        for commit in bots:
            patch = history.ask("diff-tree", "-p", "-U0", commit, "--", *pathspecs)
            bumped |= {(normalise(name), version) for name, version in _ADDED_PIN.findall(patch)}
    except GitFailed as error:
        message = f"git cannot tell which pins a bot raised, so all are firm: {error.message}"
        remark = Finding("history", "warning" if bots else "note", message, where=shown(folder))
        draft.set(remarks=(*draft.spec.remarks, remark))
    draft.requirements = [
        replace(need, optional=True, reason="raised by a bot")
        if (need.name, need.text.partition(";")[0].partition("==")[2]) in bumped
        else need
        for need in draft.requirements
    ]
