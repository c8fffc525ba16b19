"""One attempt at one request, by urllib3: its proxy, its redirects and its failures."""

import re
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import IncompleteRead
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3

from envpin import __version__
from envpin.base.secrets import Secret, from_server, resolved
from envpin.base.threads import Once
from envpin.model.errors import Gone, InputError, SurroundingsError
from envpin.net.credentials import Credentials, Site, sendable, site_of
from envpin.net.pacing import Trickle, paced
from envpin.net.proxies import proxy_for
from envpin.net.response import CUT_SHORT, PROXY_LOGIN, Response, Transient
from envpin.net.tls import is_trusted_host, tls_context

_CONNECTIONS = 64
_REDIRECTS = 10
_REDIRECTING = frozenset({301, 302, 303, 307, 308})
_DRAINED_BYTES = 4096
_CHUNK_BYTES = 1 << 18
_HEADERS = {"User-Agent": f"envpin/{__version__}", "Accept-Encoding": "identity"}

# Only a host that pip's `trusted-host` names goes unverified, and pip says nothing of it either.
urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)


class Transport:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._contexts: Once[bool, ssl.SSLContext] = Once()
        self._pools: Once[Site, urllib3.HTTPConnectionPool | urllib3.PoolManager] = Once()

    @contextmanager
    def get(
        self, url: str, headers: Mapping[str, str], timeout: float, *, gathers: bool
    ) -> Iterator[Response]:
        """Make one attempt, following redirects so that each site gets only its own credentials.

        `gathers` reads a large body in large pieces, which is faster but loses one at a break.
        """
        for _ in range(_REDIRECTS):
            login = self._credentials.login_for(url)
            reply = self._send(url, headers, login, timeout)
            try:
                location = reply.headers.get("location")
                if location and reply.status in _REDIRECTING:
                    url = _redirected(url, location)
                elif reply.status != 401 or self._credentials.ask_keyring(url) in (None, login):
                    yield Response(url, reply.status, reply.headers, _chunks(url, reply, gathers))
                    return
            finally:
                if reply.length_remaining is not None and reply.length_remaining < _DRAINED_BYTES:
                    reply.drain_conn()  # so that the connection can be used again
                reply.close()
                reply.release_conn()
        raise SurroundingsError(f"{url} redirects more than {_REDIRECTS} times")

    def _send(
        self, url: str, headers: Mapping[str, str], login: Secret | None, timeout: float
    ) -> urllib3.BaseHTTPResponse:
        site, address = site_of(url), sendable(url).reveal()
        headers = {**_HEADERS, "Host": urlsplit(address).netloc, **headers}
        if login:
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
        options: dict[str, Any] = {"maxsize": _CONNECTIONS}
        if scheme == "https":
            context = self._context(verifies=not is_trusted_host(host, port))
            options |= {"ssl_context": context, "cert_reqs": context.verify_mode}
        if not (proxy := proxy_for(sendable(url).reveal())):
            pools, address = paced(urllib3.PoolManager(**options)), _address_of(host, port, timeout)
            return pools.connection_from_host(address, port, scheme, {"server_hostname": host})
        try:
            manager = paced(self._proxy_manager(proxy, options))
        except ValueError:  # its text may quote the proxy's password
            message = "the proxy's address is not a valid http, https, socks4 or socks5 URL"
            raise InputError(message, hint="check pip's proxy, and HTTPS_PROXY") from None
        is_socks = not isinstance(manager, urllib3.ProxyManager)
        return manager.connection_from_host(host, port, scheme) if is_socks else manager

    def _proxy_manager(self, proxy: str, options: dict[str, Any]) -> urllib3.PoolManager:
        parts = urllib3.util.parse_url(proxy)
        if (parts.scheme or "").startswith("socks"):
            from urllib3.contrib import socks

            return socks.SOCKSProxyManager(proxy, **options)
        if parts.scheme == "https":
            options["proxy_ssl_context"] = self._context(verifies=True)
        login = urllib3.make_headers(proxy_basic_auth=parts.auth and unquote(parts.auth))
        return urllib3.ProxyManager(proxy, proxy_headers=login, **options)

    def _context(self, *, verifies: bool) -> ssl.SSLContext:
        return self._contexts.get(verifies, lambda: tls_context(verifies=verifies))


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


def _chunks(url: str, reply: urllib3.BaseHTTPResponse, gathers: bool) -> Iterator[bytes]:
    # Some servers call a .tar.gz encoded, though its hash is of the packed bytes.
    decodes = not urlsplit(url).path.endswith((".gz", ".tgz"))
    with _failing(url):
        # A large body is gathered before it is passed on, since TLS gives 16 KB at a time.
        is_large = (reply.length_remaining or 0) > _CHUNK_BYTES
        read = reply.read if gathers and is_large else reply.read1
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
        raise _failure(url, causes) from None


def _failure(url: str, causes: list[BaseException]) -> Exception:
    """Return the error for a chain of exceptions, of which the last is the deepest."""
    reason = getattr(causes[-1], "strerror", None) or str(causes[-1])
    by_proxy = any(re.search("Proxy|SOCKS", type(cause).__name__) for cause in causes)
    # urllib3 counts every failure to connect among its time-outs.
    no_host = isinstance(causes[0], urllib3.exceptions.ConnectTimeoutError) and not by_proxy
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            whose = "the proxy for " if by_proxy else ""
            return SurroundingsError(
                f"the certificate of {whose}{url} is not trusted: {cause}",
                hint="set pip's `cert`, or PIP_CERT, to a bundle that holds its authority",
            )
        if isinstance(cause, Trickle):
            return Transient("the transfer slowed to a trickle", stalled=True)
        if isinstance(cause, TimeoutError):
            what = "the proxy" if by_proxy else "it"
            return Transient(f"{what} timed out", stalled=True, no_host=no_host)
        if isinstance(cause, IncompleteRead):
            return Transient(CUT_SHORT)
    if "CERTIFICATE_REQUIRED" in reason:
        hint = "set pip's `client-cert`, or PIP_CLIENT_CERT"
        return SurroundingsError(f"{url} asks for a client certificate", hint=hint)
    if refused := re.match(r"Tunnel connection failed: (40[37])", reason):
        message = f"the proxy for {url} answered HTTP {refused[1]}"
        needs_login = refused[1] == "407"
        return SurroundingsError(message, hint=PROXY_LOGIN) if needs_login else Gone(message)
    part = "proxy" if by_proxy else "connection"
    return Transient(f"the {part} failed ({reason})", no_host=no_host)
