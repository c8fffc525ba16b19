"""A git repository's files at one commit, in the cache."""

import re
from contextlib import suppress
from pathlib import Path

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import digest_of
from envpin.base.git import FETCH_SECONDS, GitFailed, run_git
from envpin.base.paths import remove_tree, temporary_beside, write_whole
from envpin.base.secrets import filled_for_programs
from envpin.base.urls import as_url, without_credentials
from envpin.distributions.files import SNAPSHOT
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.places import Origin
from envpin.model.settings import Settings
from envpin.net.credentials import check_variables

_COMMIT = re.compile(r"[0-9a-f]{40}")


def checkout(origin: Origin, settings: Settings) -> tuple[str, Path]:
    """Return the commit, and a folder with its files and its submodules' but no `.git`."""
    if origin.commit and not _COMMIT.fullmatch(origin.commit):
        raise InputError(f"`{origin.commit}` is not a whole commit id")
    repository = _Repository(origin, settings)
    try:
        commit, folder = repository.checkout()
    except GitFailed as error:
        message = f"{repository.label} cannot be fetched: {error.message}"
        raise SurroundingsError(message, hint=error.hint) from None
    with suppress(OSError):  # it is marked already, or the cache is read-only
        (folder / SNAPSHOT).touch(exist_ok=False)
    return commit, folder


class _Repository:
    def __init__(self, origin: Origin, settings: Settings) -> None:
        self.origin = origin
        self.settings = settings
        self.url = as_url(origin.location)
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
        commit = commit or self._advertised()
        if not commit or not FOR_COMMAND.add(self.home / commit).is_dir():
            commit = self._fetch(commit)
        if not self.origin.commit:
            write_whole(self.last_seen, commit.encode())
        return commit, self.home / commit

    def _remote(self, arguments: list[str], folder: Path, seconds: float = FETCH_SECONDS) -> str:
        """Run git with the address in a variable, so that no file or process list shows it."""
        check_variables(self.url, self.settings)
        url = filled_for_programs(self.url).reveal()
        if not re.match(r"(https?|ssh|git|file)://(?!-)", url) or not url.isprintable():
            raise GitFailed("its address is not one that git may be given")
        variables = {"ENVPIN_GIT_URL": url}
        return run_git(
            ["--config-env=remote.origin.url=ENVPIN_GIT_URL", *arguments],
            folder,
            seconds,
            variables,
        )

    def _advertised(self) -> str:
        """Return the commit of a tag or a branch; empty for what may be an abbreviated commit."""
        ref = self.origin.ref or "HEAD"
        listed = self._remote(["ls-remote", "--", "origin", ref, f"{ref}^{{}}"], self.home, 60)
        commits = {name: commit for commit, name in (r.split("\t") for r in listed.splitlines())}
        for name in (f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", ref):
            if _COMMIT.fullmatch(commits.get(name, "")):
                return commits[name]
        if re.fullmatch(r"[0-9a-fA-F]{4,40}", ref):
            return ""
        raise GitFailed(f"it has no branch or tag `{ref}`")

    def _fetch(self, commit: str) -> str:
        work = FOR_COMMAND.add(temporary_beside(self.home / "checkout"))
        work.mkdir()
        try:
            run_git(["init", "--quiet", "--template="], work)
            commit = self._fetch_objects(commit, work)
            run_git(["checkout", "--quiet", "--detach", commit], work, FETCH_SECONDS)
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
                self._remote(["fetch", "--quiet", "--depth=1", "origin", commit], work)
                return commit
        refs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
        self._remote(["fetch", "--quiet", "origin", *refs], work)
        wanted = commit or self.origin.ref
        try:
            return run_git(["rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}"], work)
        except GitFailed:
            raise GitFailed(f"it has no commit {wanted}") from None

    def _fetch_submodules(self, work: Path) -> None:
        # A local repository's submodules may be local; a remote one's may not.
        protocol = f"protocol.file.allow={'always' if self.is_local else 'never'}"
        rewrite = "url.https://github.com/.insteadOf=git://github.com/"
        update = ["submodule", "--quiet", "update", "--init", "--recursive"]
        self._remote(["-c", protocol, "-c", rewrite, *update], work)
