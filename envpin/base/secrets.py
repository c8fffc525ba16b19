"""Fills in the variables of URLs, and keeps their values out of everything else.

A URL stays as it was written until it is sent. `${NAME}` in one always comes from the user or a
source, because `from_server` escapes it in whatever a server says.
"""

import os
import re
from urllib.parse import quote, urljoin

from envpin.base.urls import VARIABLE, userinfo, without_any_credentials, without_credentials
from envpin.model.errors import InputError

_SHORTEST_DISTINCTIVE = 6  # a shorter value, such as `1`, turns up in any text by chance
_SHORTEST_TOKEN = 16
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
    """Replace each `${NAME}` by its value."""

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


def filled_for_programs(url: str) -> Secret:
    """Fill in a URL, and escape its login so that no other parser can find another host in it."""
    login = userinfo(url) or userinfo(url := filled(url).reveal())
    escaped = quote(filled(login).reveal(), safe=":%")
    return filled(url.replace(login, escaped, 1))


def concealed(text: str) -> str:
    """Replace the value of each variable that a URL has used by `${NAME}`."""
    for name in sorted(_used):
        if len(os.environ.get(name, "")) >= _SHORTEST_DISTINCTIVE:
            text = _put_back(text, name)
    return text


def redacted(text: str) -> str:
    """Return a program's output without logins, or values of variables that could be secrets."""
    for name, value in sorted(os.environ.items(), key=lambda item: -len(item[1])):
        if len(value) >= (_SHORTEST_DISTINCTIVE if is_secret_name(name) else _SHORTEST_TOKEN):
            text = _put_back(text, name)
    return concealed(without_any_credentials(text))


def with_variables(text: str) -> str:
    """Write as `${NAME}` each secret variable that a shell has expanded into a URL's path."""
    rest = text.partition("://")[2].partition("/")[2]
    start = text.removesuffix(rest)
    for name, value in os.environ.items():
        if name.isupper() and is_secret_name(name) and len(value) >= _SHORTEST_TOKEN:
            rest = rest.replace(value, f"${{{name}}}")
    return start + rest


def is_secret_name(name: str) -> bool:
    return bool(re.search(r"TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|_PWD?$|_PAT$", name.upper()))


def disarmed(text: str) -> str:
    return text.replace("${", "%24%7B")


def from_server(link: str, asked: str) -> str:
    """Clean a link from the answer to `asked`: no variables of its own, and no echoed secret."""
    link = disarmed(without_credentials(link))
    for name in VARIABLE.findall(asked):
        link = _put_back(link, name)
    return link


def resolved(page: str, link: str) -> str:
    """Make a link from `from_server` absolute. Raises ValueError if it is malformed."""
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
