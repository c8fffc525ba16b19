"""A local package's files, as its repository would ship them: listed, pinned and copied."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from envpin.base.digests import file_digest
from envpin.base.paths import shown
from envpin.base.text import decode
from envpin.distributions.files import SNAPSHOT, TOOL_FOLDERS, FolderTree, walk
from envpin.model.errors import InputError

# What building, importing or running a project leaves in it, whether or not git is told of it.
_LEFTOVER = re.compile(
    r"^build/(lib|bdist|temp|scripts)[^/]*/|^dist/[^/]*\.(whl|egg|zip|gz)$|\.egg-info/|\.py[co]$"
    r"|^\.env$|(^|/)(\.git|\.DS_Store|\.coverage|\.envpin-.*)$"
)
_LIBRARY = re.compile(r"\.(so(\.[\d.]+)?|pyd|dll|dylib)$")
_UNPINNED_BEFORE_FORMAT_3 = re.compile(
    r"^(build|dist)/|\.egg-info/|\.(py[cod]|so|o)$|(^|/)(\.DS_Store|\.coverage|\.envpin-.*)$"
)

_IsIgnored = Callable[[str], bool]  # takes a path, which ends in a slash if it is a folder's


def shipped_files(folder: Path) -> list[str]:
    """List the files below a folder that a clone of it would have, with those not yet committed."""
    is_snapshot = any((each / SNAPSHOT).exists() for each in (folder, *folder.parents))
    is_sdist = (folder / "PKG-INFO").is_file()  # so it was shipped, whatever its .gitignore says
    found: list[str] = []
    tests: list[tuple[str, _IsIgnored]] = []
    in_git: tuple[str, ...] = ()
    for prefix, folders, files in walk(folder):
        if is_snapshot:
            found += [prefix + name for name in files - {SNAPSHOT}]
            continue
        is_top = not prefix or ".git" in folders | files
        if is_top and (test := _ask_git(folder / prefix)):
            tests.append((prefix, test))
            in_git += (prefix,)
        elif ".gitignore" in files and not prefix.startswith(in_git) and not is_sdist:
            tests.append((prefix, _read_gitignore(folder / prefix / ".gitignore")))
        here = [(prefix.removeprefix(top), test) for top, test in tests if prefix.startswith(top)]
        folders -= TOOL_FOLDERS
        folders -= {name for name in folders if any(t(f"{at}{name}/") for at, t in here)}
        paths = (prefix + name for name in files if not any(t(at + name) for at, t in here))
        found += [path for path in paths if not _LEFTOVER.search(path)]
    return sorted(found)


def _ask_git(folder: Path) -> _IsIgnored | None:
    """Return git's view of what is ignored, unless no repository holds the folder's package."""
    from envpin.base.git import GitFailed, run_git

    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        ignored = set(run_git(listing, folder).split("\0"))
    except GitFailed:
        return None
    return None if ignored & {"./", "setup.py", "pyproject.toml"} else ignored.__contains__


def _read_gitignore(path: Path) -> _IsIgnored:
    """Apply a .gitignore without git. Libraries stay, since they are often added in spite of it."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(decode(path.read_bytes()).splitlines())
    except (OSError, ValueError, re.error) as error:
        raise InputError(f"this file cannot be applied: {error}", where=shown(path)) from None
    return lambda below: spec.match_file(below) and not _LIBRARY.search(below)


def copy_shipped(source: Path, destination: Path) -> Path:
    """Copy a package's shipped files into a new folder, and return that folder."""
    import shutil

    paths = shipped_files(source)
    destination.mkdir(parents=True)
    for path in paths:
        if (source / path).is_symlink() or (source / path).is_file():
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / path, destination / path, follow_symlinks=False)
    return destination


def folder_digest(folder: Path) -> str:
    """Return the sha256 that pins a local package."""
    # The prefix keeps an earlier pin, which is blind to binaries, from passing for this kind.
    return _digest(folder, shipped_files(folder), b"shipped\0")


def has_digest(folder: Path, sha256: str) -> bool:
    """Tell whether a local folder or file is as it was pinned, by a lock of any format."""
    if not folder.is_dir():
        return file_digest(folder) == sha256
    if folder_digest(folder) == sha256:
        return True
    paths = (p for p in FolderTree(folder).paths if not _UNPINNED_BEFORE_FORMAT_3.search(p))
    return _digest(folder, [path for path in paths if (folder / path).is_file()], b"") == sha256


def _digest(folder: Path, paths: Iterable[str], prefix: bytes) -> str:
    digest = hashlib.sha256(prefix)
    for path in paths:
        digest.update(path.encode(errors="surrogateescape") + b"\0" + _digest_file(folder / path))
    return digest.hexdigest()


def _digest_file(file: Path) -> bytes:
    """Hash a file, whatever its line ends: git on Windows checks text out with CRLF."""
    if not file.is_file():
        return os.fsencode(os.readlink(file)) if file.is_symlink() else b""
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        is_text = b"\0" not in stream.read(8000)
        stream.seek(0)
        while chunk := stream.readline(2**20) if is_text else stream.read(2**20):
            digest.update(chunk.replace(b"\r\n", b"\n") if is_text else chunk)
    return digest.digest()
