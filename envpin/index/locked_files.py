"""Finds and fetches the files that a lock names."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from envpin.base.digests import file_digest
from envpin.base.locations import absolute, absolute_indexes
from envpin.base.threads import Once
from envpin.base.urls import is_url
from envpin.index.client import Index
from envpin.index.listing import RemoteFile, address
from envpin.model.errors import HashMismatch, SurroundingsError
from envpin.model.lock import File, Package, StoredLock
from envpin.model.settings import Settings


class LockedFiles:
    """Safe to use from several threads."""

    def __init__(self, stored: StoredLock, settings: Settings, *, refresh: bool = False) -> None:
        self._folder = stored.folder
        self._indexes = replace(absolute_indexes(stored.lock.indexes, stored.folder), dates="")
        self._settings = settings
        self._refresh = refresh
        self._clients: Once[bool, Index] = Once()
        self._fetched: Once[File, Path] = Once()

    @property
    def index(self) -> Index:
        return self._client(trusts_cache=False)

    def _client(self, *, trusts_cache: bool) -> Index:
        def connect() -> Index:
            index = Index(self._settings, self._indexes, refresh=self._refresh)
            index.releases_matter_until(date.min if trusts_cache else None)
            index.close()  # nothing is guessed here
            return index

        return self._clients.get(trusts_cache, connect)

    def locate(self, package: Package, file: File) -> RemoteFile | None:
        """Return the index's entry for the file today, or None if it is no longer listed."""
        return self._locate(package, file, self.index)

    def _locate(self, package: Package, file: File, index: Index) -> RemoteFile | None:
        if package.origin:
            location = absolute(package.origin.location, self._folder)
            url = location if is_url(location) else Path(location).as_uri()
            return RemoteFile(file.name, index.http.admit(url), file.sha256)
        listing = index.listing(package.name, absolute(package.index, self._folder))
        positions = [at for at, text in enumerate(listing.versions) if text == package.version]
        found = [
            remote
            for position in positions or range(len(listing.versions))
            for remote in listing.files(position)
            if remote.name == file.name
        ]
        best = max(found, key=lambda remote: remote.sha256 == file.sha256, default=None)
        return best._replace(url=address(best)) if best else None

    def fetch(self, package: Package, file: File) -> Path:
        return self._fetched.get(file, lambda: self._fetch(package, file))

    def _fetch(self, package: Package, file: File) -> Path:
        """Follow a cached listing of any age, since the hash decides. If that fails, ask again."""
        index = self._client(trusts_cache=True)
        try:
            return self._download(package, file, index)
        except (SurroundingsError, HashMismatch):
            if not index.listings.trusted_cache:
                raise
        return self._download(package, file, self.index)

    def _download(self, package: Package, file: File, index: Index) -> Path:
        path = index.cache.file_path(file.sha256, file.name)
        if file_digest(path) == file.sha256:
            return path
        remote = self._locate(package, file, index)
        if remote is None:
            raise SurroundingsError(
                f"{file.name} is no longer on the index",
                hint="lock again with --refresh, or install saved files with `envpin sync --from`",
            )
        if remote.sha256 and remote.sha256 != file.sha256:
            raise HashMismatch(
                f"{file.name} has the wrong hash: the lock has sha256 {file.sha256}, "
                f"the index has {remote.sha256}"
            )
        index.http.download(remote.url, path, file.sha256)
        return path
