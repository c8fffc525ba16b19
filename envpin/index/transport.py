"""One attempt at one request: its route, its redirects and its encoding."""

from __future__ import annotations

import os
import sys
import time
import zlib
from binascii import b2a_base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin, urlsplit

from envpin import __version__
from envpin.index.credentials import Credentials, Site, site_of
from envpin.index.default import pip_setting
from envpin.index.direct_pool import DirectPool, OddServer
from envpin.index.response import CUT_SHORT, Response, Transient
from envpin.index.tasks import Once
from envpin.index.urls import without_credentials
from envpin.model.errors import InputError, SurroundingsError

if TYPE_CHECKING:
    from ssl import SSLContext

    from envpin.index.requests_pool import RequestsPool

_REDIRECTS = 10
_REDIRECTING = frozenset({301, 302, 303, 307, 308})
_SLOWEST_BYTES_PER_SECOND = 2000
_INFLATED_CHUNK_BYTES = 8 << 20
_HEADERS = {"User-Agent": f"envpin/{__version__}", "Accept-Encoding": "identity"}


class Transport:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._contexts: Once[str, SSLContext | None] = Once()
        self._pools: Once[tuple[Site, bool], DirectPool | RequestsPool] = Once()
        self._odd_sites: set[Site] = set()

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Iterator[Response]:
        for _ in range(_REDIRECTS):
            with self._send(url, headers, timeout) as response:
                location = response.headers.get("location")
                if not (location and response.status in _REDIRECTING):
                    chunks = _watched(response.chunks, timeout)
                    chunks = _inflated(chunks) if _is_encoded(response) else chunks
                    yield response._replace(chunks=chunks)
                    return
            url = without_credentials(urljoin(url, location))
        raise SurroundingsError(f"{url} redirects more than {_REDIRECTS} times")

    @contextmanager
    def _send(self, url: str, headers: Mapping[str, str], timeout: float) -> Iterator[Response]:
        site = site_of(url)
        is_odd = site in self._odd_sites
        pool = self._pools.get((site, is_odd), lambda: self._open_pool(site, url, is_odd))
        headers = {**_HEADERS, **headers}
        if login := self._credentials.login_for(url):
            token = b2a_base64(":".join(login).encode(), newline=False).decode()
            headers["Authorization"] = f"Basic {token}"
        try:
            with pool.get(url, _path_and_query(url), headers, timeout) as response:
                yield response
        except OddServer:
            self._odd_sites.add(site)
            raise

    def _open_pool(self, site: Site, url: str, is_odd: bool) -> DirectPool | RequestsPool:
        scheme, host, port = site
        if scheme not in ("http", "https") or not host or not port:
            raise InputError(f"{url} is not an http, https or file URL")
        context = self._contexts.get(scheme, lambda: _context_for(scheme))
        if is_odd or _may_have_proxies():
            from envpin.index.requests_pool import RequestsPool, proxy_for

            if (proxy := proxy_for(url)) or is_odd:
                return RequestsPool(url, proxy, context)
        try:
            return DirectPool(host, port, context)
        except UnicodeError:
            raise InputError(f"{url} is not a valid URL") from None


def _context_for(scheme: str) -> SSLContext | None:
    if scheme != "https":
        return None
    from envpin.index.tls import tls_context

    return tls_context()


def _may_have_proxies() -> bool:
    names = {name.lower() for name, value in os.environ.items() if value}
    if names & {"http_proxy", "https_proxy", "all_proxy"} or pip_setting("proxy"):
        return True
    if sys.platform == "linux":
        return False
    from urllib.request import getproxies  # it knows the system's own settings

    return bool(getproxies())


def _path_and_query(url: str) -> str:
    parts = urlsplit(url)
    target = f"/{parts.path.lstrip('/')}{'?' * bool(parts.query)}{parts.query}"
    return quote(target, safe="%/?:@!$&'()*+,;=", errors="surrogateescape")


def _watched(chunks: Iterator[bytes], timeout: float) -> Iterator[bytes]:
    started, received = time.monotonic(), 0
    for chunk in chunks:
        received += len(chunk)
        if received < (time.monotonic() - started - timeout) * _SLOWEST_BYTES_PER_SECOND:
            raise Transient("the transfer slowed to a trickle", stalled=True)
        yield chunk


def _is_encoded(response: Response) -> bool:
    """Some servers say so of a .tar.gz, though its hash is of the packed bytes."""
    says_so = "gzip" in response.headers.get("content-encoding", "").lower()
    return says_so and not urlsplit(response.url).path.endswith((".gz", ".tgz"))


def _inflated(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """In pieces, so that the reader's limit stops a bomb. A body may hold several gzip members."""
    inflater = None
    for packed in chunks:
        while packed:
            if inflater is None or inflater.eof:
                inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
            try:
                yield inflater.decompress(packed, _INFLATED_CHUNK_BYTES)
            except zlib.error:
                raise Transient("its gzip encoding is damaged") from None
            packed = inflater.unconsumed_tail or inflater.unused_data
    if inflater and not inflater.eof:
        raise Transient(CUT_SHORT)
