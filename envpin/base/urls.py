"""Addresses: hiding credentials, and filling in variables."""

import re
from pathlib import Path
from urllib.parse import urlsplit

VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
# A password may hold `/`, `?` or `#`. Then what follows the colon is clearly no port.
_LOGIN = r"[^/?#\s]*|[^/?#\s:@\[]*:(?!(?:\d*|\$\{\w+\})/)[^@\s]*"
_USERINFO = re.compile(rf"^([A-Za-z][A-Za-z0-9+.-]*://)([^/?#]*|{_LOGIN})@")
_USERINFO_IN_TEXT = re.compile(rf"(?<=://)(?<!ssh://)(?:{_LOGIN})@|(?<=ssh://)[^/\s:@]*:[^\s@]*@")
_ONLY_VARIABLES = re.compile(r"([\w.-]+:)?\$\{[A-Z0-9_]+\}(:\$\{[A-Z0-9_]+\})?:?")


def userinfo(url: str) -> str:
    """Return what stands before the host's `@`."""
    return match[2] if (match := _USERINFO.match(url)) else ""


def without_any_credentials(text: str) -> str:
    """Remove the logins from all URLs in a message."""
    return _USERINFO_IN_TEXT.sub("", text) if "@" in text else text


def without_credentials(url: str) -> str:
    """Remove a URL's login. An ssh user such as `git@` is part of the address, and stays."""
    match = _USERINFO.match(url)
    if not match:
        return url
    user = match[2].partition(":")[0] + "@" if "ssh" in match[1] else ""
    return match[1] + user + url[match.end() :]


def storable(url: str) -> str:
    """Remove a URL's login unless it is made of variables, so that a lock may hold it."""
    match = _USERINFO.match(url)
    return url if match and _ONLY_VARIABLES.fullmatch(match[2]) else without_credentials(url)


def is_url(location: str) -> bool:
    return "://" in location or location.startswith(("file:", "${"))


def as_url(location: str) -> str:
    """Turn a local path into a `file:` URL, and leave a URL as it is."""
    return location if is_url(location) else Path(location).absolute().as_uri()


def local_path(url: str) -> Path:
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(url).path))
