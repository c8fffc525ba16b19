"""Decides which hosts may get the user's variables and logins."""

import netrc
import os
import re
import shlex
import threading
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from envpin.base.pip_config import is_default_index, pip_setting, pip_switch
from envpin.base.secrets import Secret, filled, is_secret_name
from envpin.base.threads import Once
from envpin.base.urls import VARIABLE, as_url, userinfo, without_credentials
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.places import Indexes
from envpin.model.settings import Settings

Site = tuple[str, str, int | None]  # scheme, host and port

_ALLOWED = "ENVPIN_ALLOW_HOSTS"
_PASSWORD = "ENVPIN_INDEX_PASSWORD"
_PORTS = {"http": 80, "https": 443}


def sendable(url: str) -> Secret:
    """Return the address to request, with its variables filled in and without a login."""
    return Secret(without_credentials(filled(url).reveal()), url)


def with_login(address: str, login: Secret) -> Secret:
    """Return an address with this login in it, for a program that takes one in no other way."""
    user, _, password = (quote(part, safe="") for part in login.reveal().partition(":"))
    return Secret(without_credentials(address).replace("://", f"://{user}:{password}@", 1))


def site_of(url: str) -> Site:
    try:
        parts = urlsplit(sendable(url).reveal())
        port = parts.port or _PORTS.get(parts.scheme)
    except ValueError:
        raise InputError(f"{without_credentials(url)} is not a valid URL") from None
    return parts.scheme, parts.hostname or "", port


def check_variables(url: str, settings: Settings) -> None:
    """Refuse a URL that would send a variable's value to a host that the user did not name."""
    if (names := VARIABLE.findall(url)) and not _is_users(url, settings):
        raise _not_allowed(names, url)


def _is_users(url: str, settings: Settings) -> bool:
    """Tell whether the URL is local, or on a host that the user named in any way."""
    site = scheme, host, _ = site_of(url)
    if scheme == "file" or len(scheme) < 2 or _is_allowed(site):  # one letter is a Windows drive
        return True
    named = [settings.index_url or "", *settings.named]
    named += map(pip_setting, ("index-url", "extra-index-url", "find-links"))
    # The value alone is compared, since text after the variable could make it another host.
    whole = re.match(r"(\w+://)?\$\{(\w+)\}", without_credentials(url))
    if whole and not (whole[1] and is_secret_name(whole[2])):
        named.append(whole[0] + "".join(re.findall(r"^:\d+", whole.string[whole.end() :])))
    for address in re.findall(r"\w+://\S+|\$\{\S+", " ".join(named)):
        with suppress(InputError):
            if host and site_of(address) == site:
                return True
    return _netrc_login(host) is not None


def _is_allowed(site: Site) -> bool:
    scheme, host, port = site
    host = f"[{host}]" if ":" in host else host
    entries = re.split(r"[\s,]+", os.environ.get(_ALLOWED, "").lower())
    spellings = {start + host + end for start in ("", f"{scheme}://") for end in ("", f":{port}")}
    return any(entry.rstrip("/") in spellings for entry in entries)


def _not_allowed(names: list[str], url: str) -> InputError:
    scheme, host, port = site_of(url)
    host = f"[{host}]" if ":" in host else host
    place = host if port in (None, _PORTS.get(scheme)) else f"{host}:{port}"
    listed = ",".join(filter(None, (os.environ.get(_ALLOWED), place)))
    return InputError(
        f"{', '.join(sorted(set(names)))} would be sent to {place}, which only the project names",
        hint=f"if you trust that host with it: export {_ALLOWED}={shlex.quote(listed)}",
    )


