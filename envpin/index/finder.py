"""Finds a project's listing among the indexes, and decides when a cached one will do."""

from __future__ import annotations

import re
import time
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from envpin.base import limits
from envpin.base.cache import Cache
from envpin.base.pip_config import default_index_url
from envpin.base.threads import Once
from envpin.base.urls import as_url, local_path, storable
from envpin.index import listing_cache
from envpin.index.listing import Listing, merged, project_of
from envpin.index.listing_cache import CachedListing
from envpin.model.errors import SurroundingsError
from envpin.model.places import Indexes
from envpin.model.settings import Settings
from envpin.net.client import Http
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


class Listings:
    def __init__(
        self, settings: Settings, indexes: Indexes, http: Http, cache: Cache, refresh: bool
    ) -> None:
        self._http, self._cache, self._indexes = http, cache, indexes
        self._offline, self._refresh = settings.offline, refresh
        own_index = "" if settings.index_url else indexes.index_url
        self._main = self._adopt(own_index or default_index_url(settings))
        http.credentials.adopt_environment(self._main)
        self._listings: Once[tuple[str, str], Listing] = Once()
        self._flat_pages: Once[str, dict[str, Page]] = Once()
        # A listing fetched after this day holds every release that matters, however old it is.
        self.horizon: date | None = None
        self.trusted_cache = False  # whether any listing was used without asking the index

    def get(self, name: str, index: str = "") -> Listing:
        """From the configured places, or from `index` alone. Empty if none has the name."""
        return self._listings.get((name, index), lambda: self._find(name, index))

    def _find(self, name: str, only: str) -> Listing:
        if only:
            return self._project(self._adopt(only), name).served_by(storable(only))
        found = [
            _grouped(name, self._flat(location).get(name)).served_by(storable(location))
            for location in self._indexes.find_links
        ]
        if self._indexes.no_index:
            return merged(found)
        for extra in self._indexes.extra_urls:
            found.append(self.get(name, extra))
            if found[-1].versions and not self._indexes.merge:
                return merged(found)
        return merged([self._project(self._main, name), *found])

    def _adopt(self, location: str) -> str:
        return self._http.credentials.adopt(as_url(location)).rstrip("/")

    def _project(self, index: str, name: str) -> Listing:
        url = f"{index}/{name}/"
        if url.startswith("file:"):
            _local_folder(index)
            return _grouped(name, self._page(url) if local_path(url).is_dir() else None)
        cached = listing_cache.load(self._cache, url)
        if cached and self._is_fresh(cached, index):
            self.trusted_cache = True
            return cached.listing
        started = time.time()

        def read(response: Response) -> CachedListing:
            ages = re.findall(r"max-age=(\d+)", response.headers.get("cache-control", ""))
            age = int(ages[0]) if ages else 0
            if response.status == 304 and cached:
                return cached._replace(fetched=started, max_age=age)
            forbidden = response.status == 403 and urlsplit(url).hostname == _FORBIDS_UNKNOWN_NAMES
            if response.status in (404, 410) or forbidden:
                return CachedListing(Listing(), started, age, "")
            listing = _grouped(name, _read(response))
            return CachedListing(listing, started, age, response.headers.get("etag", ""))

        fresh = self._http.get(url, read, _headers(cached.etag if cached else ""))
        listing_cache.store(self._cache, url, fresh)
        return fresh.listing

    def _is_fresh(self, cached: CachedListing, index: str) -> bool:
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
            page = self._page(self._http.credentials.adopt(as_url(location)))
            projects: dict[str, list[Link]] = {}
            for link in page.links:
                projects.setdefault(project_of(link.filename), []).append(link)
            return {name: page._replace(links=links) for name, links in projects.items()}

        return self._flat_pages.get(location, by_project)

    def _page(self, url: str) -> Page:
        """Every link of a page, or every file of a local folder."""
        from msgspec import json

        from envpin.index.pages import Link, Page

        if url.startswith("file:") and not local_path(url).is_file():
            folder = _local_folder(url)
            if not (folder / "index.html").is_file():
                paths = sorted(path for path in folder.iterdir() if path.is_file())
                return Page(url, [Link(path.name, path.as_uri()) for path in paths])
            url = (folder / "index.html").as_uri()
        if self._offline and (saved := self._cache.load("pages", url)):
            return json.decode(saved, type=Page)
        page = self._http.get(url, _read, _headers(""))
        self._cache.store("pages", url, json.encode(page))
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
