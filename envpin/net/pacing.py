"""Connections that give up on a trickle. A socket's time-out starts again with every byte."""

import http
import http.client
import io
import socket
import time
from typing import Any

import urllib3

_SLOWEST_BYTES_PER_SECOND = 2000


class Trickle(TimeoutError):
    pass


class _PacedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, grace: float) -> None:
        self._raw = raw
        self._deadline = time.monotonic() + grace
        self.earns_time = False  # a body does, as it arrives; headers never do

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        count = self._raw.readinto(buffer)
        if count and self.earns_time:
            self._deadline += count / _SLOWEST_BYTES_PER_SECOND
        if count and time.monotonic() > self._deadline:
            raise Trickle
        return count

    def fileno(self) -> int:
        return self._raw.fileno()

    def close(self) -> None:
        self._raw.close()
        super().close()


class _PacedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **more: Any) -> None:
        super().__init__(sock, *arguments, **more)
        self._reader = _PacedReader(self.fp.detach(), sock.gettimeout() or float("inf"))
        self.fp = io.BufferedReader(self._reader)

    def begin(self) -> None:
        super().begin()
        self._reader.earns_time = True


def paced(manager: urllib3.PoolManager) -> urllib3.PoolManager:
    """Pace a manager's connections, be they direct or through an HTTP or a SOCKS proxy."""

    def extended(base: Any, **attributes: object) -> type:
        return type(base.__name__, (base,), attributes)

    pools: dict[str, Any] = manager.pool_classes_by_scheme
    manager.pool_classes_by_scheme = {
        scheme: extended(
            pool, ConnectionCls=extended(pool.ConnectionCls, response_class=_PacedResponse)
        )
        for scheme, pool in pools.items()
    }
    return manager
