"""Connections to one site by way of requests, which knows every proxy and bears odd servers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import IncompleteRead
from ssl import SSLContext
from typing import Any
from urllib.parse import urljoin

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies, select_proxy

from envpin.index.default import pip_setting
from envpin.index.response import CUT_SHORT, Response, Transient, failure

_CONNECTIONS = 64
_DRAINED_BYTES = 4096


def proxy_for(url: str) -> str | None:
    return pip_setting("proxy") or select_proxy(url, get_environ_proxies(url))


class _Adapter(HTTPAdapter):
    """Shares one TLS context: requests would load the CA bundle for every connection."""

    def __init__(self, context: SSLContext | None) -> None:
        super().__init__(pool_maxsize=_CONNECTIONS)
        self._context = context

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return host, {**pool, "ssl_context": self._context} if self._context else pool


class RequestsPool:
    """requests picks the pool once for the site, and not for every request."""

    def __init__(self, url: str, proxy: str | None, context: SSLContext | None) -> None:
        adapter, request = _Adapter(context), requests.PreparedRequest()
        request.url, proxies = urljoin(url, "/"), {"all": proxy} if proxy else {}
        with _failing(url):
            self._pool: Any = adapter.get_connection_with_tls_context(request, True, proxies)
        # A plain HTTP proxy is asked for whole URLs.
        self._prefix = adapter.request_url(request, proxies).removesuffix("/")

    @contextmanager
    def get(
        self, url: str, target: str, headers: Mapping[str, str], timeout: float
    ) -> Iterator[Response]:
        with _failing(url):
            reply = self._pool.urlopen(
                "GET",
                self._prefix + target,
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
                decode_content=False,
            )
        try:
            yield Response(url, reply.status, reply.headers, _chunks(url, reply))
        finally:
            if reply.length_remaining is not None and reply.length_remaining < _DRAINED_BYTES:
                reply.drain_conn()  # so that the connection can be used again
            reply.close()
            reply.release_conn()


def _chunks(url: str, reply: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    with _failing(url):
        while chunk := reply.read1(1 << 20, decode_content=False):
            yield chunk
    if reply.length_remaining:
        raise Transient(CUT_SHORT)


@contextmanager
def _failing(url: str) -> Iterator[None]:
    try:
        yield
    except (urllib3.exceptions.HTTPError, OSError) as error:
        if isinstance(error.__cause__, IncompleteRead):
            raise Transient(CUT_SHORT) from None
        is_proxys = isinstance(error, urllib3.exceptions.ProxyError)
        raise failure(url, error, "proxy" if is_proxys else "connection") from None
