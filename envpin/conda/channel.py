"""The listings of conda-forge and of any other channels, and their solver, by py-rattler."""

import json
import os
import warnings
from collections.abc import Coroutine, Iterable, Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import rattler
from rattler import RepoDataRecord
from rattler.exceptions import InvalidMatchSpecError, SolverError

from envpin.base.cache_folder import cache_folder
from envpin.base.cache_holds import FOR_COMMAND
from envpin.base.pip_config import pip_setting
from envpin.base.urls import userinfo, without_credentials
from envpin.conda.waiting import wait_for
from envpin.model.errors import InputError, NoSolution, SurroundingsError
from envpin.model.native import CHANNEL, CondaPackage
from envpin.model.platforms import PLATFORMS
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.net.credentials import site_of

_T = TypeVar("_T")
_SECONDS = 120
# The channel also calls PyPy, GraalPy and free-threaded builds `python`, and no wheel fits those.
_ONLY_CPYTHON = [r"python[build='^(?!.*(pypy|graalpy|debug|\dt$)).*$']"]


class ChannelDown(SurroundingsError):
    """Its listings cannot be read."""


def channel_url(name: str = CHANNEL) -> str:
    """Return a channel's address, with a final slash. CONDA_CHANNEL_ALIAS names a mirror."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    return f"{alias.rstrip('/')}/{name}/" if alias else rattler.Channel(name).base_url


def address(package: CondaPackage) -> str:
    return f"{channel_url(package.channel_name)}{package.subdir}/{package.filename}"


class _Held(NamedTuple):
    """Some records, as a source that rattler can solve with."""

    records: Sequence[RepoDataRecord]

    def package_names(self, platform: rattler.Subdir) -> list[str]:
        return [each.name.normalized for each in self.records if each.subdir == str(platform)]

    async def fetch_package_records(
        self, platform: rattler.Subdir, name: rattler.PackageName
    ) -> list[RepoDataRecord]:
        return [each for each in self.records if each.subdir == str(platform) and each.name == name]


class Channel:
    """conda-forge, and then the `others`, as the oldest system that a target allows sees them.

    A name comes from the first that has it. Of any further channel, only the `held` files count.
    """

    def __init__(
        self,
        target: Target,
        settings: Settings,
        others: Sequence[str] = (),
        held: Iterable[CondaPackage] = (),
    ) -> None:
        self.target = target
        self._subdir = PLATFORMS[target.platform].conda_subdir
        self._subdirs = [rattler.Subdir(self._subdir), rattler.Subdir("noarch")]
        self._names = [CHANNEL, *others]
        self._url = _source(CHANNEL).base_url
        source = rattler.SourceConfig(
            cache_action="force-cache-only" if settings.offline else "cache-or-fetch"
        )
        repodata = cache_folder(settings.cache_dir) / "conda" / "repodata"
        FOR_COMMAND.add(repodata, grows=True)
        self._gateway = rattler.Gateway(repodata, source, client=_client())
        self._sources: list[Any] = list(map(_source, self._names))
        if kept := self.records_of(p for p in held if p.channel_name not in self._names):
            self._sources.append(_Held(kept))

    def records(self, specs: Iterable[str]) -> list[RepoDataRecord]:
        return self._query(self._names, specs)

    def records_of(self, packages: Iterable[CondaPackage]) -> list[RepoDataRecord]:
        """Return the records of locked packages, each from its own channel."""
        specs: dict[str, list[str]] = {}
        for each in packages:
            spec = f"{each.name} =={each.version} {each.build}"
            specs.setdefault(each.channel_name, []).append(spec)
        return [record for name in specs for record in self._query([name], specs[name])]

    def _query(self, names: Sequence[str], specs: Iterable[str]) -> list[RepoDataRecord]:
        sources = list(map(_source, names))
        query = self._gateway.query(sources, self._subdirs, list(specs), recursive=False)
        return [record for subdir in _finish(query, names) for record in subdir]

    def solve(
        self,
        specs: Sequence[str],
        *,
        until: date | None = None,
        preferred: Sequence[RepoDataRecord] = (),
        present: Sequence[RepoDataRecord] = (),
        constraints: Sequence[str] = (),
    ) -> list[RepoDataRecord]:
        """Solve the specs, or raise NoSolution.

        A `present` package is the only choice for its name.
        """
        solving = rattler.solve(
            self._sources,
            specs,
            gateway=self._gateway,
            platforms=self._subdirs,
            locked_packages=preferred,
            pinned_packages=present,
            constraints=[*constraints, *_ONLY_CPYTHON],
            virtual_packages=_virtual_packages(self.target),
            exclude_newer=datetime.combine(until, time.max, UTC) if until else None,
            timestamp_policy="allow-missing",
        )
        return _finish(solving, self._names)

    def placeholder(self, name: str, version: str) -> RepoDataRecord:
        """Make a record with no hash, for a distribution that a wheel supplies."""
        build = rattler.BuildString("wheel")
        record = rattler.PackageRecord(name, version, build, 0, self._subdir)
        filename = f"{name}-{version}-wheel.conda"
        return RepoDataRecord(record, filename, f"{self._url}noarch/{filename}", self._url)


def _source(name: str) -> rattler.Channel:
    # rattler writes a channel's address into its cache, so the login is given apart.
    return rattler.Channel(without_credentials(channel_url(name)))


def spec_name(spec: str) -> str:
    try:
        return rattler.MatchSpec(spec).name.normalized
    except InvalidMatchSpecError:
        raise InputError(f"{spec!r} is not a conda spec") from None


def is_match(spec: str, package: CondaPackage) -> bool:
    version = rattler.MatchSpec(spec).version
    return not version or rattler.VersionSpec(version).matches(rattler.Version(package.version))


def locked(record: RepoDataRecord) -> CondaPackage:
    noarch, alias = record.noarch, _source(CHANNEL).base_url.removesuffix(f"{CHANNEL}/")
    channel = (record.channel or "").removeprefix(alias).strip("/")
    return CondaPackage(
        record.name.normalized,
        str(record.version),
        str(record.build),
        record.subdir,
        record.file_name,
        (record.sha256 or b"").hex(),
        record.size or 0,
        tuple(sorted({spec_name(spec) for spec in record.depends if not spec.startswith("__")})),
        "python" if noarch.python else "generic" if noarch.generic else "",
        channel="" if channel == CHANNEL else channel,
    )


def _finish(work: Coroutine[Any, Any, _T], names: Sequence[str]) -> _T:
    try:
        with warnings.catch_warnings(action="ignore"):
            return wait_for(work)
    except (SolverError, InvalidMatchSpecError) as error:
        raise NoSolution(str(error).strip()) from None
    except Exception as error:  # rattler's other errors share no base class
        raise ChannelDown(
            f"cannot read {' or '.join(names)}: {error}",
            hint="to use a mirror, set CONDA_CHANNEL_ALIAS",
        ) from None


def _client() -> rattler.Client:
    """Make a client with the index's certificates and proxy, and the mirror's login."""
    bundle = pip_setting("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
    if bundle:  # rattler takes a bundle in no other way
        os.environ["SSL_CERT_DIR" if os.path.isdir(bundle) else "SSL_CERT_FILE"] = bundle
    config = rattler.Config.from_toml('tls-root-certs = "system"')
    if proxy := pip_setting("proxy"):
        for scheme in ("http", "https"):
            config.set(f"proxy-config.{scheme}", proxy if "://" in proxy else f"http://{proxy}")
    with TemporaryDirectory() as folder:  # the client reads the file as it is made
        if login := userinfo(channel_url()):
            user, _, password = map(unquote, login.partition(":"))
            entry = {"BasicHTTP": {"username": user, "password": password}}
            Path(folder, "login").write_text(json.dumps({site_of(channel_url())[1]: entry}))
            config.set("authentication-override-file", str(Path(folder, "login")))
        return rattler.Client.from_config(config, max_retries=2, timeout=_SECONDS)


def _virtual_packages(target: Target) -> list[rattler.GenericVirtualPackage]:
    build = rattler.BuildString("0")
    versions = {
        "linux": {"__unix": "0", "__linux": "4.18", "__glibc": target.floor},
        "macos": {"__unix": "0", "__osx": target.floor},
        "windows": {"__win": "10"},
    }[target.os]
    return [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
        for name, version in versions.items()
    ]
