"""Requests with retries, time-outs, credentials, `file:` URLs and `--offline`."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from time import sleep, time
from typing import TYPE_CHECKING, TypeVar

from envpin.base import limits
from envpin.base.paths import temporary_beside
from envpin.base.secrets import concealed
from envpin.base.threads import Once
from envpin.base.urls import as_url, local_path
from envpin.model.errors import HashMismatch, InputError, SurroundingsError
from envpin.model.settings import Settings
from envpin.net.credentials import Credentials, check_variables
from envpin.net.response import Response, Transient

if TYPE_CHECKING:
    from envpin.net.transport import Transport

T = TypeVar("T")

ATTEMPTS = 6
STALLS = 3  # each is given twice as long as the one before
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 60.0
_RETRIED = frozenset({408, 425, 429, 500, *range(502, 600)})


class Http:
    def __init__(self, settings: Settings, on_network: Callable[[], None] = lambda: None) -> None:
        self.credentials = Credentials()
        self._settings = settings
        self._on_network = on_network
        self._transport: Once[None, Transport] = Once()

    def admit(self, location: str) -> str:
        """Return the URL to request for a place that the user or the project named."""
        check_variables(location, self._settings)
        return self.credentials.adopt(as_url(location))

    def get(
        self,
        url: str,
        read: Callable[[Response], T],
        headers: Mapping[str, str] | None = None,
        patience: float = 1,
    ) -> T:
        """Request a URL, and return what `read` makes of it.

        If that raises `Transient`, try again.
        """
        url = self.credentials.adopt(url)
        stalls = attempt = 0
        while True:
            attempt += 1
            try:
                with self._open(url, headers or {}, _timeout() * patience * 2**stalls) as response:
                    if response.status in _RETRIED:
                        wait = _retry_after(response.headers.get("retry-after", ""))
                        raise Transient(f"it answered HTTP {response.status}", wait=wait)
                    return read(response)
            except Transient as failure:
                stalls += failure.stalled
                pause = max(failure.wait or 0, FIRST_PAUSE * 2 ** (attempt - 1))
                if attempt == ATTEMPTS or stalls == STALLS or pause > LONGEST_PAUSE:
                    later = (
                        f", and asks for a wait of {pause:.0f} s" if pause > LONGEST_PAUSE else ""
                    )
                    raise SurroundingsError(
                        concealed(f"cannot read {url}: {failure}{later} (tried {attempt} times)"),
                        hint="try again later, or name another index with --index-url"
                        + ("; on a slow link, raise ENVPIN_TIMEOUT" if failure.stalled else ""),
                    ) from None
                self._settings.progress.detail(f"retrying {url}: {failure}")
                sleep(pause)

    def download(self, url: str, destination: Path, sha256: str = "") -> str:
        """Save the file whole or not at all, and return its digest."""

        def counted(chunks: Iterator[bytes]) -> Iterator[bytes]:
            for chunk in chunks:
                self._settings.progress.received(destination.name, len(chunk))
                yield chunk

        def read(response: Response) -> str:
            return save(response._replace(chunks=counted(response.chunks)), destination, sha256)

        return self.get(url, read, patience=3)

    def _open(
        self, url: str, headers: Mapping[str, str], timeout: float
    ) -> AbstractContextManager[Response]:
        if url.startswith("file:"):
            return _local_response(url)
        if self._settings.offline:
            raise SurroundingsError(
                f"{url} is not in the cache", hint="run once without --offline to fill the cache"
            )
        self._settings.progress.detail(f"GET {url} {headers.get('Range', '')}".rstrip())
        return self.prepare().get(url, headers, timeout)

    def prepare(self) -> Transport:
        """Load what requests need, and which a warm run does without."""
        return self._transport.get(None, self._connect)

    def _connect(self) -> Transport:
        from envpin.net.transport import Transport

        self._on_network()
        return Transport(self.credentials)


def save(response: Response, destination: Path, sha256: str) -> str:
    if response.status != 200:
        raise response.refusal()
    destination.parent.mkdir(parents=True, exist_ok=True)
    temporary, digest = temporary_beside(destination), hashlib.sha256()
    try:
        with temporary.open("wb") as file:
            for chunk in response.limited(limits.DOWNLOAD_BYTES):
                digest.update(chunk)
                file.write(chunk)
        if sha256 and digest.hexdigest() != sha256:
            if "html" in response.headers.get("content-type", ""):
                raise Transient("it gave a web page, such as a login page, instead of the file")
            if not response.is_framed:
                raise Transient("the body was cut short, or has the wrong hash")
            raise wrong_hash(destination.name, sha256, digest.hexdigest())
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)
    return digest.hexdigest()


def wrong_hash(filename: str, expected: str, found: str) -> HashMismatch:
    return HashMismatch(f"{filename} has the wrong hash: expected sha256 {expected}, got {found}")


@contextmanager
def _local_response(url: str) -> Iterator[Response]:
    path = local_path(url)
    if not path.is_file():
        yield Response(url, 404, {}, iter(()))
        return
    headers = {"content-length": str(path.stat().st_size)}
    headers |= {"content-type": "text/html"} if path.suffix in (".html", ".htm") else {}
    with path.open("rb") as file:
        yield Response(url, 200, headers, iter(lambda: file.read(1 << 20), b""))


def _timeout() -> float:
    text = os.environ.get("ENVPIN_TIMEOUT") or "10"
    try:
        if 0 < (seconds := float(text)) < 1e6:
            return seconds
    except ValueError:
        pass
    raise InputError(f"ENVPIN_TIMEOUT must be a number of seconds, not `{text}`")


def _retry_after(header: str) -> float | None:
    """Read a Retry-After header, which holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    from email.utils import mktime_tz, parsedate_tz

    moment = parsedate_tz(header)
    return mktime_tz(moment) - time() if moment else None
