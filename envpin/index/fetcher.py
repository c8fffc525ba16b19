"""Fetches a project's listing from one place, and decides when a cached one will do."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from envpin.base import limits
from envpin.base.cache import Cache
from envpin.base.threads import Once
from envpin.base.urls import local_path
from envpin.index.listing import Links, Listing, project_of
from envpin.model.errors import SurroundingsError
from envpin.model.settings import Settings
from envpin.net.client import Http
from envpin.net.credentials import sendable, site_of
from envpin.net.response import CUT_SHORT, Response, Transient

if TYPE_CHECKING:
    from envpin.index.pages import Link, Page

# This index is a storage bucket, which answers 403 for a name that it does not have.
_FORBIDS_UNKNOWN_NAMES = "download.pytorch.org"
_ACCEPT = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.01"
)
_DAY = 24 * 60 * 60
_EPOCH = date(1970, 1, 1).toordinal()
_KEY_PREFIX = "2 "  # earlier releases saved links that `from_server` had not seen


class Fetcher:
    def __init__(
        self, settings: Settings, http: Http, cache: Cache, refresh: bool, main: str
    ) -> None:
        self._http, self._cache, self._main = http, cache, main
        self._offline, self._refresh = settings.offline, refresh
        self._flat_pages: Once[str, dict[str, Page]] = Once()
        # A listing fetched after this day holds every release that matters, however old it is.
        self.horizon: date | None = None
        self.trusted_cache = False  # whether any listing was used without asking the index

    def linked(self, place: str, name: str) -> Listing:
        """Return the project's files on a find-links page, or in such a folder."""
        return _grouped(name, self._flat(place).get(name))

    def project(self, index: str, name: str) -> Listing:
        """Return a project's listing on an index, which is empty if the index lacks the name."""
        root = self._http.admit(index).rstrip("/")
        url = f"{root}/{name}/"
        if url.startswith("file:"):
            _local_folder(root)
            return _grouped(name, self._page(url) if local_path(url).is_dir() else None)
        key = sendable(url).reveal()
        cached = _load(self._cache, key)
        if cached and self._is_fresh(cached, index):
            self.trusted_cache = True
            return cached.listing
        started = time.time()

        def read(response: Response) -> _CachedListing:
            ages = re.findall(r"max-age=(\d+)", response.headers.get("cache-control", ""))
            age = int(ages[0]) if ages else 0
            if response.status == 304 and cached:
                return cached._replace(fetched=started, max_age=age)
            forbidden = response.status == 403 and site_of(url)[1] == _FORBIDS_UNKNOWN_NAMES
            if response.status in (404, 410) or forbidden:
                return _CachedListing(Listing(), started, age, "")
            listing = _grouped(name, _read(response))
            return _CachedListing(listing, started, age, response.headers.get("etag", ""))

        fresh = self._http.get(url, read, _headers(cached.etag if cached else ""))
        _store(self._cache, key, fresh)
        return fresh.listing

    def is_absent(self, index: str) -> bool:
        """Tell whether an index answers that even its own front page does not exist."""
        with suppress(SurroundingsError):
            root = self._http.admit(index).rstrip("/")
            return root[:4] == "http" and self._http.get(
                f"{root}/", lambda r: r.status in (404, 410)
            )
        return False

    def _is_fresh(self, cached: _CachedListing, index: str) -> bool:
        if self._offline or self._refresh:
            return self._offline
        # A private index may since have gained the name, and must then win.
        may_age = cached.listing.versions or index == self._main
        day = self.horizon
        if may_age and day and cached.fetched > (day.toordinal() - _EPOCH + 1) * _DAY:
            return True
        return 0 <= time.time() - cached.fetched < cached.max_age

    def _flat(self, location: str) -> dict[str, Page]:
        def by_project() -> dict[str, Page]:
            page = self._page(self._http.admit(location))
            projects: dict[str, list[Link]] = {}
            for link in page.links:
                projects.setdefault(project_of(link.filename), []).append(link)
            return {name: page._replace(links=links) for name, links in projects.items()}

        return self._flat_pages.get(location, by_project)

    def _page(self, url: str) -> Page:
        """Read the links of a page, or list the files of a local folder."""
        from msgspec import json

        from envpin.index.pages import Link, Page

        if url.startswith("file:") and not local_path(url).is_file():
            folder = _local_folder(url)
            if not (folder / "index.html").is_file():
                paths = sorted(path for path in folder.iterdir() if path.is_file())
                return Page(url, [Link(path.name, path.as_uri()) for path in paths])
            url = (folder / "index.html").as_uri()
        key = sendable(url).reveal()
        if self._offline and (saved := self._cache.load("link-pages", key)):
            return json.decode(saved, type=Page)
        page = self._http.get(url, _read, _headers(""))
        self._cache.store("link-pages", key, json.encode(page))
        return page


def _grouped(name: str, page: Page | None) -> Listing:
    from envpin.index.grouping import build_listing

    return build_listing(name, page) if page else Listing()


def _local_folder(url: str) -> Path:
    folder = local_path(url)
    if not folder.is_dir():
        raise SurroundingsError(f"there is no folder of packages at {folder}")
    return folder


def _headers(etag: str) -> dict[str, str]:
    headers = {"Accept": _ACCEPT, "Accept-Encoding": "gzip"}
    return {**headers, "If-None-Match": etag} if etag else headers


def _read(response: Response) -> Page:
    from envpin.index.html_pages import read_html
    from envpin.index.pages import read_json

    if response.status != 200:
        raise response.refusal()
    body, headers = response.body(limits.LISTING_BYTES), response.headers
    # Without a length, only the closing tag shows that an HTML page arrived whole.
    opened = re.search(rb"<(html|body)\b", body[:1000], re.IGNORECASE)
    if not response.is_framed and opened and not re.search(rb"(?i)</(html|body)>", body[-1000:]):
        raise Transient(CUT_SHORT)
    content_type = headers.get("content-type", "")
    if "json" in content_type:
        return read_json(response.url, body)
    if content_type and "html" not in content_type and "text/plain" not in content_type:
        raise Transient(f"it gave {content_type}, which is not a package listing")
    return read_html(response.url, body.decode(errors="replace"))


class _CachedListing(NamedTuple):
    listing: Listing  # of one page
    fetched: float
    max_age: int
    etag: str


class _Slices(Sequence[Sequence[Links]]):
    def __init__(self, page: str, bounds: list[int], bulk: memoryview) -> None:
        self._page, self._bounds, self._bulk = page, bounds, bulk

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, at: Any) -> Any:
        return (("", self._page, self._bulk[self._bounds[at] : self._bounds[at + 1]]),)


def _load(cache: Cache, url: str) -> _CachedListing | None:
    entry, bulk = cache.load_with_bulk("listings", _KEY_PREFIX + url)
    if entry is None:
        return None
    fields, page, bounds, *freshness = entry
    return _CachedListing(
        Listing._make(fields)._replace(packed=_Slices(page, bounds, bulk)), *freshness
    )


def _store(cache: Cache, url: str, cached: _CachedListing) -> None:
    listing, *freshness = cached
    releases = [links for ((_, _, links),) in listing.packed]
    page = listing.packed[0][0][1] if releases else ""
    bounds = [0, *accumulate(map(len, releases))]
    entry = (tuple(listing._replace(packed=())), page, bounds, *freshness)
    cache.store("listings", _KEY_PREFIX + url, entry, b"".join(releases))
