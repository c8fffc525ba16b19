"""Kept-alive connections straight to one site, with httptools as the HTTP parser.

requests takes longer to import than a round trip, and several times the CPU for each request.
"""

from __future__ import annotations

import socket
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import httptools

from envpin.index.response import CUT_SHORT, Response, Transient, failure
from envpin.index.tasks import Once

if TYPE_CHECKING:
    from ssl import SSLContext

_READ_BYTES = 120 * 1024
_HEAD_BYTES = 256 * 1024
_DRAINED_BYTES = 4096


class OddServer(Transient):
    """A more lenient parser might read this answer."""


class DirectPool:
    def __init__(self, host: str, port: int, context: SSLContext | None) -> None:
        self._host, self._port, self._context = host.encode("idna").decode(), port, context
        name = f"[{host}]" if ":" in host else self._host
        self._host_header = name if port == (443 if context else 80) else f"{name}:{port}"
        self._idle: list[socket.socket] = []
        self._addresses: Once[None, list[str]] = Once()
        weakref.finalize(self, _close_all, self._idle).atexit = False

    @contextmanager
    def get(
        self, url: str, target: str, headers: Mapping[str, str], timeout: float
    ) -> Iterator[Response]:
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        request = f"GET {target} HTTP/1.1\r\nHost: {self._host_header}\r\n{lines}\r\n"
        try:
            exchange = self._ask(request.encode("latin-1"), timeout)
        except OSError as error:
            raise failure(url, error) from None
        try:
            yield Response(url, exchange.status, exchange.headers, exchange.body(url))
        finally:
            if exchange.finish():
                self._idle.append(exchange.connection)

    def _ask(self, request: bytes, timeout: float) -> _Exchange:
        try:
            return _Exchange(self._idle.pop(), request, timeout)
        except TimeoutError:
            raise
        except (IndexError, OSError):
            pass  # none was idle, or the server had closed it
        return _Exchange(self._connect(timeout), request, timeout)

    def _connect(self, timeout: float) -> socket.socket:
        connection = self._dial(timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._context is None:
            return connection
        return self._context.wrap_socket(connection, server_hostname=self._host.rstrip("."))

    def _dial(self, timeout: float) -> socket.socket:
        """The name is looked up once: a resolver that drops one of many queries costs seconds."""
        try:
            *first, last = self._addresses.get(None, self._look_up)
            for address in first:
                with suppress(OSError):
                    return socket.create_connection((address, self._port), timeout)
            return socket.create_connection((last, self._port), timeout)
        except OSError:
            self._addresses = Once()
            raise

    def _look_up(self) -> list[str]:
        found = socket.getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
        return [str(address[0]) for *_, address in found]


class _Exchange:
    """One request and its response. The parser calls the `on_` methods."""

    def __init__(self, connection: socket.socket, request: bytes, timeout: float) -> None:
        self.connection = connection
        self.status = 0
        self.headers: dict[str, str] = {}
        self._chunks: list[bytes] = []
        self._is_whole = self._is_reusable = False
        self._parser = httptools.HttpResponseParser(self)
        try:
            if connection.gettimeout() != timeout:
                connection.settimeout(timeout)
            connection.sendall(request)
            self._read_head()
        except BaseException:
            connection.close()
            raise

    def body(self, url: str) -> Iterator[bytes]:
        try:
            while self._chunks or (not self._is_whole and self._receive()):
                chunks, self._chunks = self._chunks, []
                yield from chunks
        except OSError as error:
            raise failure(url, error) from None
        if not self._is_whole and self.headers.keys() & {"content-length", "transfer-encoding"}:
            raise Transient(CUT_SHORT)

    def finish(self) -> bool:
        """Close the connection, unless it can take another request."""
        length = self.headers.get("content-length", "")
        if not self._is_whole and length.isdecimal() and int(length) < _DRAINED_BYTES:
            with suppress(OSError, OddServer):
                self._receive()
        del self._parser  # it points back here, and the garbage collector rarely runs
        if not self._is_reusable:
            self.connection.close()
        return self._is_reusable

    def _read_head(self) -> None:
        received = 0
        while not self.status:
            if received > _HEAD_BYTES:
                raise ConnectionError("its headers are too long")
            if not (count := self._receive()):
                raise ConnectionError("it closed without an answer")
            received += count

    def _receive(self) -> int:
        data = self.connection.recv(_READ_BYTES)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._is_reusable = False
            if not self._is_whole:
                raise OddServer(f"its answer is not strictly HTTP: {error}") from None
        return len(data)

    def on_message_begin(self) -> None:
        if self._is_whole:
            raise ValueError("a second answer to one request")
        self.headers = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        key, text = name.decode("latin-1").lower(), value.decode("latin-1").strip()
        self.headers[key] = f"{self.headers[key]}, {text}" if key in self.headers else text

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:  # the others are only interim
            self.status = status

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        if self.status:
            self._is_whole, self._is_reusable = True, self._parser.should_keep_alive()


def _close_all(connections: list[socket.socket]) -> None:
    for connection in connections:
        connection.close()
