"""What one attempt at a request gives."""

from collections.abc import Iterator, Mapping
from math import inf
from time import monotonic
from typing import NamedTuple

from envpin.base.limits import MB
from envpin.model.errors import SurroundingsError

CUT_SHORT = "the body was cut short"


class Transient(Exception):
    """This attempt failed in a way that another might not."""

    def __init__(self, cause: str, *, wait: float | None = None, stalled: bool = False) -> None:
        super().__init__(cause)
        self.wait = wait
        self.stalled = stalled


class Response(NamedTuple):
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]  # look up with lower-case keys
    chunks: Iterator[bytes]
    deadline: float = inf  # on the monotonic clock, for a body that is read into memory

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
        chunks = []
        for chunk in self.limited(limit):
            if monotonic() > self.deadline:
                raise Transient("the answer took too long to arrive", stalled=True)
            chunks.append(chunk)
        return b"".join(chunks)

    def refusal(self) -> SurroundingsError:
        hint = ""
        if self.status in (401, 403):
            hint = (
                "give credentials in the URL or in ~/.netrc, or name this index with --index-url "
                "and set ENVPIN_INDEX_USERNAME and ENVPIN_INDEX_PASSWORD"
            )
        return SurroundingsError(f"{self.url} answered HTTP {self.status}", hint=hint)
