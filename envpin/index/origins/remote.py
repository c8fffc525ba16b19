"""Runs git against another machine, with pip's network settings wherever git has none."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from envpin.base.git import STALL_SECONDS, GitFailed, run_git
from envpin.base.pip_config import pip_setting
from envpin.base.secrets import filled_for_programs
from envpin.base.urls import without_credentials
from envpin.model.errors import Gone
from envpin.model.settings import Settings
from envpin.net.credentials import Credentials, check_variables, with_login

NAME = "envpin"  # of the remote; no configuration of the user's has one so called

_NO_LOGIN = r"could not read (Username|Password)|Authentication failed"
_NO_HOST = r"(Failed to|unable to|Couldn't|Could not) connect|connect to host"
_GONE = (
    rf"{_NO_LOGIN}|[Nn]ot found|not appear to be a git repos|not exported|not allowed|\b40[134]\b"
    r"|not resolve host|unable to look up|Permission denied|Host key verif|not read from remote"
    r"|not valid: is this a git repos|unable to update url base"
)


class RepositoryGone(GitFailed, Gone):
    """There is no such host, repository or commit, or none that this user may see."""


class Remote:
    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self._settings = url, settings
        self._credentials = Credentials(settings)

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        variables: Mapping[str, str] | None = None,
        *,
        seconds: float = STALL_SECONDS,
        name: str = NAME,
    ) -> str:
        """Run git with the address in a variable, so that no file or process list shows it."""
        check_variables(self._url, self._settings)
        url = filled_for_programs(self._url).reveal()
        if not re.match(r"(https?|ssh|git|file)://(?!-)", url) or not url.isprintable():
            raise RepositoryGone("its address is not one that git may be given")
        failures: list[GitFailed] = []
        with TemporaryDirectory() as scratch:
            more, config = _as_pip_would(without_credentials(url), Path(scratch))
            for address, proxy in self._ways(url, failures):
                try:
                    given = {**more, **proxy, **(variables or {})}
                    remote = {**config, f"remote.{name}.url": address}
                    return run_git(arguments, folder, seconds, given, remote)
                except GitFailed as error:
                    is_proxied = any(key != "no_proxy" for key in proxy)
                    is_gone = re.search(_GONE if is_proxied else f"{_GONE}|{_NO_HOST}", str(error))
                    failures.append(RepositoryGone(error.message) if is_gone else error)
        raise failures[0]

    def _ways(self, url: str, failures: list[GitFailed]) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield each address and proxy that is worth a try, given the failures so far."""
        if not url.startswith("http"):
            yield url, {}
            return
        from envpin.net.programs import proxy_variables

        first = proxy_variables(without_credentials(url))
        # pip keeps its proxy from git, so a company's own git host may be reached without it.
        for proxy in (first, {}) if pip_setting("proxy") else (first,):
            yield url, proxy
            if re.search(_NO_LOGIN, failures[-1].message) and (
                login := self._credentials.ask_keyring(self._credentials.adopt_place(self._url))
            ):
                yield with_login(url, login).reveal(), proxy


def _as_pip_would(url: str, scratch: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return the variables and the configuration that give git pip's certificates."""
    if not url.startswith("https:"):
        return {}, {}
    from envpin.net.programs import authorities_file
    from envpin.net.tls import is_trusted_host, pip_path

    own, config = {}, {}
    with suppress(GitFailed):  # it fails if there are none
        site = f"https://{urlsplit(url).netloc}/"
        listed = run_git(["config", "--get-urlmatch", "http", site], scratch)
        own = dict(line.partition(" ")[::2] for line in listed.splitlines())
    if "http.sslcert" not in own and (path := pip_path("client-cert")):
        config["http.sslCert"] = path
    with suppress(ValueError):  # git will name a bad port
        if is_trusted_host(urlsplit(url).hostname or "", urlsplit(url).port or 443):
            config[f"http.{site}.sslVerify"] = "false"
    known = os.environ.get("GIT_SSL_CAINFO") or os.path.expanduser(own.get("http.sslcainfo", ""))
    bundle = authorities_file(scratch, known)
    return {"GIT_SSL_CAINFO": bundle} if bundle else {}, config
