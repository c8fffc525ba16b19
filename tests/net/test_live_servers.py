"""A real devpi and a real squid, each with a login, on loopback. devpi is installed for this."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import requests

from envpin.model.platforms import host_platform
from tests.environments.stack import BACKEND, PYPROJECT, PYTHON, held
from tests.sources.sources import commit, git, write
from tests.support.index import LoopbackIndex, core_metadata
from tests.support.network import LOGIN, PASSWORD, USER, Authority, serve_files
from tests.support.programs import needs
from tests.support.reports import failure, snapshot

pytestmark = pytest.mark.live

# devpi lets anyone download, unless a plugin says who may.
PLUGIN = {
    "readers.py": f"""
        import pluggy

        @pluggy.HookimplMarker("devpiserver")
        def devpiserver_stage_get_principals_for_pkg_read(ixconfig):
            return {{{USER!r}}}
    """,
    "readers-1.dist-info/METADATA": "Name: readers\nVersion: 1",
    "readers-1.dist-info/entry_points.txt": "[devpi_server]\nreaders = readers",
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(command, **options) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, f"{command[0]} has ended"
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def devpi(tmp_path_factory):
    """The address of an index with a wheel that needs an sdist, and with that one's backend."""
    home, port = tmp_path_factory.mktemp("devpi"), free_port()
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    scripts = home / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([scripts / "pip", "install", "-q", "devpi-server"], check=True)
    data = ("--serverdir", home / "data")
    subprocess.run([scripts / "devpi-init", *data, "--no-root-pypi", "--root-passwd=x"], check=True)
    command = [scripts / "devpi-server", *data, "--offline-mode", "--listen", f"127.0.0.1:{port}"]
    variables = {**os.environ, "PYTHONPATH": str(write(PLUGIN, home / "plugin"))}

    made = LoopbackIndex()
    made.close()
    made.wheel("app", "1", ["lib"])
    made.sdist("lib", "1", files={"pyproject.toml": PYPROJECT, "build.py": ""})
    made.wheel("maker", "1", files={"maker.py": f"VERSION = '1'\n{BACKEND}"})
    with running(command, port, env=variables), requests.Session() as client:
        client.trust_env, client.headers["Accept"] = False, "application/json"
        root = f"http://127.0.0.1:{port}/{USER}"
        client.put(root, json={"password": PASSWORD}, auth=("root", "x")).raise_for_status()
        client.auth = USER, PASSWORD
        client.put(f"{root}/team", json={"bases": []}).raise_for_status()
        for name, (entry,) in made.projects.items():
            form = {":action": "file_upload", "name": name, "version": "1"}
            content = {"content": (entry["filename"], made.blobs[entry["filename"]])}
            client.post(f"{root}/team/", form, files=content).raise_for_status()
        yield f"{root}/team/+simple/"


@pytest.fixture(scope="module")
def squid():
    """The proxy's host and port, and its log."""
    needs("squid"), needs("openssl")
    helper = next(Path(shutil.which("squid")).parent.parent.glob("lib*/squid/basic_ncsa_auth"))
    with TemporaryDirectory() as name:
        home, port = Path(name), free_port()
        home.chmod(0o777)  # squid will not stay root
        digest = subprocess.check_output(["openssl", "passwd", "-apr1", PASSWORD], text=True)
        config = f"""
            http_port 127.0.0.1:{port}
            auth_param basic program {helper} {home}/users
            acl known proxy_auth REQUIRED
            acl here dstdomain -n 127.0.0.1
            http_access deny !here
            http_access allow known
            http_access deny all
            access_log stdio:{home}/access.log
            cache_log {home}/cache.log
            pid_filename none
            visible_hostname localhost
            dns_nameservers 127.0.0.1
            cache deny all
            pinger_enable off
            shutdown_lifetime 0 seconds
        """
        write({"users": f"{USER}:{digest}", "squid.conf": config}, home)
        with running(["squid", "-N", "-n", f"test{port}", "-f", home / "squid.conf"], port):
            yield f"127.0.0.1:{port}", home / "access.log"


@pytest.fixture
def lock_and_sync(lock, envpin):
    def run(text, *flags):
        report = lock(text, *flags, "--platform", host_platform(), python=PYTHON)
        envpin("sync", "lock", "--venv", "env", "--cache-dir", "cache")
        envpin("check", "lock")
        assert b"w0rd" not in b"".join([*snapshot().values(), *snapshot("cache").values()])
        return report["packages"]

    return run


def pip_gets(name):
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-cache-dir", "--no-input"]
    return not subprocess.run([*command, "--disable-pip-version-check", name]).returncode


@pytest.mark.parametrize("way", ["address", "netrc"])
def test_devpi_through_squid(devpi, squid, lock_and_sync, monkeypatch, way):
    proxy, log = squid
    start = len(log.read_text())
    index = devpi.replace("://", f"://{LOGIN}") if way == "address" else devpi
    write({"pip.conf": f"[global]\nindex-url = {index}\nproxy = http://{LOGIN}{proxy}"})
    monkeypatch.setenv("PIP_CONFIG_FILE", os.path.abspath("pip.conf"))
    monkeypatch.delenv("PIP_INDEX_URL")
    if way == "netrc":
        write({"netrc": f"machine 127.0.0.1 login {USER} password {PASSWORD}"})
        monkeypatch.setenv("NETRC", os.path.abspath("netrc"))
    assert lock_and_sync("app") == {"app": "1", "lib": "1"}
    assert held() == ["app-1", "lib-1"]
    assert f"lib-1.tar.gz {USER} " in log.read_text()[start:]
    assert pip_gets("app")


@pytest.mark.parametrize("lacks", ["devpi's", "squid's"])
def test_each_login_is_needed(devpi, squid, lock, monkeypatch, lacks):
    of_index, of_proxy = ("", LOGIN) if lacks == "devpi's" else (LOGIN, "")
    monkeypatch.setenv("PIP_INDEX_URL", devpi.replace("://", f"://{of_index}"))
    monkeypatch.setenv("http_proxy", f"http://{of_proxy}{squid[0]}")
    said = failure(lock("app", status=3))
    assert "login" in said and ("HTTP 407" in said) == (lacks == "squid's")
    assert not pip_gets("app")


def test_tls_git_and_conda_through_squid(squid, channel, make_index, lock_and_sync, monkeypatch):
    (proxy, log), company = squid, Authority()
    index = make_index(tls=company.server())
    index.wheel("maker", "1", files={"maker.py": f"VERSION = '1'\n{BACKEND}"})
    channel.package("tool", "1")
    files = {"pyproject.toml": PYPROJECT, "PKG-INFO": core_metadata("lib", "1"), "build.py": ""}
    commit("repo", files), git("repo", "update-server-info")
    host = serve_files(make_index(tls=company.server()), Path("repo").absolute())
    monkeypatch.setenv("PIP_INDEX_URL", index.url), monkeypatch.setenv("PIP_CERT", company.file)
    monkeypatch.setenv("PIP_PROXY", f"http://{LOGIN}{proxy}")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel.url)
    assert lock_and_sync(f"lib @ git+{host.root}/.git", "--conda", "tool") == {"lib": "1"}
    assert held() == ["lib-1"] and Path("env/share/tool").exists()
    tunnel = f"CONNECT {host.root.removeprefix('https://')} {USER} "
    assert tunnel in log.read_text() and f"tool-1-0.tar.bz2 {USER} " in log.read_text()
    assert pip_gets("maker")
