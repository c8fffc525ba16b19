"""Picks up a body where it broke off."""

import re
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, nullcontext

from envpin.net.response import CUT_SHORT, Response, Transient

_HEADWAY_BYTES = 1 << 16  # less than this before a stall is a trickle

Reopen = Callable[[Mapping[str, str]], AbstractContextManager[Response]]


def _span(response: Response) -> tuple[int, str, str] | None:
    """Return a body's first byte, its last, and the file's size. What is unknown is empty."""
    headers = response.headers
    if headers.get("content-encoding", "identity") != "identity":
        return None
    if response.status == 200:
        return 0, "", headers.get("content-length", "")
    found = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", headers.get("content-range", ""))
    return (int(found[1]), found[2], found[3]) if found and response.status == 206 else None


def resumed(
    first: Response, reopen: Reopen, failed: Callable[[Transient, bool], None]
) -> Generator[bytes, None, None]:
    """Yield a body, and ask for the rest whenever it breaks off.

    `failed` hears of each break, and whether the transfer had got further. It may wait, or raise.
    """
    if not (span := _span(first)):
        yield from first.chunks
        return
    position, last, size = span
    etag = first.headers.get("etag", "")
    version = etag if etag.startswith('"') else first.headers.get("last-modified", "")
    opened: AbstractContextManager[Response] = nullcontext(first)
    while True:
        start = position
        try:
            with opened as response:
                part = _span(response)
                if not part or part[0] != position or size not in ("", part[2]):
                    break
                for chunk in response.chunks:
                    position += len(chunk)
                    yield chunk
            # A server may answer with less than was asked of it.
            if not (part[1] and position < (int(last) + 1 if last else int(part[2]))):
                return
            raise Transient(CUT_SHORT)
        except Transient as failure:
            failed(failure, position - start > _HEADWAY_BYTES * failure.stalled)
        rest = {"Range": f"bytes={position}-{last}"}
        opened = reopen({**rest, "If-Range": version} if version else rest)
    raise Transient(CUT_SHORT)  # the server will not send the rest of the same file
