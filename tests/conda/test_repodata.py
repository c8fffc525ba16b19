"""A channel's listings, as real channels and their mirrors serve them."""

import asyncio
import json
import time
from datetime import date
from pathlib import Path

import pytest
from rattler.index import index_fs

from envpin.conda.channel import Channel, ChannelDown, locked
from envpin.model.platforms import host_platform
from envpin.model.settings import Settings
from envpin.model.target import Target
from tests.support.channel import PYTHON
from tests.support.network import (
    LOGIN,
    Authority,
    Proxy,
    demand_login,
    drop_after,
    forget_settings,
    install_keyring,
    serve_files,
)


@pytest.fixture
def mirror(channel, make_index, monkeypatch):
    """Serve the channel with every kind of listing that rattler's own indexer writes."""

    def serve(tls=None, **options):
        asyncio.run(index_fs(channel.folder / "conda-forge", write_zst=True, write_shards=True))
        server = serve_files(make_index(tls=tls), channel.folder, **options)
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server.root)
        return server

    forget_settings(monkeypatch)
    channel.package("tool", "1", ["libtool"]), channel.package("libtool", "1")
    return serve


def solved(*specs, offline=False, **options):
    channel = Channel(Target.parse(PYTHON, host_platform()), Settings(offline=offline))
    packages = list(map(locked, channel.solve(specs or ["tool"], **options)))
    assert all(len(each.sha256) == 64 and not each.channel for each in packages)
    return {each.name: each.version for each in packages}


BOTH = {"tool": "1", "libtool": "1"}


def asked(server):
    return [path.rpartition("/")[2] for path, _ in server.requests]


def test_shards_spare_the_whole_listing_and_are_kept(mirror):
    server = mirror()
    assert solved() == BOTH and not any("json" in name for name in asked(server))
    server.requests.clear()
    assert solved() == BOTH and set(asked(server)) == {"repodata_shards.msgpack.zst"}
    server.requests.clear()
    assert solved(offline=True) == BOTH and not server.requests


@pytest.mark.parametrize("status", [200, 400, 403, 404, 500])
@pytest.mark.parametrize("optional", ["shards", "/shards/", ".zst"])
def test_a_mirror_may_answer_anything_for_an_optional_file(mirror, status, optional):
    def refuse(handler):
        if is_refused := optional in handler.path or ".bz2" in handler.path:
            handler.reply(status, b"<html>No.</html>")
        return is_refused

    mirror(guard=refuse)
    assert solved() == BOTH


@pytest.mark.parametrize("status", [401, 403, 404, 503])
def test_a_refusal_of_every_listing_is_named(mirror, status):
    mirror(guard=lambda handler: handler.reply(status) or True)
    with pytest.raises(ChannelDown, match=f"HTTP {status}"):
        solved()


@pytest.fixture
def plain(channel, make_index, monkeypatch):
    """Serve only repodata.json, with ranges. Call it once the channel has its packages."""

    def serve():
        server = make_index()
        for subdir, records in ((channel.subdir, channel.records), ("noarch", {})):
            text = json.dumps({"packages": records}) + " " * 300_000
            server.blobs[f"conda-forge/{subdir}/repodata.json"] = text.encode()
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"{server.root}/files")
        return server

    channel.package("tool", "1", ["libtool"]), channel.package("libtool", "1")
    return serve


def test_a_listing_is_resumed(plain):
    drop_after(plain(), 40_000)
    assert solved() == BOTH


def test_a_stall_is_named(plain, monkeypatch):
    plain().fault = lambda handler: time.sleep(1) or True
    monkeypatch.setenv("ENVPIN_TIMEOUT", "0.01")
    with pytest.raises(ChannelDown, match="timed out"):
        solved()


def test_a_damaged_copy_in_the_cache_is_fetched_again(plain, monkeypatch):
    monkeypatch.setenv("ENVPIN_CACHE_DIR", "cache")
    plain(), solved()
    for path in Path("cache").rglob("repodata"):
        path.write_text("{")
    assert solved() == BOTH


def test_the_day_of_a_build_counts_and_not_that_of_its_indexing(plain, channel):
    channel.package("tool", "2", date="2024-01-01")
    for record in channel.records.values():
        record["indexed_timestamp"] = 1_790_000_000_000
    plain()
    assert solved(until=date(2020, 1, 1)) == BOTH


def test_a_build_for_any_processor_is_taken_and_one_for_a_newer_is_not(plain, channel):
    oldest = {"macos-arm64": "m1", "linux-aarch64": "aarch64"}.get(host_platform(), "x86_64")
    channel.package("tool", "2", [f"__archspec 1.* {oldest}"])
    channel.package("tool", "3", ["__archspec 1.* x86_64_v4"])
    plain()
    assert solved() == {"tool": "2"}


@pytest.mark.parametrize("trust", ["PIP_CERT", "PIP_TRUSTED_HOST"])
def test_pips_settings_hold_for_the_channel(mirror, index, lock, envpin, monkeypatch, trust):
    company, proxy = Authority(), Proxy(login=True)
    server = mirror(company.server(wants_client=True), guard=demand_login)
    install_keyring(monkeypatch, server.root.removeprefix("https://"))
    monkeypatch.setenv(trust, company.file if trust == "PIP_CERT" else "127.0.0.1")
    monkeypatch.setenv("PIP_CLIENT_CERT", company.issue("me"))
    monkeypatch.setenv("PIP_PROXY", f"socks5h://{LOGIN}{proxy.address}")
    index.wheel("a", "1")
    lock("a", "--conda", "tool", "--platform", host_platform(), python=PYTHON)
    envpin("sync", "lock", "--venv", "env")
    proxy.close()
    assert Path("env/share/tool").exists() and server.server.server_port in proxy.ports
