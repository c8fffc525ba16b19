"""What a project's own build is made from: a digest of its sources, and a copy to build in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from envpin.base.copying import copy_file
from envpin.base.digests import digest_of, file_digest
from envpin.base.git import GitFailed, ask_git, run_git
from envpin.base.trust import repository_of
from envpin.distributions.shipped import shipped_files

_SOURCE = re.compile(
    r"\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|inl|ipp|tpp|tcc|def|m|mm|s|asm|cu|cuh|pyx|pxd|pxi"
    r"|f|for|f\d\d|pyf|i|swg|sip|y|l|rl|proto|rs|go|in|src|tp|templ|tmpl|cmake|mk|ac|am|wrap)$"
    r"|(^|/)(CMakeLists\.txt|meson[._]\w+(\.txt)?|Makefile[^/]*|configure|Cargo\.\w+|SCons\w+"
    r"|pyproject\.toml|(setup|site)\.cfg|version(\.txt)?|(\w*_)?(setup|build)(_\w*)?\.py)$",
    re.IGNORECASE,
)
_CYTHONS_OUTPUT = (".c", ".cpp")


class ProjectSources:
    """A project's folder, with the rest of its repository, which a build may reach into."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    @cached_property
    def top(self) -> Path:
        repository = repository_of(self.folder)
        is_tracked = repository not in (None, self.folder) and ask_git(self.folder, "ls-files")
        is_home = repository and Path.home().is_relative_to(repository)
        return repository if repository and is_tracked and not is_home else self.folder

    @cached_property
    def paths(self) -> list[str]:
        """The files that a clone would have, and those not yet committed, from the top."""
        return shipped_files(self.top)

    def digest(self, *, compiles: bool) -> str:
        """Return a digest of the sources, and of the history that the version may come from.

        A commit is not worth compiling again for, but a release is.
        """
        asked = ("describe", "--tags", "--abbrev=0") if compiles else ("describe", "--tags")
        version = ask_git(self.folder, *asked, *(() if compiles else ("--always",)))
        sources = {path for path in self.paths if _SOURCE.search(path)}
        stems = [path.removesuffix(".pyx") for path in sources if path.endswith(".pyx")]
        if generated := sources & {stem + end for stem in stems for end in _CYTHONS_OUTPUT}:
            sources -= generated - set(ask_git(self.top, "ls-files", "-z").split("\0"))
        return digest_of(version + self.digest_of_files(sources))

    def digest_of_files(self, paths: Iterable[str]) -> str:
        return digest_of(ascii([(path, file_digest(self.top / path)) for path in sorted(paths)]))

    def copy_to(self, copy: Path) -> bool:
        """Copy the files to a new folder, and tell whether git can describe the copy."""
        folders = sorted({"", *(parent for path in self.paths for parent in _parents(path))})
        cloned = [each for each in folders if _clone(self.top / each, copy / each)]
        for each in folders:
            (copy / each).mkdir(parents=True, exist_ok=True)
        for path in self.paths:
            if (self.top / path).is_symlink() or (self.top / path).is_file():
                copy_file(self.top / path, copy / path)
        for path in self.paths:
            if path.endswith(".pyx") and not (copy / path).is_symlink():
                os.utime(copy / path)  # so that Cython never takes old C for current
        for each in cloned:
            ask_git(copy / each, "submodule", "init")
            # The builder may add to this file, which must not make the version a dirty one.
            ask_git(copy / each, "update-index", "--assume-unchanged", "setup.cfg")
        return "" in cloned


def _parents(path: str) -> Iterable[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _clone(repository: Path, copy: Path) -> bool:
    """Give `copy` the history of a repository, whose objects it borrows, and none of its files."""
    if os.path.lexists(repository / ".git"):
        with suppress(GitFailed):
            options = ("-q", "--shared", "--no-checkout", "--template=")
            run_git(["clone", *options, "--", str(repository), str(copy)], repository)
            run_git(["read-tree", "HEAD"], copy)
            return True
    return False
