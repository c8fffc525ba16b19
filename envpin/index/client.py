"""Answers the resolver's questions about projects and their files, from the cache if it can."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any

from envpin import distributions
from envpin.base import limits
from envpin.base.background_cache import BackgroundCache
from envpin.base.cache_folder import cache_folder
from envpin.base.digests import SHA256, file_digest
from envpin.base.paths import code_stamp
from envpin.base.threads import Once, Prefetcher
from envpin.index.archives import RemoteArchives, identity
from envpin.index.finder import Listings
from envpin.index.listing import Listing, RemoteFile, address
from envpin.model.lock import File
from envpin.model.places import Indexes
from envpin.model.release import Contents, Metadata
from envpin.model.settings import Settings
from envpin.net.client import Http
from envpin.net.response import Response

WORKERS = 48
_BACKTRACKING = 4  # so many releases of one project


class Index:
    """Safe to use from several threads. `close` ends the prefetching, and fills the cache."""

    def __init__(
        self, settings: Settings, indexes: Indexes | None = None, *, refresh: bool = False
    ) -> None:
        self.cache = BackgroundCache(cache_folder(settings.cache_dir))
        self._offline, self._today = settings.offline, settings.today
        self._prefetcher = Prefetcher(WORKERS)
        self.http = Http(settings, self._prefetcher.start)
        self.listings = Listings(settings, indexes or Indexes(), self.http, self.cache, refresh)
        self._metadata: Once[RemoteFile, Metadata] = Once()
        self._contents: Once[RemoteFile, Contents] = Once()
        self._members: Once[tuple[RemoteFile, str], bytes | None] = Once()
        self._opened: Once[RemoteFile, None] = Once()
        self._fetched: Counter[str] = Counter()
        self.built_on: dict[str, str] = {}  # of each wheel whose contents were asked for
        self._archives = RemoteArchives(self.http, self.cache)

    def close(self) -> None:
        self._prefetcher.stop()
        self.cache.close()

    def soon(self, task: Callable[[], object]) -> None:
        self._prefetcher.soon(task)

    def expect(self, names: Iterable[str]) -> None:
        """Start on these listings while the rules are read, if the cache is empty."""
        if not (self._offline or self.cache.has_any("listings")):
            self.http.prepare()
            for name in names:
                self.soon(partial(self.listing, name))

    def releases_matter_until(self, day: date | None) -> None:
        """Let a listing that was fetched after this day serve for good, if the day is over."""
        self.listings.fetcher.horizon = day if day and day < self._today else None

    def listing(self, name: str, index: str = "") -> Listing:
        return self.listings.get(name, index)

    def metadata(self, name: str, file: RemoteFile) -> Metadata:
        return self._metadata.get(file, lambda: self._read_metadata(name, file))

    def contents(self, name: str, file: RemoteFile) -> Contents:
        def read() -> Contents:
            files, entry_points, _, built = self._archive_entry("archive-facts", name, file)
            self.built_on[file.name] = built
            return Contents(files, entry_points)

        return self._contents.get(file, read)

    def member(self, file: RemoteFile, path: str) -> bytes | None:
        """Read one small file of a wheel, or of an sdist by where it would be installed."""
        return self._members.get((file, path), lambda: self._read_member(file, path))

    def _read_member(self, file: RemoteFile, path: str) -> bytes | None:
        key = f"{_key(file)} {path}"
        found: tuple[bytes | None] | None = self.cache.load("members", key)
        if found is None:
            found = (self._archives.member(file, path),)
            self.cache.store("members", key, found)
        return found[0]

    def identify(self, name: str, file: RemoteFile, *, sized: bool) -> File:
        """Return a file with its hash, which takes a download if the index gives none."""
        if not SHA256.fullmatch(file.sha256):
            path = self.download(file)
            return File(file.name, file_digest(path), path.stat().st_size)
        size = self._archive_entry("archive-facts", name, file)[2] if sized and not file.size else 0
        return File(file.name, file.sha256, file.size or size)

    def download(self, file: RemoteFile) -> Path:
        with self.listings.blaming(file.served_by):
            return self._archives.download(file)

    def _read_metadata(self, name: str, file: RemoteFile) -> Metadata:
        entry = self.cache.load("metadata", _key(file))
        if entry is None and (raw := self._metadata_file(file) or self._from_tail(name, file)):
            entry = self._keep("metadata", file, _metadata_entry(raw))
        stamp, fields, raw = entry or self._archive_entry("metadata", name, file)
        if stamp != _reader_stamp():  # unread, or read by another release of envpin
            stamp, fields, raw = self._keep("metadata", file, _metadata_entry(raw))
        return Metadata(*fields)

    def _metadata_file(self, file: RemoteFile) -> bytes | None:
        """Fetch the PEP 658 file, or return None if anything is wrong with it."""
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
        """Fetch only a wheel's METADATA once backtracking has begun, which needs no more."""
        self._fetched[name] += 1
        is_backtracking = self._fetched[name] >= _BACKTRACKING and wheel.name.endswith(".whl")
        return self._archives.metadata_alone(wheel) if is_backtracking else None

    def _archive_entry(self, kind: str, name: str, file: RemoteFile) -> Any:
        key = _key(file)
        entry = self.cache.load(kind, key)
        if entry is None:
            with self.listings.blaming(file.served_by):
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
        """Cache an archive's metadata and its list of files, from one visit."""
        if file.name.endswith(".whl"):
            from envpin.distributions.wheels import read_wheel

            facts, size = self._archives.read_wheel(file, lambda f: read_wheel(f, file.name))
            self._keep("archive-facts", file, (facts.files, facts.entry_points, size, facts.built))
            if file.metadata_sha256 is None:
                self._keep("metadata", file, _metadata_entry(facts.metadata))
            elif not self.cache.load("metadata", _key(file)):  # in case the PEP 658 file is bad
                self._keep("metadata", file, ("unread", (), facts.metadata))
            return
        from envpin.distributions.tree import read_release

        metadata, contents = read_release(self._archives.tree(file), name)
        size = self.download(file).stat().st_size
        self._keep("archive-facts", file, (dict(contents.files), contents.entry_points, size, ""))
        self._keep("metadata", file, (_reader_stamp(), tuple(vars(metadata).values()), b""))


def _key(file: RemoteFile) -> str:
    # An sdist is cached whole, so what an older envpin read from it can simply be read again.
    return f"{identity(file)} {'' if file.name.endswith('.whl') else _reader_stamp()}"


@cache
def _reader_stamp() -> str:
    return code_stamp(Path(distributions.__file__).parent)


def _metadata_entry(raw: bytes) -> tuple[str, tuple[Any, ...], bytes]:
    from envpin.distributions.core import read_core_metadata

    headers = raw.partition(b"\n\n")[0] + b"\n"
    fields = tuple(vars(read_core_metadata(raw)).values())
    return _reader_stamp(), fields, raw if b"\nRequires-" in raw[len(headers) :] else headers
