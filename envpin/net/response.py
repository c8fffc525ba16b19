"""What one attempt at a request gives."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from envpin.base.limits import MB
from envpin.model.errors import Gone, SurroundingsError

CUT_SHORT = "the body was cut short"
PROXY_LOGIN = "give the proxy's login in its address, as in http://USER:PASSWORD@HOST:PORT"


class Transient(Exception):
    """This attempt failed in a way that another might not."""

    def __init__(
        self,
        cause: str,
        *,
        wait: float | None = None,
        stalled: bool = False,
        status: int = 0,
        no_host: bool = False,
    ) -> None:
        super().__init__(cause)
        self.wait, self.stalled, self.status, self.no_host = wait, stalled, status, no_host


class Response(NamedTuple):
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]  # look up with lower-case keys
    chunks: Iterator[bytes]

    @property
    def is_framed(self) -> bool:
        """Tell whether HTTP itself shows that the body arrived whole."""
        return "content-length" in self.headers or "transfer-encoding" in self.headers

    def limited(self, limit: int) -> Iterator[bytes]:
        total = 0
        for chunk in self.chunks:
            total += len(chunk)
            if total > limit:
                raise SurroundingsError(f"{self.url} is over the limit of {limit // MB} MB")
            yield chunk

    def body(self, limit: int) -> bytes:
        return b"".join(self.limited(limit))

    def refusal(self) -> SurroundingsError:
        hint = PROXY_LOGIN if self.status == 407 else ""
        if self.status in (401, 403):
            hint = (
                "give a login in the URL or in ~/.netrc; or, for a host that you name or list in "
                "ENVPIN_ALLOW_HOSTS, in keyring or ENVPIN_INDEX_USERNAME and ENVPIN_INDEX_PASSWORD"
            )
        kind = Gone if self.status in (401, 403, 404, 410) else SurroundingsError
        who = f"the proxy for {self.url}" if self.status == 407 else self.url
        error = kind(f"{who} answered HTTP {self.status}", hint=hint)
        error.http_status = self.status
        return error
