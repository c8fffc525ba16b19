"""A copy of the user's files for trials to run in, which is put back before each of them.

The copy mirrors absolute paths: `/a/b` becomes `BASE/a/b`. So a relative path means in the copy
what it means outside it, and no `..` leads back to the real files.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from envpin.base.cache_folder import MARKER
from envpin.base.copying import copy_file
from envpin.base.paths import shown
from envpin.base.trust import repository_of
from envpin.model.errors import InputError, SurroundingsError

MOST_BYTES = 2_000_000_000
MOST_FILES = 200_000
_LARGEST_TEXT = 1_000_000  # of a file that is searched for the project's own path
_NOT_THE_PROJECTS = {"pyvenv.cfg", "conda-meta", MARKER}  # an environment, or envpin's cache
_IS_WINDOWS = os.name == "nt"
# Windows takes either slash, in any case, and a string in code or JSON doubles its backslashes.
_SEPARATOR, _CASE = (r"[\\/]+", re.IGNORECASE) if _IS_WINDOWS else ("/", re.NOFLAG)


class TooLarge(InputError):
    code = "too-large"


class Workspace:
    """The files that a test sees. With no `roots`, they are the real ones."""

    def __init__(
        self, base: Path, roots: Sequence[Path], shared: Iterable[Path], words: Sequence[str]
    ) -> None:
        """Plan to copy `roots` to `base`, and to link `shared`. `words` may name paths in them."""
        self._base, self._roots = base, [_real(root) for root in roots]
        self.temporary = base / ".tmp"
        self._home = self._mirror(_real(Path.home())) if _IS_WINDOWS else base / ".home"
        self._shared = {_real(path) for path in shared} if roots else set()
        self._folders: set[Path] = set()
        self._files: dict[Path, int] = {}  # with their sizes
        self._links: dict[Path, Path] = {}
        self._alternates: dict[Path, Path] = {}  # git's way to borrow the real objects
        self._stamps: dict[str, object] = {}  # of each file and link, as it was made
        self._scan([*self._roots, *self._shared])
        self._refuse_if_large()
        entries = (*self._files, *self._links, *self._alternates)
        self._copies = {str(self._mirror(real)): real for real in entries}
        folders = {*self._folders, *(real.parent for real in entries)}
        self._copied_folders = {str(self._mirror(folder)) for folder in folders}
        self._spellings = dict(self._ways_to_name([os.environ.get("PWD", ""), *words]))
        names = "|".join(map(_pattern, sorted(self._spellings, key=len, reverse=True)))
        self._mention = re.compile(rf"(?<![\w.~-])(?:{names or '(?!)'})(?![\w-]|\.\w)", _CASE)

    def path(self, real: Path) -> Path:
        """Return where a test finds a path of the user's."""
        real = _real(real)
        return self._mirror(real) if self._has(real) else real

    def sees(self, real: Path) -> bool:
        """Return whether a relative path to this file leads to it, or to its copy."""
        return not self._roots or os.path.exists(self._mirror(Path(os.path.abspath(real))))

    def to_copy(self, text: str) -> str:
        """Return the text with each absolute path into the project leading into the copy."""

        def moved(match: re.Match[str]) -> str:
            separator = re.findall(_SEPARATOR, match[0])[-1]
            return str(self._spellings[_plain(match[0])]).replace(os.sep, separator)

        return self._mention.sub(moved, text)

    def from_copy(self, text: str) -> str:
        """Return a test's output with the real paths in place of the copy's."""
        for root in {Path(path.anchor) for path in (*self._roots, Path.home()) if self._roots}:
            copy = f"{_pattern(str(self._mirror(root)))}(?={_SEPARATOR})"
            text = re.sub(copy, root.drive.replace("\\", r"\\"), text, flags=_CASE)
        return text

    def reset(self) -> None:
        """Make the copy, or undo whatever a test did to it."""
        intact = self._prune()
        for folder in self._copied_folders:
            os.makedirs(folder, exist_ok=True)
        for copy, real in self._copies.items():
            if copy not in intact and self._make(real, Path(copy)):
                self._stamps[copy] = _stamp(copy)
        self.temporary.mkdir(parents=True)
        if self._roots and _IS_WINDOWS:
            # Links need a privilege there, so the home folder holds only what was copied.
            for name in ("Local", "Roaming"):
                (self._home / "AppData" / name).mkdir(parents=True, exist_ok=True)
        elif self._roots and Path.home().is_dir():
            self._link_home(_real(Path.home()), self._home)

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Return a test's variables, which lead to its own files and never to the real ones."""
        if not self._roots:
            return {**inherited, "PYTHONDONTWRITEBYTECODE": "1"}
        moved = {name: self.to_copy(value) for name, value in inherited.items()}
        moved |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temporary))
        homes = ("HOME", "USERPROFILE") if _IS_WINDOWS else ("HOME",)
        return moved | (dict.fromkeys(homes, str(self._home)) if self._home.exists() else {})

    def _link_home(self, real: Path, link: Path) -> None:
        """Make a home folder of links, in which the project is the copy and new files are lost."""
        leads_to_root = link == self._home or any(real in root.parents for root in self._roots)
        if self._has(real) or not leads_to_root:
            link.symlink_to(self.path(real))
            return
        link.mkdir()
        for name in os.listdir(real):
            self._link_home(real / name, link / name)

    def _mirror(self, real: Path) -> Path:
        return self._base.joinpath(re.sub(r"\W", "", real.drive), *real.parts[1:])

    def _has(self, real: Path) -> bool:
        return real in self._folders or real in self._files

    def _scan(self, pending: list[Path]) -> None:
        while pending and len(self._files) <= MOST_FILES:
            path = pending.pop()
            is_below_shared = self._shared and not self._shared.isdisjoint(path.parents)
            if not (self._has(path) or path in self._links or is_below_shared):
                with suppress(OSError):  # what cannot be read here, a test cannot read either
                    pending += self._plan(path)

    def _plan(self, path: Path) -> list[Path]:
        """Note how to copy one path, and return those that it leads to."""
        status = path.lstat()
        if path in self._shared:
            self._links[path] = path
        elif stat.S_ISLNK(status.st_mode):
            # What a link leads to is copied too, or a test would write through the link.
            target = _real(path)
            is_special = os.path.exists(target) and not (target.is_file() or target.is_dir())
            self._links[path] = target if is_special else self._mirror(target)
            return [target]
        elif stat.S_ISDIR(status.st_mode):
            return self._plan_folder(path)
        elif stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK):
            self._files[path] = status.st_size
            if path.name == ".git":
                self._roots.append(_repository_behind(path))
                return self._roots[-1:]
        return []

    def _plan_folder(self, folder: Path) -> list[Path]:
        names = set(os.listdir(folder)) - {"__pycache__"}
        if folder == self._base.parent or (names & _NOT_THE_PROJECTS and folder not in self._roots):
            return []
        self._folders.add(folder)
        if names >= {"HEAD", "objects", "refs"}:
            self._alternates[folder / "objects/info/alternates"] = folder / "objects"
            names.remove("objects")
        return [folder / name for name in names]

    def _refuse_if_large(self) -> None:
        has_too_many = len(self._files) > MOST_FILES
        if not has_too_many and sum(self._files.values()) <= MOST_BYTES:
            return
        sizes: Counter[Path] = Counter()
        tops = {*self._roots, *(top for root in self._roots for top in root.glob("*"))}
        tops |= set(map(_real, self._links))
        for path, size in self._files.items():
            top = next((each for each in (path, *path.parents) if each in tops), path)
            sizes[top] += 1 if has_too_many else size
        large = [(top, n) for top, n in sizes.most_common(5) if n * 20 >= sizes.total()]
        large = large or [(self._roots[0], sizes.total())]
        limit = f"{MOST_FILES:,} files" if has_too_many else f"{MOST_BYTES / 1e9:g} GB"
        parts = (
            f"{shown(top)} ({f'{n:,} files or more' if has_too_many else f'{n / 1e9:.1f} GB'})"
            for top, n in large
        )
        flags = " ".join(f"--share {shlex.quote(shown(top))}" for top, _ in large)
        raise TooLarge(
            f"trials run in a copy of the project, and it has over {limit}: {', '.join(parts)}",
            hint=f"link what the test only reads with {flags}, or run among the real files with "
            "--in-place",
        )

    def _ways_to_name(self, words: Iterable[str]) -> Iterator[tuple[str, Path]]:
        """Yield each known spelling of a path that is copied, with its copy."""
        given = (Path(word.rpartition("=")[2]) for word in words)
        for path in (*self._roots, *filter(Path.is_absolute, given)):
            for spelt in (path, *path.parents):
                if self._has(real := _real(spelt)):
                    yield _plain(str(spelt)), self._mirror(real)

    def _prune(self) -> set[str]:
        """Delete what is not as it was made, and return the files and links that are left."""
        intact, walked = set(), [str(self._base)] if self._base.is_dir() else []
        for folder in walked:
            os.chmod(folder, stat.S_IRWXU)
            for entry in list(os.scandir(folder)):
                if entry.is_dir(follow_symlinks=False):
                    walked.append(entry.path)
                elif self._stamps.get(entry.path) == _stamp(entry.path):
                    intact.add(entry.path)
                else:
                    os.unlink(entry.path)
        for folder in reversed(walked):
            if folder not in self._copied_folders and not os.listdir(folder):
                os.rmdir(folder)
        return intact

    def _make(self, real: Path, copy: Path) -> bool:
        """Make one file or link of the copy. Return False if the user has deleted it since."""
        if real in self._links:
            _link(copy, self._links[real], real)
        elif real in self._alternates:
            copy.write_bytes(os.fsencode(self._alternates[real]))
        elif not real.is_file():
            return False
        elif text := self._moved_text(real):
            copy.write_bytes(text)
            shutil.copystat(real, copy)
        else:
            copy_file(real, copy)
        return True

    def _moved_text(self, real: Path) -> bytes:
        """Return a text file's bytes for the copy, if it has an absolute path into the project."""
        raw = real.read_bytes() if self._files[real] <= _LARGEST_TEXT else b""
        text = "" if b"\0" in raw else raw.decode(errors="surrogateescape")
        plain = _plain(text)
        if not any(spelt in plain for spelt in self._spellings):
            return b""
        return self.to_copy(text).encode(errors="surrogateescape")


