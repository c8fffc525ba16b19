"""A channel's listings, fetched like any other file, so that pip's network settings hold.

Shards are described in github.com/conda/ceps, cep-0016.md.
"""

from __future__ import annotations

import bz2
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

import msgspec
import rattler
from rattler import RepoDataRecord, SparseRepoData

from envpin.base import limits
from envpin.base.cache import Cache
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.digests import digest_of, file_digest
from envpin.base.paths import temporary_beside
from envpin.base.threads import Once
from envpin.model.errors import BadArchive, HashMismatch, SurroundingsError
from envpin.model.settings import Settings
from envpin.net.client import Http, save
from envpin.net.response import Response

if sys.version_info >= (3, 14):
    from compression import zstd  # deptry: ignore[DEP001]
else:
    from backports import zstd

_SHARDS = "repodata_shards.msgpack.zst"
_WHOLE = "repodata.json"
_OPENERS: dict[str, Callable[[Path], Any]] = {".zst": zstd.open, ".bz2": bz2.open}
_SECTIONS = ("packages", "packages.conda")

_Reader = Callable[[str], list[RepoDataRecord]]


class _Saved(NamedTuple):
    name: str  # on the channel
    digest: str
    validators: dict[str, str]  # the headers that ask whether it has changed
    fresh_until: float


class Subdir:
    """The packages of one channel for one platform. Safe to use from several threads."""

    def __init__(
        self, channel: rattler.Channel, name: str, http: Http, cache: Cache, settings: Settings
    ) -> None:
        self._channel, self._name, self._url = channel, name, f"{channel.base_url}{name}/"
        self._http, self._cache, self._offline = http, cache, settings.offline
        self._readers: Once[bool, _Reader] = Once()
        self._records: Once[str, list[RepoDataRecord]] = Once()
        self._is_sharded = False

    def open(self) -> None:
        self._reader(may_shard=True)

    def may_wait_for(self, name: str) -> bool:
        """Tell whether this name's records may take a request."""
        return self._is_sharded and name not in self._records

    def records(self, name: str) -> list[RepoDataRecord]:
        def read() -> list[RepoDataRecord]:
            try:
                records = self._reader(may_shard=True)(name)
            except SurroundingsError as error:  # a mirror may have the shards' index alone
                if not (
                    self._is_sharded and (error.http_status or isinstance(error, HashMismatch))
                ):
                    raise
                records = self._reader(may_shard=False)(name)
            for record in records:
                # The solver would prefer it to the day of the build, and a mirror sets it anew.
                record.indexed_timestamp = None
            return records

        return self._records.get(name, read)

    def _reader(self, *, may_shard: bool) -> _Reader:
        return self._readers.get(may_shard, partial(self._open, may_shard))

    def _open(self, may_shard: bool) -> _Reader:
        """Open the smallest listing that the channel serves. Only the largest is not optional."""
        entry = self._cache.load("repodata", self._url)
        saved = _Saved(*entry) if entry else None
        if saved and saved.name and not self._cache.is_as_noted(self._path(saved.digest)):
            saved = None
        names = [*[_SHARDS] * may_shard, f"{_WHOLE}.zst", f"{_WHOLE}.bz2", _WHOLE]
        is_fresh = saved and (self._offline or time.time() < saved.fresh_until)
        if saved and is_fresh and saved.name in ("", *names):
            return self._read(saved)
        for name in names:
            try:
                fetched = self._fetch(name, saved if saved and saved.name == name else None)
                reader = self._read(fetched)
                break
            except SurroundingsError as error:
                if name == _WHOLE and error.http_status == 404 and self._name != "noarch":
                    reader = self._read(fetched := _Saved("", "", {}, 0))  # it has only noarch
                elif name == _WHOLE or not (error.http_status or isinstance(error, BadArchive)):
                    raise
        self._cache.store("repodata", self._url, tuple(fetched))
        if saved and saved.name and saved.digest != fetched.digest:
            with suppress(OSError):  # each may be 300 MB, and a channel changes hourly
                self._path(saved.digest).unlink()
        return reader

    def _path(self, digest: str) -> Path:
        path = self._cache.file_path(digest_of(self._url + digest), "repodata")
        FOR_COMMAND.add(path.parent)
        return path

    def _fetch(self, name: str, saved: _Saved | None) -> _Saved:
        """Bring a listing into the cache, unpacked, unless the saved one is current."""

        def read(response: Response) -> _Saved:
            headers = response.headers
            ages = re.findall(r"max-age=(\d{1,9})", headers.get("cache-control", ""))
            until = time.time() + int(ages[0] if ages else 0)
            if response.status == 304 and saved:
                return saved._replace(fresh_until=until)
            pairs = (("If-None-Match", "etag"), ("If-Modified-Since", "last-modified"))
            asks = {ask: headers[key] for ask, key in pairs if key in headers}
            return _Saved(name, save(response, packed, ""), asks, until)

        packed = temporary_beside(self._path(""))
        try:
            asks = saved.validators if saved else {}
            fetched = self._http.get(self._url + name, read, asks, patience=3, resumes=True)
            if not self._cache.is_as_noted(path := self._path(fetched.digest)):
                _unpack(packed, Path(name).suffix, path, self._url + name)
                self._cache.note(path)
        finally:
            packed.unlink(missing_ok=True)
        return fetched

    def _read(self, saved: _Saved) -> _Reader:
        if not saved.name:
            return lambda name: []
        path = self._path(saved.digest)
        try:
            if saved.name != _SHARDS:
                return SparseRepoData(self._channel, self._name, path).load_records
            index = msgspec.msgpack.decode(path.read_bytes())
            base = urljoin(self._url, index["info"].get("shards_base_url", "shards"))
            digests = {name: bytes(digest).hex() for name, digest in index["shards"].items()}
        except Exception as error:  # rattler's errors share no base class
            raise BadArchive(f"{self._url}{saved.name} is no listing: {error}") from None
        if not base.startswith(self._channel.base_url):
            raise BadArchive("a mirror's shards lie on the site that it stands in for")
        self._is_sharded = True
        return lambda name: self._shard(base, digests[name], name) if name in digests else []

    def _shard(self, base: str, digest: str, name: str) -> list[RepoDataRecord]:
        path = self._cache.file_path(digest, "shard")
        FOR_COMMAND.add(path.parent)
        if file_digest(path) != digest:
            self._http.download(f"{base.rstrip('/')}/{digest}.msgpack.zst", path, digest)
        with zstd.open(path) as file:
            shard = msgspec.msgpack.decode(file.read(limits.LISTING_BYTES))
        listing = {section: shard.get(section, {}) for section in _SECTIONS}
        for record in (record for section in listing.values() for record in section.values()):
            for key in ("sha256", "md5", "legacy_bz2_md5"):
                if isinstance(record.get(key), bytes | list):
                    record[key] = bytes(record[key]).hex()
        text = msgspec.json.encode(listing)
        return SparseRepoData.from_bytes(self._channel, self._name, text).load_records(name)


def _unpack(packed: Path, suffix: str, path: Path, url: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if suffix not in _OPENERS:
        packed.replace(path)
        return
    unpacked = temporary_beside(path)
    try:
        with _OPENERS[suffix](packed) as source, unpacked.open("wb") as target:
            shutil.copyfileobj(source, target, limits.MB)
        unpacked.replace(path)
    except (OSError, EOFError, zstd.ZstdError) as error:
        if getattr(error, "errno", None):
            raise
        raise BadArchive(f"{url} cannot be unpacked: {error}") from None
    finally:
        unpacked.unlink(missing_ok=True)
