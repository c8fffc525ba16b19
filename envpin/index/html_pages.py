"""The simple API's HTML pages, and find-links pages."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote

from envpin.base.secrets import from_server, resolved
from envpin.index.listing import SDIST_SUFFIXES
from envpin.index.pages import Hashes, Link, Page, check_api_version
from envpin.net.response import Transient


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.anchors: list[dict[str, str | None]] = []
        self.meta: dict[str, str] = {}
        self.base = ""
        self.has_form = False
        self.words = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag == "a" and attributes.get("href"):
            self.anchors.append(attributes)
        elif tag == "meta":
            self.meta[attributes.get("name") or ""] = attributes.get("content") or ""
        elif tag == "base":
            self.base = self.base or attributes.get("href") or ""
        self.has_form |= tag in ("form", "input", "script")

    def handle_data(self, data: str) -> None:
        if len(self.words) < 200:
            self.words += data.strip().lower()


def read_html(url: str, text: str) -> Page:
    page = _Anchors()
    page.feed(text)
    api_version = page.meta.get("pypi:repository-version")
    check_api_version(url, api_version or "1.0")
    links = [_link(anchor, url) for anchor in page.anchors]
    suffixes = (".whl", *SDIST_SUFFIXES)
    if not (api_version or any(link.filename.endswith(suffixes) for link in links)):
        titled = page.words.startswith(("links for", "index of", "directory listing"))
        if page.has_form or not text or (page.words and not titled):
            raise Transient("it gave a web page, such as a login page, instead of a listing")
    try:
        base = resolved(url, from_server(page.base, url))
    except ValueError:
        raise Transient("its <base> is not a valid URL") from None
    return Page(base, links, page.meta.get("pypi:project-status", ""))


def _link(anchor: dict[str, str | None], page: str) -> Link:
    address, _, fragment = (anchor["href"] or "").partition("#")
    metadata = anchor.get("data-core-metadata", anchor.get("data-dist-info-metadata", "false"))
    return Link(
        filename=unquote(address.partition("?")[0].rpartition("/")[2]),
        url=from_server(address, page),
        hashes=_hashes_in(fragment),
        upload_time=anchor.get("data-upload-time"),
        requires_python=anchor.get("data-requires-python"),
        yanked=anchor.get("data-yanked") or "data-yanked" in anchor,
        core_metadata=metadata != "false" and _hashes_in(metadata or ""),
    )


def _hashes_in(text: str) -> Hashes:
    match = re.search(r"\bsha256=([0-9a-fA-F]+)", text)
    return Hashes(match[1] if match else None)
