"""Requests with retries, time-outs, credentials, `file:` URLs and `--offline`."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from time import sleep, time
from typing import TYPE_CHECKING, TypeVar

from envpin.base import limits
from envpin.base.paths import temporary_beside
from envpin.base.pip_config import pip_setting
from envpin.base.secrets import concealed
from envpin.base.threads import Once
from envpin.base.urls import as_url, local_path
from envpin.model.errors import Gone, HashMismatch, InputError, SurroundingsError
from envpin.model.settings import Progress, Settings
from envpin.net.credentials import Credentials, check_variables
from envpin.net.response import Response, Transient
from envpin.net.resuming import resumed

if TYPE_CHECKING:
    from envpin.net.transport import Transport

T = TypeVar("T")

ATTEMPTS = 6
STALLS = 3  # each is given twice as long as the one before
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 60.0
_RETRIED = frozenset({408, 425, 429, 500, *range(502, 600)})


class _Attempts:
    """Counts the failures in a row of one request, and waits between them."""

    def __init__(self, url: str, progress: Progress) -> None:
        self._url, self._progress = url, progress
        self._failures = self.stalls = 0

    def failed(self, failure: Transient, got_further: bool = False) -> None:
        """Wait until the next attempt is due, or raise if there is to be none."""
        self._progress.detail(f"retrying {self._url}: {failure}")
        if got_further:
            self._failures = self.stalls = 0
            return
        self._failures += 1
        self.stalls += failure.stalled
        pause = max(failure.wait or 0, FIRST_PAUSE * 2 ** (self._failures - 1))
        if self._failures == ATTEMPTS or self.stalls == STALLS or pause > LONGEST_PAUSE:
            later = f", and asks for a wait of {pause:.0f} s" if pause > LONGEST_PAUSE else ""
            message = f"cannot read {self._url}: {failure}{later} (tried {self._failures} times)"
            hint = "check the address, or try again later"
            hint += "; on a slow link, raise ENVPIN_TIMEOUT" if failure.stalled else ""
            error = (Gone if failure.no_host else SurroundingsError)(concealed(message), hint=hint)
            error.http_status = failure.status
            raise error from None
        sleep(pause)


class Http:
    def __init__(self, settings: Settings, on_network: Callable[[], None] = lambda: None) -> None:
        self.credentials = Credentials(settings)
        self._settings = settings
        self._on_network = on_network
        self._transport: Once[None, Transport] = Once()

    def admit(self, location: str) -> str:
        """Return the URL to request for a place that the user or the project named."""
        check_variables(location, self._settings)
        return self.credentials.adopt_place(as_url(location))

    def get(
        self,
        url: str,
        read: Callable[[Response], T],
        headers: Mapping[str, str] | None = None,
        patience: float = 1,
        *,
        resumes: bool = False,
    ) -> T:
        """Request a URL, and return what `read` makes of it.

        If that raises `Transient`, try again. With `resumes`, a body goes on where it broke off.
        """
        url = self.credentials.adopt(url)
        attempts, was_resumed = _Attempts(url, self._settings.progress), False

        def request(more: Mapping[str, str]) -> AbstractContextManager[Response]:
            nonlocal was_resumed
            was_resumed = bool(more)
            asked = {**(headers or {}), **more}
            return self._open(url, asked, patience * 2**attempts.stalls, gathers=not more)

        while True:
            try:
                with request({}) as response:
                    if not resumes:
                        return read(response)
                    with closing(resumed(response, request, attempts.failed)) as chunks:
                        return read(response._replace(chunks=chunks))
            except (Transient, HashMismatch) as failure:
                if was_resumed:  # the server has no ranges, or its pieces do not fit together
                    resumes = False
                elif isinstance(failure, Transient):
                    attempts.failed(failure)
                else:
                    raise

    def download(self, url: str, destination: Path, sha256: str = "") -> str:
        """Save the file whole or not at all, and return its digest."""

        def counted(chunks: Iterator[bytes]) -> Iterator[bytes]:
            for chunk in chunks:
                self._settings.progress.received(destination.name, len(chunk))
                yield chunk

        def read(response: Response) -> str:
            return save(response._replace(chunks=counted(response.chunks)), destination, sha256)

        return self.get(url, read, patience=3, resumes=True)

    @contextmanager
    def _open(
        self, url: str, headers: Mapping[str, str], patience: float, *, gathers: bool
    ) -> Iterator[Response]:
        if url.startswith("file:"):
            opened = _local_response(url)
        elif self._settings.offline:
            raise SurroundingsError(
                f"{url} is not in the cache", hint="run once without --offline to fill the cache"
            )
        else:
            self._settings.progress.detail(f"GET {url} {headers.get('Range', '')}".rstrip())
            opened = self.prepare().get(url, headers, self._timeout * patience, gathers=gathers)
        with opened as response:
            if (status := response.status) in _RETRIED:
                wait = _retry_after(response.headers.get("retry-after", ""))
                raise Transient(f"it answered HTTP {status}", wait=wait, status=status)
            yield response

    @cached_property
    def _timeout(self) -> float:
        own = os.environ.get("ENVPIN_TIMEOUT")
        text = own or pip_setting("timeout") or pip_setting("default-timeout") or "10"
        with suppress(ValueError):
            if 0 < (seconds := float(text)) < 1e6:
                return seconds
        name = "ENVPIN_TIMEOUT" if own else "pip's timeout"
        raise InputError(f"{name} must be a number of seconds, not `{text}`")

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


def _retry_after(header: str) -> float | None:
    """Read a Retry-After header, which holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    from email.utils import mktime_tz, parsedate_tz

    moment = parsedate_tz(header)
    return mktime_tz(moment) - time() if moment else None
