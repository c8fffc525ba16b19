"""Which credentials go to which host. None ever goes to another."""

from __future__ import annotations

import netrc
import os
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from envpin.base.secrets import Secret, filled
from envpin.base.urls import as_url, userinfo, without_credentials
from envpin.model.errors import InputError

Site = tuple[str, str, int | None]


def sendable(url: str) -> Secret:
    """The address to request: with its variables filled in, and without a login."""
    return Secret(without_credentials(filled(url).reveal()), url)


def site_of(url: str) -> Site:
    try:
        parts = urlsplit(sendable(url).reveal())
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        raise InputError(f"{without_credentials(url)} is not a valid URL") from None
    return parts.scheme, parts.hostname or "", port


class Credentials:
    """A login is `user:password`."""

    def __init__(self) -> None:
        self._given: dict[Site, dict[str, Secret]] = {}
        self._from_netrc: dict[str, Secret | None] = {}

    def adopt(self, url: str) -> str:
        """Remember the URL's login for its site, and return the URL without it."""
        if "@" not in url and "${" not in url:
            return url
        bare = without_credentials(url)
        whole = filled(bare).reveal()
        if whole.startswith("file:") or os.path.exists(whole):
            return as_url(whole)  # it is sent nowhere
        # Split before filling in, since a variable's value may hold `/`, `:` or `@`.
        if written := userinfo(url):
            self._remember(bare, filled(unquote(written if ":" in written else f"{written}:")))
        elif inside := userinfo(whole):
            self._remember(bare, Secret(unquote(inside if ":" in inside else f"{inside}:")))
        return bare

    def adopt_environment(self, index: str) -> bool:
        """Whether ENVPIN_INDEX_USERNAME and ENVPIN_INDEX_PASSWORD now stand for this index."""
        user = os.environ.get("ENVPIN_INDEX_USERNAME", "")
        password = "${ENVPIN_INDEX_PASSWORD}" if os.environ.get("ENVPIN_INDEX_PASSWORD") else ""
        if not (user or password) or site_of(index := self.adopt(index)) in self._given:
            return False
        self._remember(index, Secret(f"{user or '__token__'}:{filled(password).reveal()}"))
        return True

    def login_for(self, url: str) -> Secret | None:
        site = site_of(url)
        if logins := self._given.get(site):
            # Two indexes on one site may have different accounts.
            return logins[max(logins, key=lambda known: _shared_segments(known, url))]
        host = site[1]
        if host not in self._from_netrc:
            self._from_netrc[host] = _netrc_login(host)
        return self._from_netrc[host]

    def _remember(self, url: str, login: Secret) -> None:
        site = site_of(url)
        self._given[site] = {**self._given.get(site, {}), url: login}


def _shared_segments(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _netrc_login(host: str) -> Secret | None:
    """Only a `machine` entry counts: `default` would go to every host."""
    names = [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]
    path = next((p for name in names if (p := Path(os.path.expanduser(name))).is_file()), None)
    if path is None:
        return None
    try:
        entry = netrc.netrc(path).hosts.get(host)
    except netrc.NetrcParseError as error:
        raise InputError("this netrc cannot be parsed", where=f"{path}:{error.lineno}") from None
    return Secret(f"{entry[0] or entry[1]}:{entry[2]}") if entry else None