def roots_for(folders: Iterable[Path], words: Sequence[str], here: Path) -> list[Path]:
    """Return what to copy: the folders, each with its git repository, and what `words` name."""
    roots = [_with_repository(_real(folder)) for folder in folders]
    for word in (Path(word.rpartition("=")[2]) for word in words):
        path = Path(os.path.abspath(here / word))
        if not os.path.exists(path) or any(map(path.is_relative_to, roots)):
            continue
        is_program = path.is_file() and (path.suffix == ".py" or path.stat().st_mode & stat.S_IXUSR)
        if not word.is_absolute():
            roots.append(path.parent if is_program else path)
        elif not is_program and len(path.parts) > 2:  # `/` and `/tmp` are nobody's own
            roots.append(path)
    return roots


def _with_repository(folder: Path) -> Path:
    """Return the top of the folder's repository, unless that is one for the whole home folder."""
    top = repository_of(folder)
    return top if top and not Path.home().is_relative_to(top) else folder


def _repository_behind(file: Path) -> Path:
    """Return the repository that the `.git` file of a work tree or a submodule leads to."""
    named = os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()
    folder = _real(file.parent / named)
    return next((each for each in (folder, *folder.parents) if (each / "objects").is_dir()), file)


def _link(copy: Path, target: Path, real: Path) -> None:
    try:
        copy.symlink_to(target, target_is_directory=real.is_dir())
        copy.lstat()  # Wine reports success, and makes nothing
    except OSError as error:
        raise SurroundingsError(
            f"cannot link {shown(real)} into the project's copy: {error.strerror}",
            hint="allow links (on Windows, by Developer Mode), or give --in-place",
        ) from error


def _plain(text: str) -> str:
    """Return the text with one spelling for all those of a path."""
    return re.sub(_SEPARATOR, "/", text.lower()) if _IS_WINDOWS else text


def _pattern(path: str) -> str:
    return re.escape(_plain(path)).replace("/", _SEPARATOR)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _stamp(path: str | Path) -> object:
    status = os.lstat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
