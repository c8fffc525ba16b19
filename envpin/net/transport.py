"""One attempt at one request, by urllib3: its proxy, its redirects and its failures."""

import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import IncompleteRead
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from envpin import __version__
from envpin.base.pip_config import pip_setting
from envpin.base.secrets import from_server, resolved
from envpin.base.threads import Once
from envpin.model.errors import InputError, SurroundingsError
from envpin.net.credentials import Credentials, Site, sendable, site_of
from envpin.net.pacing import Trickle, paced
from envpin.net.response import CUT_SHORT, Response, Transient
from envpin.net.tls import tls_context

_CONNECTIONS = 64
_REDIRECTS = 10
_REDIRECTING = frozenset({301, 302, 303, 307, 308})
_TIMEOUTS_FOR_AN_ANSWER = 3
_DRAINED_BYTES = 4096
_CHUNK_BYTES = 1 << 18
_HEADERS = {"User-Agent": f"envpin/{__version__}", "Accept-Encoding": "identity"}


class Transport:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._context: Once[None, ssl.SSLContext] = Once()
        self._pools: Once[Site, urllib3.HTTPConnectionPool | urllib3.PoolManager] = Once()

    @contextmanager
    def get(self, url: str, headers: Mapping[str, str], timeout: float) -> Iterator[Response]:
        """Make one attempt, following redirects so that each site gets only its own credentials."""
        for _ in range(_REDIRECTS):
            deadline = time.monotonic() + _TIMEOUTS_FOR_AN_ANSWER * timeout
            reply = self._send(url, headers, timeout)
            try:
                location = reply.headers.get("location")
                if not (location and reply.status in _REDIRECTING):
                    yield Response(url, reply.status, reply.headers, _chunks(url, reply), deadline)
                    return
            finally:
                if reply.length_remaining is not None and reply.length_remaining < _DRAINED_BYTES:
                    reply.drain_conn()  # so that the connection can be used again
                reply.close()
                reply.release_conn()
            url = _redirected(url, location)
        raise SurroundingsError(f"{url} redirects more than {_REDIRECTS} times")

    def _send(
        self, url: str, headers: Mapping[str, str], timeout: float
    ) -> urllib3.BaseHTTPResponse:
        site, address = site_of(url), sendable(url).reveal()
        headers = {**_HEADERS, "Host": urlsplit(address).netloc, **headers}
        if login := self._credentials.login_for(url):
            headers |= urllib3.make_headers(basic_auth=login.reveal(), basic_auth_encoding="utf-8")
        with _failing(url):
            pool = self._pools.get(site, lambda: self._open_pool(site, url, timeout))
            is_proxy = isinstance(pool, urllib3.ProxyManager)
            return pool.urlopen(
                "GET",
                address if is_proxy else urllib3.util.parse_url(address).request_uri,
                assert_same_host=False,
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )

    def _open_pool(
        self, site: Site, url: str, timeout: float
    ) -> urllib3.HTTPConnectionPool | urllib3.PoolManager:
        scheme, host, port = site
        if scheme not in ("http", "https") or not host or not port:
            raise InputError(f"{url} is not an http, https or file URL")
        context = self._context.get(None, tls_context) if scheme == "https" else None
        if not (proxy := proxy_for(sendable(url).reveal())):
            pools = paced(urllib3.PoolManager(maxsize=_CONNECTIONS, ssl_context=context))
            address = _address_of(host, port, timeout)
            return pools.connection_from_host(address, port, scheme, {"server_hostname": host})
        login = urllib3.util.parse_url(proxy).auth
        manager = urllib3.ProxyManager(
            proxy,
            proxy_headers=urllib3.make_headers(proxy_basic_auth=login and unquote(login)),
            maxsize=_CONNECTIONS,
            ssl_context=context,
        )
        return paced(manager)


def _redirected(url: str, location: str) -> str:
    with suppress(ValueError):
        target = resolved(url, from_server(location, url))
        parts = urllib3.util.parse_url(sendable(target).reveal())
        if parts.scheme in ("http", "https") and parts.host:
            return target
    raise SurroundingsError(f"{url} redirects to an address that is not a valid http or https URL")


def _address_of(host: str, port: int, timeout: float) -> str:
    """Look a host up once: a name server that drops one of many queries costs five seconds."""
    with suppress(OSError, UnicodeError), socket.create_connection((host, port), timeout) as probe:
        return str(probe.getpeername()[0])
    return host  # urllib3 meets the same fault, and reports it


def proxy_for(url: str) -> str:
    """Return pip's proxy, else the system's, else an empty string."""
    parts, proxies = urlsplit(url), getproxies()
    usual = "" if proxy_bypass(parts.netloc) else proxies.get(parts.scheme, proxies.get("all", ""))
    proxy = pip_setting("proxy") or usual
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _chunks(url: str, reply: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    # Some servers call a .tar.gz encoded, though its hash is of the packed bytes.
    decodes = not urlsplit(url).path.endswith((".gz", ".tgz"))
    with _failing(url):
        # A large body is gathered before it is passed on, since TLS gives 16 KB at a time.
        read = reply.read if (reply.length_remaining or 0) > _CHUNK_BYTES else reply.read1
        while chunk := read(_CHUNK_BYTES, decode_content=decodes):
            yield chunk
    if reply.length_remaining:
        raise Transient(CUT_SHORT)


@contextmanager
def _failing(url: str) -> Iterator[None]:
    """Turn urllib3's errors into envpin's, by their deepest cause."""
    try:
        yield
    except urllib3.exceptions.DecodeError:
        raise Transient("its gzip encoding is damaged") from None
    except urllib3.exceptions.LocationValueError:
        raise InputError(f"{url} is not a valid URL") from None
    except (urllib3.exceptions.HTTPError, OSError) as error:
        causes: list[BaseException] = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
            causes.append(cause)
        for cause in causes:
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise SurroundingsError(
                    f"the certificate of {url} is not trusted: {cause}",
                    hint="set SSL_CERT_FILE or PIP_CERT to a bundle that holds its authority",
                ) from None
            if isinstance(cause, Trickle):
                raise Transient("the transfer slowed to a trickle", stalled=True) from None
            if isinstance(cause, TimeoutError):
                raise Transient("it timed out", stalled=True) from None
            if isinstance(cause, IncompleteRead):
                raise Transient(CUT_SHORT) from None
        reason = getattr(causes[-1], "strerror", None) or str(causes[-1])
        part = "proxy" if isinstance(error, urllib3.exceptions.ProxyError) else "connection"
        raise Transient(f"the {part} failed ({reason})") from None
