"""The indexes that a project declares by name, and the packages that it ties to them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from envpin.base.pip_config import is_default_index
from envpin.base.urls import without_credentials
from envpin.model.errors import InputError, did_you_mean
from envpin.sources.draft import Draft
from envpin.sources.lines import quoted
from envpin.sources.readers.options import add_index

# first: asked before the main index. last: after it. explicit: only for packages that name it.
Role = Literal["first", "last", "explicit", "main"]
MAIN = ""


class NamedIndexes:
    """Declare them all before tying anything."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._places = {"pypi": MAIN}

    def declare(
        self,
        entry: Mapping[str, Any],
        where: str,
        folder: Path,
        role: Role = "first",
        *,
        is_flat: bool = False,
    ) -> str:
        """Add an index that has a `url` and perhaps a `name`, and return its place."""
        url, draft = entry.get("url"), self._draft
        if not isinstance(url, str | None):
            raise InputError("a source's `url` is not an address", where=where)
        # The default index is left out, so that a mirror can stand in for it.
        if not url or _is_default(url, where):
            place = MAIN
        elif is_flat:
            place = add_index(draft, "find-links", url, folder)
        elif role == "main":
            add_index(draft, "index-url", url, folder)
            place = MAIN
        else:
            place = add_index(draft, "extra-index-url", url, folder)
        if place and role == "explicit":
            self.bar("*", place)
        elif place and role == "last":
            self._extend("after_main", place)
        self._places[str(entry.get("name", "")).lower()] = place
        return place

    def tie(self, names: str, place: str) -> None:
        indexes = self._draft.spec.indexes
        if indexes.extra_urls or indexes.find_links:  # with one place, there is nothing to choose
            self._extend("tied", (names, place))

    def tie_by_name(self, package: str, index: object, where: str) -> None:
        name = str(index).lower()
        if name in self._places:
            self.tie(package, self._places[name])
        elif "://" in name:
            self.tie(package, self._place_of(str(index), where))
        else:
            message = f"{package} is to come from the index {quoted(name)}, which is not declared"
            hint = did_you_mean(name, self._places) or "declare it, with its `name` and `url`"
            self._draft.fault(InputError(message, hint=hint, where=where))

    def tie_as_locked(self, urls: Mapping[str, str], where: str) -> None:
        """Tie each package to the index from which another tool's lock took it."""
        used = {url.rstrip("/") for url in urls.values()}
        if len(used) == 1 and len(urls) > 1 and self._known(url := used.pop(), where) is None:
            # Its author's own settings chose it, as they would a mirror.
            url = without_credentials(url)
            message = f"the lock took every package from {url}, which the project does not declare"
            hint = f"the main index is used instead; if it is no mirror, add --index-url {url}"
            self._draft.tell("warning", "ignored", message, where, hint=hint)
            return
        places = {name: self._place_of(url, where) for name, url in urls.items()}
        for name, place in places.items():
            if place and not self._draft.spec.indexes.tied_to(name):
                self.tie(name, place)

    def bar(self, names: str, place: str) -> None:
        self._extend("barred", (names, place))

    def _place_of(self, url: str, where: str) -> str:
        known = self._known(url, where)
        return self.declare({"url": url}, where, Path(), "explicit") if known is None else known

    def _known(self, url: str, where: str) -> str | None:
        indexes = self._draft.spec.indexes
        places = {each: each for each in (*indexes.extra_urls, *indexes.find_links)}
        for written, place in {**places, indexes.index_url: MAIN}.items():
            if without_credentials(written).rstrip("/") == without_credentials(url).rstrip("/"):
                return place
        return MAIN if _is_default(url, where) else None

    def _extend(self, key: str, item: object) -> None:
        indexes = self._draft.spec.indexes
        extended: dict[str, Any] = {key: tuple(sorted({*getattr(indexes, key), item}))}
        self._draft.set(indexes=replace(indexes, **extended))


def _is_default(url: str, where: str) -> bool:
    try:
        return is_default_index(without_credentials(url))
    except ValueError:
        raise InputError("a source's `url` is not an address", where=where) from None
