"""The listings of conda-forge and of any other channels, and their solver, by py-rattler."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import partial
from typing import Any, NamedTuple

import rattler
from rattler import RepoDataRecord
from rattler.exceptions import InvalidMatchSpecError, SolverError

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.threads import Once, concurrently
from envpin.base.urls import without_credentials
from envpin.conda.repodata import Subdir
from envpin.conda.waiting import on_thread, wait_for
from envpin.model.errors import EnvpinError, Gone, InputError, NoSolution, SurroundingsError
from envpin.model.native import CHANNEL, CondaPackage
from envpin.model.platforms import PLATFORMS
from envpin.model.settings import Settings
from envpin.model.target import Target
from envpin.net.client import Http

# The oldest processor of each platform, by archspec's name for it.
_PROCESSORS = {"linux-aarch64": "aarch64", "macos-arm64": "m1"}
# The channel also calls PyPy, GraalPy and free-threaded builds `python`, and no wheel fits those.
_ONLY_CPYTHON = [r"python[build='^(?!.*(pypy|graalpy|debug|\dt$)).*$']"]


class ChannelDown(SurroundingsError):
    """Its listings cannot be read."""


class ChannelGone(ChannelDown, Gone):
    """It cannot be reached from this machine at all."""


def channel_url(name: str = CHANNEL) -> str:
    """Return a channel's address, with a final slash. CONDA_CHANNEL_ALIAS names a mirror."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    return f"{alias.rstrip('/')}/{name}/" if alias else rattler.Channel(name).base_url


def channel_site() -> str:
    """Return what the addresses of all channels start with, without any login."""
    return _source(CHANNEL).base_url.removesuffix(f"{CHANNEL}/")


def address(package: CondaPackage) -> str:
    return f"{channel_url(package.channel_name)}{package.subdir}/{package.filename}"


def channel_client(settings: Settings) -> Http:
    """Make a client for the channels' site, which is the user's own choice."""
    http = Http(replace(settings, named=(*settings.named, channel_url())))
    http.admit(channel_url().removesuffix(f"{CHANNEL}/"))
    return http


class _Listed(NamedTuple):
    """One channel, as a source that rattler can solve with."""

    subdirs: dict[str, Subdir]
    failures: list[Exception]  # of which rattler keeps only the text

    def package_names(self, platform: rattler.Subdir) -> list[str]:
        return []  # only a spec with a pattern for a name would need them

    async def fetch_package_records(
        self, platform: rattler.Subdir, name: rattler.PackageName
    ) -> list[RepoDataRecord]:
        subdir = self.subdirs[str(platform)]
        read = partial(subdir.records, name.normalized)
        try:
            return await on_thread(read) if subdir.may_wait_for(name.normalized) else read()
        except EnvpinError as error:
            self.failures.append(error)
            raise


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
        self._settings, self._http = settings, channel_client(settings)
        self._cache = Cache(cache_folder(settings.cache_dir))
        self._opened: Once[str, _Listed] = Once()
        self._failures: list[Exception] = []
        self._gateway = rattler.Gateway(self._cache.root / "conda" / "repodata")
        self._sources: list[Any] = list(map(self._listed, self._names))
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

    def _listed(self, name: str) -> _Listed:
        def read() -> _Listed:
            subdirs = {
                each: Subdir(_source(name), each, self._http, self._cache, self._settings)
                for each in map(str, self._subdirs)
            }
            with self._reading([name]):
                concurrently(Subdir.open, subdirs.values(), len(subdirs))
            return _Listed(subdirs, self._failures)

        return self._opened.get(name, read)

    def _query(self, names: Sequence[str], specs: Iterable[str]) -> list[RepoDataRecord]:
        sources = list(map(self._listed, names))
        query = self._gateway.query(sources, self._subdirs, list(specs), recursive=False)
        with self._reading(names):
            return [record for subdir in wait_for(query) for record in subdir]

    @contextmanager
    def _reading(self, names: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except (SolverError, InvalidMatchSpecError) as error:
            raise NoSolution(str(error).strip()) from None
        except Exception as error:  # rattler's other errors share no base class
            cause = self._failures[-1] if self._failures else error
            if isinstance(cause, InputError):
                raise cause from None
            hints = (getattr(cause, "hint", ""), "to use a mirror, set CONDA_CHANNEL_ALIAS")
            raise (ChannelGone if isinstance(cause, Gone) else ChannelDown)(
                f"{' or '.join(names)} cannot be read: {cause}", hint="; ".join(filter(None, hints))
            ) from None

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
        with self._reading(self._names):
            return wait_for(solving)

    def placeholder(self, name: str, version: str) -> RepoDataRecord:
        """Make a record with no hash, for a distribution that a wheel supplies."""
        build = rattler.BuildString("wheel")
        record = rattler.PackageRecord(name, version, build, 0, self._subdir)
        filename = f"{name}-{version}-wheel.conda"
        return RepoDataRecord(record, filename, f"{self._url}noarch/{filename}", self._url)


def _source(name: str) -> rattler.Channel:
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
    noarch, alias = record.noarch, channel_site()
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


def _virtual_packages(target: Target) -> list[rattler.GenericVirtualPackage]:
    versions = {
        "linux": {"__unix": "0", "__linux": "4.18", "__glibc": target.floor},
        "macos": {"__unix": "0", "__osx": target.floor},
        "windows": {"__win": "10"},
    }[target.os]
    packages = [(name, version, "0") for name, version in versions.items()]
    packages.append(("__archspec", "1", _PROCESSORS.get(target.platform, "x86_64")))
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString(build)
        )
        for name, version, build in packages
    ]