class Credentials:
    """The logins of one run, each as `user:password`, by the site that they are for."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._places: dict[Site, frozenset[str]] = {}  # the indexes and pages on each site
        self._asked: Once[str, Secret | None] = Once()
        self._from_keyring: dict[str, Secret] = {}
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

    def adopt_place(self, url: str) -> str:
        """As `adopt`, for an index or a page, by whose address keyring may know a login."""
        place = self.adopt(url)
        if not place.startswith("file:"):
            site = site_of(place)
            with self._lock:
                self._places[site] = self._places.get(site, frozenset()) | {place}
        return place

    def adopt_environment(self, indexes: Indexes, settings: Settings) -> None:
        """Give ENVPIN_INDEX_USERNAME and its password to the user's index and to allowed ones."""
        user = os.environ.get("ENVPIN_INDEX_USERNAME", "")
        password = f"${{{_PASSWORD}}}" if os.environ.get(_PASSWORD) else ""
        if not (user or password):
            return
        main = settings.index_url or pip_setting("index-url")
        if not main and (main := indexes.index_url) and not _is_users(main, settings):
            if not is_default_index(main):
                raise _not_allowed([_PASSWORD], main)
            main = ""
        others = filter(None, (indexes.index_url, *indexes.extra_urls))
        login = Secret(f"{user or '__token__'}:{filled(password).reveal()}")
        for place in filter(None, (main, *(at for at in others if _is_allowed(site_of(at))))):
            if site_of(index := self.adopt(as_url(place))) not in self._given:
                self._remember(index, login)

    def login_for(self, url: str) -> Secret | None:
        if self._from_keyring and (login := self._from_keyring.get(self._place_of(url))):
            return login
        site = site_of(url)
        if logins := self._given.get(site):
            # Two indexes on one site may have different accounts.
            return logins[max(logins, key=lambda known: _shared_segments(known, url))]
        host = site[1]
        if host not in self._from_netrc:
            self._from_netrc[host] = _netrc_login(host)
        return self._from_netrc[host]

    def ask_keyring(self, url: str) -> Secret | None:
        """Return keyring's login for a URL that has refused us, and use it from now on.

        Some keyrings make up a token for any host, so only the user's hosts are asked about.
        """
        if not _is_users(url, self._settings):
            return None
        place = self._place_of(url)
        given = self._given.get(site_of(url), {}).get(place, Secret(""))
        user, _, password = given.reveal().partition(":")
        if not password and (login := self._asked.get(place, lambda: _keyring_login(place, user))):
            self._from_keyring[place] = login
        return self._from_keyring.get(place)

    def _place_of(self, url: str) -> str:
        site = site_of(url)
        places = sorted(self._places.get(site, ())) or ["/".join(url.split("/")[:3])]
        return max(places, key=lambda known: _shared_segments(known, url))

    def _remember(self, url: str, login: Secret) -> None:
        site = site_of(url)
        self._given[site] = {**self._given.get(site, {}), url: login}


def _shared_segments(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _keyring_login(place: str, user: str) -> Secret | None:
    """Ask as pip does, and with its code: for the index's address, and then for its host."""
    provider = pip_setting("keyring-provider") or "auto"
    if provider == "disabled" or (provider == "auto" and pip_switch("no-input")):
        return None
    from pip._internal.network.auth import get_keyring_provider

    address = sendable(place).reveal()
    try:
        # What pip imports from its own environment may be only a program to this one.
        keyring = get_keyring_provider("auto" if provider == "import" else provider)
        for service in (address.rstrip("/") + "/", urlsplit(address).netloc):
            if (found := keyring.get_auth_info(service, user or None)) and found[1]:
                return Secret(f"{found[0] or user}:{found[1]}")
    except Exception as error:  # a keyring's backend may raise anything
        message = f"{place} asks for a login, and keyring failed: {error}"
        failure = SurroundingsError(message, hint="give the login in ~/.netrc instead")
        failure.http_status = 401
        raise failure from None
    return None


def _netrc_login(host: str) -> Secret | None:
    """Return the login of a `machine` entry. A `default` entry would go to every host."""
    names = [os.environ["NETRC"]] if os.environ.get("NETRC") else ["~/.netrc", "~/_netrc"]
    path = next((p for name in names if (p := Path(os.path.expanduser(name))).is_file()), None)
    if path is None:
        return None
    try:
        entry = netrc.netrc(path).hosts.get(host)
    except netrc.NetrcParseError as error:
        raise InputError("this netrc cannot be parsed", where=f"{path}:{error.lineno}") from None
    return Secret(f"{entry[0] or entry[1]}:{entry[2]}") if entry else None
