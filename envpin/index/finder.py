"""Decides which of the indexes serves a project, and where its dates come from."""

from collections.abc import Iterator
from contextlib import contextmanager

from envpin.base.cache import Cache
from envpin.base.locations import dropping_hint, place_identity
from envpin.base.pip_config import default_index_url, pip_setting
from envpin.base.threads import Once
from envpin.base.urls import storable
from envpin.index.copies import Doubts, mended
from envpin.index.dates import Days, days_of, is_saved_file, read_saved, redated
from envpin.index.fetcher import Fetcher
from envpin.index.listing import Listing, pooled
from envpin.knowledge.pytorch_index import is_pytorch_index, is_pytorch_package
from envpin.model.errors import BadArchive, DeadPlace, HashMismatch, SurroundingsError
from envpin.model.places import Indexes
from envpin.model.settings import Settings
from envpin.net.client import Http


class Listings:
    def __init__(
        self, settings: Settings, indexes: Indexes, http: Http, cache: Cache, refresh: bool
    ) -> None:
        self._indexes, self._settings = indexes, settings
        self.doubts: Doubts | None = None  # about the dates; set before anything is asked
        self.main = settings.index_url or indexes.index_url or default_index_url(settings)
        self.fetcher = Fetcher(settings, http, cache, refresh, self.main)
        http.credentials.adopt_environment(indexes, settings)
        self._listings: Once[tuple[str, str], Listing] = Once()
        self._from_main: Once[str, Listing] = Once()
        self._saved_days: Once[None, dict[str, Days]] = Once()

    @property
    def trusted_cache(self) -> bool:
        return self.fetcher.trusted_cache

    def get(self, name: str, index: str = "") -> Listing:
        """Return a project's listing from the configured places, or from `index` alone."""
        return self._listings.get(
            (name, index), lambda: self._only(name, index) if index else self._mended(name)
        )

    @contextmanager
    def blaming(self, place: str) -> Iterator[None]:
        """Tell how to drop a place that fails, if only the project names it."""
        try:
            yield
        except (BadArchive, HashMismatch, DeadPlace):
            raise
        except SurroundingsError as error:
            if self._settings.offline or not self._is_only_the_projects(place):
                raise
            dead = DeadPlace(error.message, hint=dropping_hint(place, error.hint))
            dead.place, dead.http_status = place, error.http_status
            raise dead from None

    def _is_only_the_projects(self, place: str) -> bool:
        users = [self._settings.index_url or "", *self._settings.named]
        for key in ("index-url", "extra-index-url", "find-links"):
            users += pip_setting(key).split()
        ours, theirs = (set(map(place_identity, each)) for each in (users, self._indexes.places))
        return place_identity(place) in theirs - ours

    def _mended(self, name: str) -> Listing:
        listing = self._find(name)
        return mended(name, listing, self.doubts) if self.doubts else listing

    def _find(self, name: str) -> Listing:
        indexes = self._indexes
        if tied := indexes.tied_to(name):
            return self._first(name, tied, [])
        barred = indexes.barred_for(name)
        links = [
            self.get(name, place) for place in indexes.find_links if place not in {"", *barred}
        ]
        if indexes.no_index:
            return pooled(links)
        extras = [index for index in indexes.extra_urls if index not in barred]
        early = [index for index in extras if not self._is_last_resort(index, name)]
        found = self._first(name, early if "" in barred else [*early, ""], links)
        late = [index for index in extras if index not in early]
        return found if found.versions or not late else self._first(name, late, [])

    def _is_last_resort(self, index: str, name: str) -> bool:
        if is_pytorch_index(index):
            return not is_pytorch_package(name)
        return index in self._indexes.after_main and not self._indexes.merge

    def _first(self, name: str, places: list[str], links: list[Listing]) -> Listing:
        """Pool `links` with the first place that has the name, or with all under a merge."""
        found = list(links)
        for place in places:
            listing = self.get(name, place) if place else self._main_listing(name)
            found.insert(len(found) if place else 0, listing)
            if listing.versions and not self._indexes.merge:
                break
        return pooled(found)

    def _only(self, name: str, place: str) -> Listing:
        read = self.fetcher.linked if place in self._indexes.find_links else self.fetcher.project
        with self.blaming(place):
            listing = read(place, name)
        if listing.versions and is_pytorch_index(place) and not self._indexes.no_index:
            listing = redated(listing, days_of(self._main_listing(name)))
        return listing.served_by(storable(place))

    def _main_listing(self, name: str) -> Listing:
        return self._from_main.get(name, lambda: self._dated(name))

    def _dated(self, name: str) -> Listing:
        with self.blaming(self.main):
            listing, place = self.fetcher.project(self.main, name), self._indexes.dates
        if not (place and listing.versions):
            return listing
        if is_saved_file(place):
            days = self._saved_days.get(None, lambda: read_saved(place)).get(name, {})
        else:
            days = days_of(self.fetcher.project(place, name))
        return redated(listing, days)
