"""The simple API's JSON and HTML pages, as links. Values in, values out."""

from __future__ import annotations

import json
import re
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote, urljoin

from envpin.index.listing import SDIST_SUFFIXES, Link
from envpin.index.response import Transient
from envpin.index.urls import without_credentials
from envpin.model.errors import SurroundingsError

ACCEPT = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.01"
)
_NO_REASON = "no reason given"


def read_page(url: str, content_type: str, body: bytes) -> tuple[list[Link], str]:
    """The page's links, and the project's status."""
    if "json" in content_type:
        try:
            return _read_json(url, json.loads(body))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise Transient("its JSON is cut short or is not a package listing") from None
    if content_type and "html" not in content_type and "text/plain" not in content_type:
        raise Transient(f"it gave {content_type}, which is not a package listing")
    return _read_html(url, body.decode(errors="replace"))


def _read_json(url: str, page: Any) -> tuple[list[Link], str]:
    meta = page.get("meta") or {}
    _check_api_version(url, str(meta.get("api-version", "1.0")))
    links: list[Link] = []
    for file in page["files"]:
        get, address = file.get, file["url"]
        metadata = get("core-metadata") or get("dist-info-metadata")
        if metadata:
            metadata = metadata.get("sha256", "") if isinstance(metadata, dict) else ""
        else:
            metadata = None
        yanked = get("yanked")
        links.append(
            (
                file["filename"] + "",  # a TypeError unless it is text
                without_credentials(address) if "@" in address else address,
                (get("hashes") or {}).get("sha256", "").lower(),
                int(get("size") or 0),
                (get("upload-time") or "") + "",
                (get("requires-python") or "") + "",
                (yanked if isinstance(yanked, str) else _NO_REASON) if yanked else "",
                metadata,
                url,
            )
        )
    status = page.get("project-status") or meta.get("project-status") or ""
    return links, str(status.get("status", "") if isinstance(status, dict) else status)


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


def _read_html(url: str, text: str) -> tuple[list[Link], str]:
    page = _Anchors()
    page.feed(text)
    api_version = page.meta.get("pypi:repository-version")
    _check_api_version(url, api_version or "1.0")
    base = without_credentials(urljoin(url, page.base))
    links = [_link(anchor, base) for anchor in page.anchors]
    if not (api_version or any(link[0].endswith((".whl", *SDIST_SUFFIXES)) for link in links)):
        titled = page.words.startswith(("links for", "index of", "directory listing"))
        if page.has_form or not text or (page.words and not titled):
            raise Transient("it gave a web page, such as a login page, instead of a listing")
    return links, page.meta.get("pypi:project-status", "")


def _link(anchor: dict[str, str | None], base: str) -> Link:
    address, _, fragment = (anchor["href"] or "").partition("#")
    metadata = anchor.get("data-core-metadata", anchor.get("data-dist-info-metadata", "false"))
    return (
        unquote(address.partition("?")[0].rpartition("/")[2]),
        without_credentials(address),
        _sha256_in(fragment),
        0,
        anchor.get("data-upload-time") or "",
        anchor.get("data-requires-python") or "",
        (anchor["data-yanked"] or _NO_REASON) if "data-yanked" in anchor else "",
        None if metadata == "false" else _sha256_in(metadata or ""),
        base,
    )


def _sha256_in(text: str) -> str:
    match = re.search(r"\bsha256=([0-9a-fA-F]+)", text)
    return match[1].lower() if match else ""


def _check_api_version(url: str, version: str) -> None:
    if version.partition(".")[0] != "1":
        raise SurroundingsError(
            f"{url} speaks version {version} of the simple API, and envpin reads only 1.x",
            hint="upgrade envpin",
        )
