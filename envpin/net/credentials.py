"""Which credentials go to which host. None ever goes to another."""

from __future__ import annotations

import netrc
import os
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from envpin.base.urls import expand_variables, without_credentials
from envpin.model.errors import InputError

Login = tuple[str, str]
Site = tuple[str, str, int | None]


def site_of(url: str) -> Site:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        raise InputError(f"{without_credentials(url)} is not a valid URL") from None
    return parts.scheme, parts.hostname or "", port


class Credentials:
    def __init__(self) -> None:
        self._given: dict[Site, dict[str, Login]] = {}
        self._from_netrc: dict[str, Login | None] = {}

    def adopt(self, url: str) -> str:
        """Remember the URL's credentials for its site, and return it without them."""
        if "@" not in url and "${" not in url:
            return url
        bare = without_credentials(url)
        if "${" not in bare and bare != url:
            # Split before expanding: a variable's value may hold `/`, `:` or `@`.
            scheme, _, rest = bare.partition("://")
            user, _, password = url[len(scheme) + 3 : -len(rest) - 1].partition(":")
            self._remember(bare, *(expand_variables(unquote(part)) for part in (user, password)))
            return bare
        url = expand_variables(url)
        bare = without_credentials(url)
        if bare != url:
            parts = urlsplit(url)
            self._remember(bare, unquote(parts.username or ""), unquote(parts.password or ""))
        return bare

    def adopt_environment(self, main_index: str) -> None:
        user = os.environ.get("ENVPIN_INDEX_USERNAME", "")
        password = os.environ.get("ENVPIN_INDEX_PASSWORD", "")
        if (user or password) and site_of(main_index) not in self._given:
            self._remember(main_index, user or "__token__", password)

    def login_for(self, url: str) -> Login | None:
        site = site_of(url)
        if logins := self._given.get(site):
            # Two indexes on one site may have different accounts.
            return logins[max(logins, key=lambda known: _shared_segments(known, url))]
        host = site[1]
        if host not in self._from_netrc:
            self._from_netrc[host] = _netrc_login(host)
        return self._from_netrc[host]

    def _remember(self, url: str, user: str, password: str) -> None:
        site = site_of(url)
        self._given[site] = {**self._given.get(site, {}), url: (user, password)}


def _shared_segments(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _netrc_login(host: str) -> Login | None:
    """Only a `machine` entry counts: `default` would go to every host."""
    names = [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]
    path = next((p for name in names if (p := Path(os.path.expanduser(name))).is_file()), None)
    if path is None:
        return None
    try:
        entry = netrc.netrc(path).hosts.get(host)
    except netrc.NetrcParseError as error:
        raise InputError("this netrc cannot be parsed", where=f"{path}:{error.lineno}") from None
    return (entry[0] or entry[1], entry[2]) if entry else None
