"""A git repository's files at one commit, in the cache."""

import os
import re
from contextlib import suppress
from pathlib import Path

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import digest_of
from envpin.base.git import QUERY_SECONDS, STALL_SECONDS, GitFailed, init_repository, run_git
from envpin.base.paths import remove_tree, temporary_beside, write_whole
from envpin.base.urls import as_url, without_credentials
from envpin.distributions.files import SNAPSHOT
from envpin.index.origins.remote import NAME, Remote, RepositoryGone
from envpin.model.errors import InputError
from envpin.model.places import Origin
from envpin.model.settings import Settings

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def checkout(origin: Origin, settings: Settings) -> tuple[str, Path]:
    """Return the commit, and a folder with its files and its submodules' but no `.git`."""
    if origin.commit and not _COMMIT.fullmatch(origin.commit):
        raise InputError(f"`{origin.commit}` is not a whole commit id")
    repository = _Repository(origin, settings)
    try:
        commit, folder = repository.checkout()
    except GitFailed as error:
        message = f"{repository.label} cannot be fetched: {error.message}"
        raise type(error)(message, hint=error.hint) from None
    with suppress(OSError):  # it is marked already, or the cache is read-only
        (folder / SNAPSHOT).touch(exist_ok=False)
    return commit, folder


class _Repository:
    def __init__(self, origin: Origin, settings: Settings) -> None:
        self.origin = origin
        self.settings = settings
        self.url = as_url(origin.location)
        self.remote = Remote(self.url, settings)
        self.is_local = self.url.startswith("file:")
        address = without_credentials(self.url)
        self.label = f"the repository {address.rpartition('/')[2] if self.is_local else address}"
        self.home = cache_folder(settings.cache_dir) / "git"
        key = digest_of(f"{address}\n{origin.ref}")[:32]
        self.last_seen = self.home / f"{key}.ref"

    def checkout(self) -> tuple[str, Path]:
        commit = self.origin.commit
        offline = self.settings.offline and not self.is_local
        if not commit and offline and self.last_seen.is_file():
            commit = self.last_seen.read_text(errors="replace")
        if _COMMIT.fullmatch(commit) and FOR_COMMAND.add(self.home / commit).is_dir():
            return commit, self.home / commit
        if offline:
            raise GitFailed("it is not in the cache", hint="run once without --offline")
        self.settings.progress.step(f"Fetching {self.label}")
        self.home.mkdir(parents=True, exist_ok=True)
        commit, any_commit = (commit, commit) if commit else self._advertised()
        if not commit or not FOR_COMMAND.add(self.home / commit).is_dir():
            commit = self._fetch(commit, any_commit)
        if not self.origin.commit:
            write_whole(self.last_seen, commit.encode())
        return commit, self.home / commit

    def _advertised(self) -> tuple[str, str]:
        """Return the commit of a tag or a branch, and any commit, which shows the kind of hash.

        The first is empty for what may be an abbreviated commit.
        """
        ref = self.origin.ref or "HEAD"
        outside = {"GIT_DIR": os.devnull}  # the cache may lie in a repository
        asked = ["ls-remote", "--", NAME, ref, f"{ref}^{{}}", "HEAD"]
        listed = self.remote.run(asked, self.home, outside, seconds=QUERY_SECONDS)
        commits = {name: commit for commit, name in (r.split("\t") for r in listed.splitlines())}
        for name in (f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", ref):
            if _COMMIT.fullmatch(commits.get(name, "")):
                return commits[name], commits[name]
        if re.fullmatch(r"[0-9a-fA-F]{4,64}", ref):
            return "", commits.get("HEAD", "")
        raise RepositoryGone(f"it has no branch or tag `{ref}`")

    def _fetch(self, commit: str, any_commit: str) -> str:
        work = FOR_COMMAND.add(temporary_beside(self.home / "checkout"))
        work.mkdir()
        try:
            init_repository(work, any_commit)
            commit = self._fetch_objects(commit, work)
            run_git(["checkout", "--quiet", "--detach", commit], work, STALL_SECONDS)
            if (work / ".gitmodules").is_file():
                self._fetch_submodules(work)
            for marker in sorted(work.rglob(".git")):
                remove_tree(marker)
            try:
                work.rename(FOR_COMMAND.add(self.home / commit))
            except OSError:  # another process may have got there first
                if not (self.home / commit).is_dir():
                    raise
        finally:
            remove_tree(work)
        return commit

    def _fetch_objects(self, commit: str, work: Path) -> str:
        if commit:
            with suppress(GitFailed):  # not every server hands out a commit by its id
                self.remote.run(["fetch", "--progress", "--depth=1", NAME, commit], work)
                return commit
        refs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
        self.remote.run(["fetch", "--progress", NAME, *refs], work)
        wanted = commit or self.origin.ref
        try:
            return run_git(["rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}"], work)
        except GitFailed:
            raise RepositoryGone(f"it has no commit {wanted}") from None

    def _fetch_submodules(self, work: Path) -> None:
        # A local repository's submodules may be local; a remote one's may not.
        protocol = f"protocol.file.allow={'always' if self.is_local else 'never'}"
        rewrite = "url.https://github.com/.insteadOf=git://github.com/"
        start = ["-c", protocol, "-c", rewrite, "submodule"]
        # Only this step may know the address as `origin`, which each submodule has too.
        self.remote.run([*start, "init"], work, name="origin")
        self.remote.run([*start, "update", "--init", "--recursive", "--progress"], work)
