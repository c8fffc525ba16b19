"""The objects that a partial clone lacks, fetched into the cache.

The clone is never asked to fetch them, since its configuration could name a program to run.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import digest_of
from envpin.base.git import GitFailed, init_repository, run_git
from envpin.index.origins.remote import NAME, Remote
from envpin.model.settings import Settings


def completed(url: str, folder: Path, settings: Settings) -> Callable[[Sequence[str]], str]:
    """Return a function that runs git in `folder` as if its clone of `url` were whole."""
    asked = ("rev-parse", "HEAD", "--show-toplevel", "--git-path", "objects")
    head, top, objects = run_git(asked, folder).split("\n")
    home = cache_folder(settings.cache_dir) / "git" / digest_of(f"{objects}\n{top}\n{head}")
    remote, marker = Remote(url, settings), FOR_COMMAND.add(home, grows=True) / "fetched"
    is_offline = settings.offline and not url.startswith("file:")
    if not marker.exists():
        if is_offline:
            raise GitFailed("this clone is partial, and envpin is offline")
        settings.progress.step("Fetching the history that this partial clone lacks")
        home.mkdir(parents=True, exist_ok=True)
        init_repository(home, head)
        run_git(["config", f"remote.{NAME}.promisor", "true"], home)
        refs = "+refs/heads/*:refs/remotes/origin/*"
        remote.run(["fetch", "--progress", "--filter=blob:none", NAME, refs], home)
        # The clone's own objects hold the commits that were never pushed.
        (home / ".git/objects/info/alternates").write_bytes(bytes((folder / objects).resolve()))
        (home / ".git/HEAD").write_bytes(f"{head}\n".encode())
        marker.touch()
    variables = {"GIT_DIR": str(home.absolute() / ".git"), "GIT_WORK_TREE": top}
    if is_offline:
        return lambda arguments: run_git(arguments, folder, variables=variables)
    return lambda arguments: remote.run(arguments, folder, variables | {"GIT_NO_LAZY_FETCH": "0"})
