"""One attempt at one request, over requests' connection pools."""

from __future__ import annotations

import os
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies
from urllib3 import BaseHTTPResponse

from envpin import __version__
from envpin.index.credentials import Credentials, Site, site_of
from envpin.index.default import pip_setting
from envpin.index.response import Response, Transient
from envpin.index.tasks import Once
from envpin.index.urls import without_credentials
from envpin.model.errors import InputError, SurroundingsError

CONNECTIONS = 64
_REDIRECTS = 10
_SLOWEST_BYTES_PER_SECOND = 2000
_HEADERS = {"User-Agent": f"envpin/{__version__}", "Accept-Encoding": "identity"}


def _tls_context() -> ssl.SSLContext:
    bundle = (
        pip_setting("cert")
        or os.environ.get("REQUESTS_CA_BUNDLE")
        or os.environ.get("SSL_CERT_FILE")
        or os.environ.get("CURL_CA_BUNDLE")
    )
    try:
        if bundle:
            key = "capath" if os.path.isdir(bundle) else "cafile"
            locations: dict[str, Any] = {key: bundle}
            context = ssl.create_default_context(**locations)
        else:
            context = _system_context()
        if client_certificate := pip_setting("client-cert"):
            context.load_cert_chain(client_certificate)
    except OSError as error:
        raise InputError(f"cannot load certificates: {error}", where=bundle or "") from None
    return context


def _system_context() -> ssl.SSLContext:
    import certifi

    if os.name == "posix" and os.uname().sysname == "Linux":
        # truststore would reload these same files for every connection.
        context = ssl.create_default_context()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    return context


class _Adapter(HTTPAdapter):
    """Shares one TLS context: requests would load the CA bundle for every connection."""

    def __init__(self, context: ssl.SSLContext | None) -> None:
        super().__init__(pool_maxsize=CONNECTIONS)
        self._context = context

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context} if self._context else pool


class _Route(NamedTuple):
    pool: urllib3.HTTPConnectionPool
    takes_whole_urls: bool  # as a plain HTTP proxy does


class Transport:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._adapters: Once[str, _Adapter] = Once()
        self._routes: Once[Site, _Route] = Once()

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Iterator[Response]:
        for _ in range(_REDIRECTS):
            reply = self._send(url, headers, timeout)
            try:
                if not (location := reply.get_redirect_location()):
                    yield Response(url, reply.status, reply.headers, _chunks(url, reply, timeout))
                    return
                url = without_credentials(urljoin(url, location))
            finally:
                if reply.length_remaining is not None and reply.length_remaining < 4096:
                    reply.drain_conn()  # so that the connection can be used again
                reply.close()
                reply.release_conn()
        raise SurroundingsError(f"{url} redirects more than {_REDIRECTS} times")

    def _send(self, url: str, headers: Mapping[str, str], timeout: float) -> BaseHTTPResponse:
        site, url = site_of(url), url.partition("#")[0]
        if site[0] not in ("http", "https") or not site[1]:
            raise InputError(f"{url} is not an http, https or file URL")
        headers = {**_HEADERS, **headers}
        if login := self._credentials.login_for(url):
            token = b64encode(":".join(login).encode()).decode()
            headers["Authorization"] = f"Basic {token}"
        try:
            route = self._routes.get(site, lambda: self._route(site[0], url))
            return route.pool.urlopen(
                "GET",
                url if route.takes_whole_urls else _path_and_query(url),
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )
        except (requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
            raise _failure(url, error) from None

    def _route(self, scheme: str, url: str) -> _Route:
        """requests picks the proxy and the pool once for a site, and not for every request."""
        adapter = self._adapters.get(
            scheme, lambda: _Adapter(_tls_context() if scheme == "https" else None)
        )
        proxy = pip_setting("proxy")
        proxies = {"all": proxy} if proxy else get_environ_proxies(url)
        request = requests.PreparedRequest()
        request.url = url
        pool: Any = adapter.get_connection_with_tls_context(request, True, proxies)
        return _Route(pool, not adapter.request_url(request, proxies).startswith("/"))


def _path_and_query(url: str) -> str:
    parts = urlsplit(url)
    return f"/{parts.path.lstrip('/')}{'?' * bool(parts.query)}{parts.query}"


def _chunks(url: str, reply: BaseHTTPResponse, timeout: float) -> Iterator[bytes]:
    started, received = time.monotonic(), 0
    try:
        while chunk := reply.read1(1 << 20, decode_content=True):
            received += len(chunk)
            if received < (time.monotonic() - started - timeout) * _SLOWEST_BYTES_PER_SECOND:
                raise Transient("the transfer slowed to a trickle", stalled=True)
            yield chunk
    except (urllib3.exceptions.HTTPError, OSError) as error:
        raise _failure(url, error) from None
    if reply.length_remaining:
        raise Transient("the body was cut short")


def _failure(url: str, error: BaseException) -> Exception:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return SurroundingsError(
                f"the certificate of {url} is not trusted: {cause}",
                hint="set SSL_CERT_FILE or PIP_CERT to a bundle that holds its authority",
            )
        if isinstance(cause, TimeoutError):
            return Transient("it timed out", stalled=True)
        if isinstance(cause, urllib3.exceptions.IncompleteRead):
            return Transient("the body was cut short")
    last = causes[-1]
    reason = getattr(last, "strerror", None) or str(last) or type(last).__name__
    through = "proxy" if isinstance(error, urllib3.exceptions.ProxyError) else "connection"
    return Transient(f"the {through} failed ({reason})")
