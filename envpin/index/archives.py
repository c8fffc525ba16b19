"""Opens remote wheels and sdists, fetching as little as it can, and each part only once."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar, cast

from envpin.base.cache import Cache
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import SHA256, digest_of, file_digest
from envpin.base.secrets import filled
from envpin.base.threads import Once
from envpin.base.urls import local_path
from envpin.index.listing import RemoteFile, address
from envpin.model.errors import BadArchive, HashMismatch, SurroundingsError
from envpin.net.client import Http

if TYPE_CHECKING:
    from envpin.distributions.archive import ArchiveTree, Zip
    from envpin.index.ranges import RangedFile

T = TypeVar("T")

_KEPT_WHEELS = 200  # the end of each, for a later look inside
_KEPT_SDISTS = 16  # the source files of each, likewise


class RemoteArchives:
    """Safe to use from several threads."""

    def __init__(self, http: Http, cache: Cache) -> None:
        self._http, self._cache = http, cache
        self._downloads: Once[RemoteFile, Path] = Once()
        self._locks: dict[RemoteFile, threading.Lock] = {}
        self._ranged: dict[RemoteFile, RangedFile] = {}
        self._zips: dict[IO[bytes], Zip] = {}
        self._opened: dict[RemoteFile, IO[bytes]] = {}
        self._trees: Once[RemoteFile, ArchiveTree] = Once()
        self.tree = lru_cache(_KEPT_SDISTS)(self._open_tree)

    def download(self, file: RemoteFile) -> Path:
        def fetch() -> Path:
            path, url = self._whole(file), address(file)
            if url.startswith("file:") and not file.sha256:
                return local_path(url)
            # With no hash from the index, the one seen at download guards the cached copy.
            expected = file.sha256 or self._cache.load("digests", identity(file))
            if not expected or file_digest(path) != expected:
                sha256 = self._http.download(url, path, file.sha256)
                self._cache.store("digests", identity(file), sha256)
            return path

        return self._downloads.get(file, fetch)

    def member(self, file: RemoteFile, path: str) -> bytes | None:
        """Read one small file of a wheel, or of an sdist by where it would be installed."""
        if file.name.endswith(".whl"):
            return self._wheel_member(file, path)
        tree = self._trees.get(file, lambda: self.tree(file))
        found = [each for each in tree.paths if each == path or each.endswith(f"/{path}")]
        return tree.read(min(found, key=lambda each: (len(each), each))) if found else None

    def _wheel_member(self, file: RemoteFile, path: str) -> bytes | None:
        from envpin.distributions.archive import Zip
        from envpin.index.ranges import NoRanges

        def zip_of(opened: IO[bytes]) -> Zip:
            if opened not in self._zips:
                self._zips[opened] = Zip(opened, file.name)
            return self._zips[opened]

        span = self.read_wheel(file, lambda opened: zip_of(opened).span(path), keeps_open=True)[0]
        if span and not self._is_local(file):
            # Outside the wheel's lock, so that its members can be fetched side by side.
            with suppress(NoRanges, HashMismatch):
                self._ranged[file].expect(*span)
        return self.read_wheel(file, lambda opened: zip_of(opened).read(path), keeps_open=True)[0]

    def _open_tree(self, file: RemoteFile) -> ArchiveTree:
        from envpin.distributions.archive import ArchiveTree

        return ArchiveTree(self.download(file))

    def metadata_alone(self, wheel: RemoteFile) -> bytes | None:
        """Return a remote wheel's METADATA, if the very end of the file leads to it."""
        from envpin.index.ranges import NoRanges, RangedFile, metadata_from_tail

        if self._is_local(wheel):
            return None
        try:
            return metadata_from_tail(RangedFile(self._http, wheel, self._whole(wheel), brief=True))
        except (NoRanges, HashMismatch, BadArchive):
            return None

    def read_wheel(
        self, file: RemoteFile, read: Callable[[IO[bytes]], T], *, keeps_open: bool = False
    ) -> tuple[T, int]:
        """Return what `read` gives, and the wheel's size.

        If ranges fail, the whole file decides.
        """
        from envpin.index.ranges import NoRanges, RangedFile

        with self._locks.setdefault(file, threading.Lock()):
            if not self._is_local(file):
                try:
                    ranged = self._ranged.get(file) or RangedFile(
                        self._http, file, self._whole(file)
                    )
                    if keeps_open or len(self._ranged) < _KEPT_WHEELS:
                        self._ranged[file] = ranged
                    return read(cast(IO[bytes], ranged)), ranged.size
                except (NoRanges, BadArchive, HashMismatch):
                    pass
            path = self.download(file)
            try:
                return self._read_whole(file, path, read, keeps_open), path.stat().st_size
            except BadArchive as error:
                if file.sha256 or address(file).startswith("file:"):
                    raise
                # With no hash, a broken release cannot be told from a broken transfer.
                path.unlink(missing_ok=True)
                raise SurroundingsError(error.message) from None

    def _read_whole(
        self, file: RemoteFile, path: Path, read: Callable[[IO[bytes]], T], keeps_open: bool
    ) -> T:
        if not keeps_open:
            with path.open("rb") as opened:
                return read(opened)
        if file not in self._opened:
            self._opened[file] = path.open("rb")
            weakref.finalize(self, self._opened[file].close)
        return read(self._opened[file])

    def _is_local(self, file: RemoteFile) -> bool:
        return address(file).startswith("file:") or self._whole(file).exists()

    def _whole(self, file: RemoteFile) -> Path:
        name = file.sha256 if SHA256.fullmatch(file.sha256) else digest_of(identity(file))
        path = self._cache.file_path(name, file.name)
        FOR_COMMAND.add(path.parent)
        return path


def identity(file: RemoteFile) -> str:
    """Return a file's key for the cache, which saves only the key's digest."""
    url = address(file)
    if url.startswith("file:") and (path := local_path(url)).exists():
        url += f" {path.stat().st_mtime_ns}"
    return f"{filled(url).reveal() if '${' in url else url} {file.sha256}"
