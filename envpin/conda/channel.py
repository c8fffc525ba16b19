"""Solves and installs conda-forge packages with py-rattler, so that no conda is needed."""

from __future__ import annotations

import asyncio
import os
import warnings
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rattler
from rattler.exceptions import SolverError

from envpin.base.paths import cache_folder
from envpin.base.urls import without_credentials
from envpin.model.errors import NoSolution, SurroundingsError
from envpin.model.native import CHANNEL
from envpin.model.platforms import PLATFORMS
from envpin.model.settings import Settings
from envpin.model.target import Target

_T = TypeVar("_T")


def solve(specs: Sequence[str], target: Target, settings: Settings) -> list[rattler.RepoDataRecord]:
    """For the oldest system that the target allows, with dependencies before their dependants."""
    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    mirror = rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else None
    source = rattler.SourceConfig(
        cache_action="force-cache-only" if settings.offline else "cache-or-fetch"
    )
    solving = rattler.solve(
        [rattler.Channel(CHANNEL, mirror)],
        specs,
        gateway=rattler.Gateway(_cache(settings) / "repodata", source, client=_client()),
        platforms=[
            rattler.Subdir(PLATFORMS[target.platform].conda_subdir),
            rattler.Subdir("noarch"),
        ],
        virtual_packages=_virtual_packages(target),
    )
    records = _finish(solving, specs, target)
    ordered = rattler.PackageRecord.sort_topologically([*records])
    order = [record.name.normalized for record in ordered]
    return sorted(records, key=lambda record: order.index(record.name.normalized))


def install(specs: Sequence[str], target: Target, prefix: Path, settings: Settings) -> None:
    try:
        records = solve(specs, target, settings)
    except NoSolution as error:
        hint = f"install Python {target.python} another way, and put it on PATH"
        raise SurroundingsError(error.message, hint=hint) from None
    installing = rattler.install(
        records,
        prefix,
        cache_dir=_cache(settings) / "packages",
        execute_link_scripts=False,
        show_progress=False,
        client=_client(),
    )
    _finish(installing, specs, target)


def address(record: rattler.RepoDataRecord) -> str:
    return f"{without_credentials(record.url)}#{(record.sha256 or record.md5 or b'').hex()}"


def _finish(work: Coroutine[Any, Any, _T], specs: Sequence[str], target: Target) -> _T:
    wanted = f"{', '.join(specs)} for {target.platform}"
    try:
        with warnings.catch_warnings(action="ignore"):
            return asyncio.run(work)
    except SolverError as error:
        raise NoSolution(f"conda-forge does not offer {wanted}:\n{error}".strip()) from None
    except Exception as error:  # rattler's errors share no base class
        raise SurroundingsError(
            f"cannot get {wanted} from conda-forge: {error}",
            hint="to use a mirror, set CONDA_CHANNEL_ALIAS",
        ) from None


def _cache(settings: Settings) -> Path:
    return cache_folder(settings.cache_dir) / "conda"


def _client() -> rattler.Client:
    return rattler.Client.from_config(rattler.Config.from_toml('tls-root-certs = "system"'))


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
