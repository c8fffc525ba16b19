"""Answers the resolver's questions about projects and their files, from the cache if it can."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from envpin import distributions
from envpin.base import limits
from envpin.base.background_cache import BackgroundCache
from envpin.base.digests import digest_of, file_digest
from envpin.base.limits import SMALL_WHEEL_BYTES
from envpin.base.paths import cache_folder, code_stamp
from envpin.base.threads import Once, Prefetcher
from envpin.base.urls import local_path
from envpin.index.finder import Listings
from envpin.index.listing import Listing, RemoteFile, address
from envpin.model.errors import BadArchive, HashMismatch, SurroundingsError
from envpin.model.lock import File
from envpin.model.places import Indexes
from envpin.model.release import Contents, Metadata
from envpin.model.settings import Settings
from envpin.net.client import Http
from envpin.net.response import Response

T = TypeVar("T")

WORKERS = 48
_KEPT_WHEELS = 200
_BACKTRACKING = 4  # so many releases of one project
_SHA256 = re.compile(r"[0-9a-f]{64}")


class Index:
    """Safe to use from several threads. `close` ends the prefetching, and fills the cache."""

    def __init__(
        self, settings: Settings, indexes: Indexes | None = None, *, refresh: bool = False
    ) -> None:
        self.cache = BackgroundCache(cache_folder(settings.cache_dir))
        self._prefetcher = Prefetcher(WORKERS)
        self.http = Http(settings, self._prefetcher.start)
        self.listings = Listings(settings, indexes or Indexes(), self.http, self.cache, refresh)
        self._metadata: Once[RemoteFile, Metadata] = Once()
        self._contents: Once[RemoteFile, Contents] = Once()
        self._opened: Once[RemoteFile, None] = Once()
        self._downloads: Once[RemoteFile, Path] = Once()
        self._fetched: Counter[str] = Counter()
        self._small_wheels: dict[RemoteFile, bytes] = {}  # the collision check may look inside

    def close(self) -> None:
        self._prefetcher.stop()
        self.cache.close()

    def soon(self, task: Callable[[], object]) -> None:
        self._prefetcher.soon(task)

    def releases_matter_until(self, day: date | None) -> None:
        self.listings.horizon = day

    def listing(self, name: str, index: str = "") -> Listing:
        return self.listings.get(name, index)

    def metadata(self, name: str, file: RemoteFile) -> Metadata:
        return self._metadata.get(file, lambda: self._read_metadata(name, file))

    def contents(self, name: str, file: RemoteFile) -> Contents:
        return self._contents.get(
            file, lambda: Contents(*self._archive_entry("contents", name, file)[:2])
        )

    def member(self, file: RemoteFile, path: str) -> bytes | None:
        """One small file of a wheel, or of an sdist by where it would be installed."""
        key = f"{_key(file)} {path}"
        found: tuple[bytes | None] | None = self.cache.load("members", key)
        if found is None:
            found = (self._read_member(file, path),)
            self.cache.store("members", key, found)
        return found[0]

    def identify(self, name: str, file: RemoteFile, *, sized: bool) -> File:
        """The file's hash, found by downloading it if the index gives none."""
        if not _SHA256.fullmatch(file.sha256):
            path = self.download(file)
            return File(file.name, file_digest(path), path.stat().st_size)
        size = self._archive_entry("contents", name, file)[2] if sized and not file.size else 0
        return File(file.name, file.sha256, file.size or size)

    def download(self, file: RemoteFile) -> Path:
        def fetch() -> Path:
            path, url = self._whole(file), address(file)
            if url.startswith("file:") and not file.sha256:
                return local_path(url)
            # With no hash from the index, the one seen at download guards the cached copy.
            expected = file.sha256 or self.cache.load("digests", url)
            if not expected or file_digest(path) != expected:
                self.cache.store("digests", url, self.http.download(url, path, file.sha256))
            return path

        return self._downloads.get(file, fetch)

    def _whole(self, file: RemoteFile) -> Path:
        is_hashed = _SHA256.fullmatch(file.sha256)
        return self.cache.file_path(file.sha256 if is_hashed else digest_of(_key(file)), file.name)

    def _read_metadata(self, name: str, file: RemoteFile) -> Metadata:
        entry = self.cache.load("metadata", _key(file))
        if entry is None and (raw := self._metadata_file(file) or self._from_tail(name, file)):
            entry = self._keep("metadata", file, _metadata_entry(raw))
        stamp, fields, raw = entry or self._archive_entry("metadata", name, file)
        if stamp != _reader_stamp():  # unread, or read by another release of envpin
            stamp, fields, raw = self._keep("metadata", file, _metadata_entry(raw))
        return Metadata(*fields)

    def _metadata_file(self, file: RemoteFile) -> bytes | None:
        """The PEP 658 file. If anything is wrong with it, the wheel itself is read instead."""
        if file.metadata_sha256 is None or not file.name.endswith(".whl"):
            return None

        def read(response: Response) -> bytes:
            return response.body(limits.METADATA_BYTES) if response.status == 200 else b""

        path, mark, query = address(file).partition("?")
        raw = self.http.get(f"{path}.metadata{mark}{query}", read, {"Accept-Encoding": "gzip"})
        if file.metadata_sha256:
            return raw if hashlib.sha256(raw).hexdigest() == file.metadata_sha256 else None
        return raw if raw.startswith(b"Metadata-Version:") and raw.endswith(b"\n") else None

    def _from_tail(self, name: str, wheel: RemoteFile) -> bytes | None:
        """Backtracking rejects hundreds of a project's wheels, and needs none of their files."""
        from envpin.index.ranges import NoRanges, RangedFile, metadata_from_tail

        self._fetched[name] += 1
        is_remote = wheel.name.endswith(".whl") and not address(wheel).startswith("file:")
        if self._fetched[name] < _BACKTRACKING or not is_remote or self._whole(wheel).exists():
            return None
        try:
            return metadata_from_tail(RangedFile(self.http, wheel, self._whole(wheel), brief=True))
        except (NoRanges, HashMismatch, BadArchive):
            return None

    def _archive_entry(self, kind: str, name: str, file: RemoteFile) -> Any:
        key = _key(file)
        entry = self.cache.load(kind, key)
        if entry is None:
            self._opened.get(file, lambda: self._read_archive(name, file))
            entry = self.cache.load(kind, key)
        if entry is None:  # another process pruned the cache just now
            self._read_archive(name, file)
            return self._archive_entry(kind, name, file)
        return entry

    def _keep(self, kind: str, file: RemoteFile, entry: Any) -> Any:
        self.cache.store(kind, _key(file), entry)
        return entry

    def _read_archive(self, name: str, file: RemoteFile) -> None:
        """One visit gives both the metadata and the file list."""
        if file.name.endswith(".whl"):
            from envpin.distributions.wheels import read_wheel

            facts, size = self._with_wheel(file, lambda wheel: read_wheel(wheel, file.name))
            self._keep("contents", file, (facts.files, facts.entry_points, size))
            if file.metadata_sha256 is None:
                self._keep("metadata", file, _metadata_entry(facts.metadata))
            elif not self.cache.load("metadata", _key(file)):  # in case the PEP 658 file is bad
                self._keep("metadata", file, ("unread", (), facts.metadata))
            return
        from envpin.distributions.archive import ArchiveTree
        from envpin.distributions.tree import read_source_tree, source_contents

        path = self.download(file)
        tree = ArchiveTree(path)
        contents, size = source_contents(tree, name), path.stat().st_size
        self._keep("contents", file, (dict(contents.files), contents.entry_points, size))
        fields = tuple(vars(read_source_tree(tree, name)).values())
        self._keep("metadata", file, (_reader_stamp(), fields, b""))

    def _read_member(self, file: RemoteFile, path: str) -> bytes | None:
        if file.name.endswith(".whl"):
            from envpin.distributions.archive import Zip

            return self._with_wheel(file, lambda f: Zip(f, file.name).read(path))[0]
        from envpin.distributions.archive import ArchiveTree

        tree = ArchiveTree(self.download(file))
        found = [each for each in tree.paths if each == path or each.endswith(f"/{path}")]
        return tree.read(min(found, key=lambda each: (len(each), each))) if found else None

    def _with_wheel(self, file: RemoteFile, read: Callable[[IO[bytes]], T]) -> tuple[T, int]:
        """Read by ranges; whatever goes wrong with them, the whole, hashed file decides."""
        from envpin.index.ranges import NoRanges, RangedFile

        if content := self._small_wheels.get(file):
            return read(BytesIO(content)), len(content)
        whole = self._whole(file)
        if not (address(file).startswith("file:") or whole.exists()):
            try:
                ranged = RangedFile(self.http, file, whole)
                found = read(cast(IO[bytes], ranged))
                if len(self._small_wheels) < _KEPT_WHEELS and ranged.size <= SMALL_WHEEL_BYTES:
                    ranged.seek(0)
                    self._small_wheels[file] = ranged.read()
                return found, ranged.size
            except (NoRanges, BadArchive, HashMismatch):
                pass
        path = self.download(file)
        try:
            with path.open("rb") as opened:
                return read(opened), path.stat().st_size
        except BadArchive as error:
            if file.sha256 or address(file).startswith("file:"):
                raise
            # With no hash, a broken release cannot be told from a broken transfer.
            path.unlink(missing_ok=True)
            raise SurroundingsError(error.message) from None


def _key(file: RemoteFile) -> str:
    url = address(file)
    if url.startswith("file:") and (path := local_path(url)).exists():
        url += f" {path.stat().st_mtime_ns}"
    # An sdist is cached whole, so what an older envpin read from it can simply be read again.
    return f"{url} {file.sha256} {'' if file.name.endswith('.whl') else _reader_stamp()}"


@cache
def _reader_stamp() -> str:
    return code_stamp(Path(distributions.__file__).parent)


def _metadata_entry(raw: bytes) -> tuple[str, tuple[Any, ...], bytes]:
    from envpin.distributions.core import read_core_metadata

    headers = raw.partition(b"\n\n")[0] + b"\n"
    fields = tuple(vars(read_core_metadata(raw)).values())
    return _reader_stamp(), fields, raw if b"\nRequires-" in raw[len(headers) :] else headers
