"""Variables in URLs. A URL stays as it was written, and is filled in only to be sent.

So `${NAME}` in a URL always comes from the user or a source: `from_server` disarms the rest.
"""

from __future__ import annotations

import os
import re
from urllib.parse import quote, urljoin

from envpin.base.urls import VARIABLE, without_credentials
from envpin.model.errors import InputError

_SHORTEST_DISTINCTIVE = 6  # a shorter value, such as `1`, turns up in any text by chance
_used: set[str] = set()  # the variables that this process has filled in


class Secret:
    """Text that prints as a mask, and that no serialiser accepts."""

    __slots__ = ("_mask", "_text")

    def __init__(self, text: str, mask: str = "****") -> None:
        self._text, self._mask = text, mask

    def reveal(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._mask

    def __reduce__(self) -> str:
        raise TypeError("a secret cannot be saved")


def filled(url: str) -> Secret:
    """The text with its variables' values."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(
                f"{without_credentials(url)} needs the variable {match[1]}, which is not set"
            )
        return os.environ[match[1]]

    if "${" not in url:
        return Secret(url)
    text = VARIABLE.sub(value, url)
    if not text.startswith("file:") and not os.path.isabs(text):  # a local place is sent nowhere
        _used.update(VARIABLE.findall(url))
    return Secret(text, without_credentials(url))


def concealed(text: str) -> str:
    """For what other programs and libraries say: each value becomes its variable again."""
    for name in sorted(_used):
        if len(os.environ.get(name, "")) >= _SHORTEST_DISTINCTIVE:
            text = _put_back(text, name)
    return text


def disarmed(text: str) -> str:
    return text.replace("${", "%24%7B")


def from_server(link: str, asked: str) -> str:
    """A link in the answer to `asked`. It names no variable, and repeats no secret of that URL."""
    link = disarmed(without_credentials(link))
    for name in VARIABLE.findall(asked):
        link = _put_back(link, name)
    return link


def resolved(page: str, link: str) -> str:
    """A link that `from_server` has seen, as an absolute URL. Raises ValueError if malformed."""
    if "${" not in page and not link.startswith("${"):
        return urljoin(page, link)
    if page.startswith("${") and page.endswith("/") and link.startswith("../"):
        return page + link  # going up would spell out a part of the variable
    absolute = urljoin(filled(page).reveal(), filled(link).reveal())
    return from_server(absolute, page + link)


def _put_back(text: str, name: str) -> str:
    value = without_credentials(os.environ.get(name, ""))
    for spelling in dict.fromkeys(filter(None, (value, quote(value, safe="")))):
        pattern = re.escape(spelling)
        if len(spelling) < _SHORTEST_DISTINCTIVE:
            pattern = rf"(?<![^/=:]){pattern}(?![^/?&#])"
        text = re.sub(pattern, f"${{{name}}}", text)
    return text
