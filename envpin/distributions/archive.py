"""Reads archives within limits. No path in an archive leaves its folder."""

import lzma
import posixpath
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import IO, NamedTuple

from envpin.base import limits
from envpin.model.errors import BadArchive, SurroundingsError

_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, UnicodeError, NotImplementedError),
)
_KEPT_FILE_BYTES = 2 * limits.MB
_KEPT_TOTAL_BYTES = 48 * limits.MB


@contextmanager
def _reading(filename: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise BadArchive(f"{filename} is not a readable archive: {error}") from None
    except OSError as error:
        if error.errno:  # the disk's fault, not the archive's
            raise
        raise BadArchive(f"{filename} is not a readable archive: {error}") from None


class Zip:
    """Any zip file, read a member at a time."""

    def __init__(self, file: IO[bytes], filename: str) -> None:
        self._filename = filename
        with _reading(filename):
            self._archive = zipfile.ZipFile(file)
        self.files = {i.filename: i.CRC for i in self._archive.filelist if i.filename[-1:] != "/"}

    def day_of(self, path: str) -> str:
        """Return the day on which a member was written, unless its builder made the time up."""
        time = self._archive.NameToInfo[path].date_time
        is_fixed = all(each.date_time == time for each in self._archive.filelist)
        if is_fixed or time[4:] == (0, 0) or time[0] < 2012:  # there were no wheels before
            return ""
        with suppress(ValueError):
            return str(date(*time[:3]))
        return ""

    def span(self, path: str) -> tuple[int, int] | None:
        """Return roughly where a member lies, if it is small enough to be read."""
        info = self._archive.NameToInfo.get(path)
        if info is None or info.compress_size > limits.METADATA_BYTES:
            return None
        return info.header_offset, info.header_offset + info.compress_size

    def read(self, path: str) -> bytes | None:
        info = self._archive.NameToInfo.get(path)
        if info is None:
            return None
        if info.file_size > limits.METADATA_BYTES:
            limit = limits.METADATA_BYTES // limits.MB
            raise SurroundingsError(f"{path} in {self._filename} is over the limit of {limit} MB")
        with _reading(self._filename), self._archive.open(info) as member:
            return member.read(info.file_size + 1)


class _Member(NamedTuple):
    path: str
    size: int
    executable: bool
    stream: IO[bytes] | None  # valid until the next member; None for a link
    link: str = ""  # the member that it points to


def _members(path: Path) -> Iterator[_Member]:
    """Yield an archive's regular files and links in one pass, within the limits."""
    expanded = 0
    with _reading(path.name):
        listed = _zip_members(path) if _is_zip(path) else _tar_members(path)
        for count, member in enumerate(listed):
            expanded += member.size
            if expanded > limits.EXPANDED_BYTES or count >= limits.ARCHIVE_MEMBERS:
                raise SurroundingsError(
                    f"{path.name} expands past the limit of {limits.EXPANDED_BYTES // limits.MB} MB"
                    f" or {limits.ARCHIVE_MEMBERS} files"
                )
            parts = [part for part in member.path.replace("\\", "/").split("/") if part != "."]
            if not parts or not parts[0] or ".." in parts or parts[0][1:2] == ":":
                raise SurroundingsError(
                    f"{path.name} holds a path that leaves its folder: {member.path!r}"
                )
            yield member._replace(path="/".join(filter(None, parts)))


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for info in archive.filelist:
            if not info.is_dir():
                with archive.open(info) as stream:
                    executable = bool(info.external_attr >> 16 & 0o100)
                    yield _Member(info.filename, info.file_size, executable, stream)


def _tar_members(path: Path) -> Iterator[_Member]:

    with tarfile.open(path) as archive:
        for info in archive:
            if info.isfile():
                executable = bool(info.mode & 0o100)
                yield _Member(info.name, info.size, executable, archive.extractfile(info))
            elif info.issym() or info.islnk():
                start = posixpath.dirname(info.name) if info.issym() else ""
                link = posixpath.normpath(posixpath.join(start, info.linkname))
                yield _Member(info.name, 0, False, None, link)


def _top_folder(paths: list[str]) -> str:
    """Return the one folder that holds everything, with its slash, or an empty string."""
    tops = {path.partition("/")[0] for path in paths if not path.startswith(("._", "__MACOSX/"))}
    return f"{tops.pop()}/" if len(tops) == 1 and not tops & set(paths) else ""


class ArchiveTree:
    """An sdist's files, below its top folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept: dict[str, bytes] = {}
        self._links: dict[str, str] = {}
        names, room = [], _KEPT_TOTAL_BYTES
        with _reading(path.name):
            for member in _members(path):
                names.append(member.path)
                # Python files and those near the top are what static reading asks for.
                is_vital = member.path.count("/") <= 2 or member.path.endswith(".py")
                if member.stream is None:
                    self._links[member.path] = member.link
                elif member.size <= min(_KEPT_FILE_BYTES, room if is_vital else room // 1000):
                    self._kept[member.path] = member.stream.read(member.size)
                    room -= member.size
        self._top = _top_folder(names)
        self.paths = frozenset(n[len(self._top) :] for n in names if n.startswith(self._top))
        self._rereads = 0

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is missing, too large, or costly to reach."""
        name = self._links.get(self._top + path, self._top + path)
        if name in self._kept or path not in self.paths or self._rereads >= 4:
            return self._kept.get(name)
        self._rereads += 1
        with _reading(self._path.name):
            for member in _members(self._path):
                if member.path == name and member.stream and member.size <= limits.METADATA_BYTES:
                    return member.stream.read(member.size)
        return None


def extract(path: Path, destination: Path) -> Path:
    """Unpack an sdist, and return its source root. Links become copies of what is inside."""
    names, links = [], []
    with _reading(path.name):
        for member in _members(path):
            names.append(member.path)
            target = destination / member.path
            target.parent.mkdir(parents=True, exist_ok=True)
            if member.stream is None:
                links.append(member)
                continue
            with target.open("wb") as file:
                shutil.copyfileobj(member.stream, file)
            target.chmod(0o755 if member.executable else 0o644)
    regular, room = set(names) - {link.path for link in links}, limits.EXPANDED_BYTES
    for link in links:
        inside = [n for n in regular if n == link.link or n.startswith(f"{link.link}/")]
        for name in inside:
            copy = destination / (link.path + name[len(link.link) :])
            if (room := room - (destination / name).stat().st_size - 4096) < 0:
                raise SurroundingsError(f"the links in {path.name} expand past the limit")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(destination / name, copy)
    return destination / _top_folder(names)
