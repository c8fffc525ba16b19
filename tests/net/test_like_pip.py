"""pip's network settings mean what they mean to pip. The live tier asks pip itself as well."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON, held
from tests.support.network import LOGIN, USER, Authority, demand_login, drop_after, install_keyring
from tests.support.reports import failure, snapshot

NOISE = random.Random(0).randbytes(400_000)


@pytest.fixture(params=["envpin", pytest.param("pip", marks=pytest.mark.live)])
def outcome(request, lock, envpin):
    """Get the package `a` from an index, and check that this works, or fails for this cause."""

    def check(url, *, fails="", status=3):
        flags = ("--index-url", url, "--platform", host_platform())
        report = lock("a", *flags, python=PYTHON, status=status if fails else 0)
        assert "w0rd" not in str(report)
        if fails:
            assert fails in failure(report) and not Path("lock").exists()
        else:
            envpin("sync", "lock", "--venv", "env", "--index-url", url, "--cache-dir", "cache")
            assert held() == ["a-1"]
            assert b"w0rd" not in b"".join([*snapshot().values(), *snapshot("cache").values()])
        if request.param == "pip":
            command = [sys.executable, "-m", "pip", "download", "a", "-i", url, "-d", "by-pip"]
            command += ["--no-cache-dir", "--disable-pip-version-check", "--retries=0"]
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
            assert bool(done.returncode) == bool(fails), done.stderr

    return check


@pytest.fixture
def serve(make_index):
    def make(tls=None):
        index = make_index(tls=tls)
        index.wheel("a", "1", files={"a/data": NOISE})
        return index

    return make


@pytest.mark.parametrize("name", ["PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "pip.conf"])
def test_a_companys_authority_is_trusted(outcome, serve, monkeypatch, name):
    company = Authority()
    if name == "pip.conf":
        Path(name).write_text("[global]\ncert = ~/company.pem")
        monkeypatch.setenv("HOME", os.getcwd()), monkeypatch.setenv("USERPROFILE", os.getcwd())
        monkeypatch.setenv("PIP_CONFIG_FILE", str(Path(name).absolute()))
    else:
        monkeypatch.setenv(name, company.file)
    outcome(serve(company.server()).url)


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the system's store a file")
@pytest.mark.parametrize("name", ["PIP_CERT", "REQUESTS_CA_BUNDLE"])
def test_a_named_authority_adds_to_the_systems(outcome, serve, monkeypatch, name):
    system = Authority("system")
    monkeypatch.setenv("SSL_CERT_FILE", system.file), monkeypatch.setenv(name, Authority().file)
    outcome(serve(system.server()).url)


def test_an_unknown_authority_is_refused(outcome, serve, monkeypatch):
    monkeypatch.setenv("PIP_CERT", Authority().file)
    outcome(serve(Authority("other").server()).url, fails="is not trusted")


def test_a_missing_bundle_is_named(outcome, serve, monkeypatch):
    monkeypatch.setenv("PIP_CERT", "absent.pem")
    outcome(serve(Authority().server()).url, fails="cannot load certificates", status=2)


@pytest.mark.parametrize(
    ("hosts", "fails"),
    [
        ("127.0.0.1", ""),
        ("localhost\n127.0.0.1:{port}", ""),
        ("127.0.0.1:1", "is not trusted"),
        ("localhost 27.0.0.1", "is not trusted"),
    ],
)
def test_a_trusted_host_needs_no_valid_certificate(outcome, serve, monkeypatch, hosts, fails):
    index = serve(Authority().server(address="DNS:other.invalid"))
    monkeypatch.setenv("PIP_TRUSTED_HOST", hosts.format(port=index.server.server_port))
    outcome(index.url, fails=fails)


def test_trust_does_not_follow_a_link_to_another_host(outcome, serve, monkeypatch):
    index, files = (serve(Authority(name).server()) for name in ("one", "two"))
    (entry,) = index.projects["a"]
    entry["url"] = f"{files.root}/files/{entry['filename']}"
    monkeypatch.setenv("PIP_TRUSTED_HOST", index.root.removeprefix("https://"))
    outcome(index.url, fails="is not trusted")


@pytest.mark.parametrize("line", ["--trusted-host 127.0.0.1", "--cert company.pem"])
def test_a_project_cannot_make_its_host_trusted(serve, lock, line):
    index = serve(Authority().server())
    assert "is not trusted" in failure(lock(f"{line}\n-i {index.url}\na", status=3))


@pytest.mark.parametrize("trust", ["PIP_CERT", "PIP_TRUSTED_HOST"])
@pytest.mark.parametrize("has_one", [True, False])
def test_a_client_certificate_is_shown(outcome, serve, monkeypatch, trust, has_one):
    company = Authority()
    monkeypatch.setenv(trust, company.file if trust == "PIP_CERT" else "127.0.0.1")
    if has_one:
        monkeypatch.setenv("PIP_CLIENT_CERT", company.issue("me"))
    index = serve(company.server(wants_client=True))
    outcome(index.url, fails="" if has_one else index.root)


@pytest.mark.parametrize(
    ("name", "kind", "scheme"),
    [
        *(("PIP_PROXY", "http", "https"), ("http_proxy", "http", "http")),
        *(("https_proxy", "https", "https"), ("ALL_PROXY", "https", "http")),
        *(("PIP_PROXY", "socks5", "http"), ("ALL_PROXY", "socks5h", "https")),
    ],
)
def test_a_proxy_with_a_login_is_used(outcome, serve, make_proxy, monkeypatch, kind, name, scheme):
    company = Authority()
    index = serve(company.server() if scheme == "https" else None)
    proxy = make_proxy(login=True, tls=company.server() if kind == "https" else None)
    monkeypatch.setenv("PIP_CERT", company.file)
    monkeypatch.setenv(name, f"{kind}://{LOGIN}{proxy.address}")
    outcome(index.url)
    assert set(proxy.ports) == {index.server.server_port}


@pytest.mark.parametrize(("kind", "scheme"), [("http", "http"), ("http", "https"), ("socks5", "")])
def test_a_proxys_refusal_is_named(outcome, serve, make_proxy, monkeypatch, kind, scheme):
    index = serve(Authority().server() if scheme == "https" else None)
    monkeypatch.setenv("ALL_PROXY", f"{kind}://me:w0rd@{make_proxy(login=True).address}")
    outcome(index.url, fails="the proxy")


def test_a_malformed_proxy_is_named(outcome, serve, monkeypatch):
    monkeypatch.setenv("PIP_PROXY", "gopher://me:w0rd@127.0.0.1:port")
    outcome(serve().url, fails="the proxy's address", status=2)


@pytest.mark.parametrize(
    ("settings", "is_used"),
    [
        ({"NO_PROXY": "10.0.0.0/8, 127.0.0.0/8"}, False),
        ({"no_proxy": "*"}, False),
        ({"NO_PROXY": "127.0.1.0/24,.invalid"}, True),
        ({"NO_PROXY": "127.0.0.0/8", "PIP_PROXY": "{}"}, True),
        ({"PIP_NO_PROXY_ENV": "1"}, False),
    ],
    ids=str,
)
def test_a_host_is_exempt(outcome, serve, make_proxy, monkeypatch, settings, is_used):
    index, proxy = serve(), make_proxy()
    for name, value in {"HTTP_PROXY": "{}", **settings}.items():
        monkeypatch.setenv(name, value.format(f"http://{proxy.address}"))
    outcome(index.url)
    assert bool(proxy.ports) == is_used


@pytest.mark.parametrize("service", ["address", "host"])
@pytest.mark.parametrize("user", ["", f"{USER}@"])
def test_keyring_gives_the_login(outcome, serve, monkeypatch, service, user):
    index = serve()
    index.fault = demand_login
    known = f"{index.url}/" if service == "address" else index.root.removeprefix("http://")
    install_keyring(monkeypatch, known, needs_user=bool(user))
    outcome(index.url.replace("://", f"://{user}"))


@pytest.mark.parametrize(
    "settings",
    [{"PIP_KEYRING_PROVIDER": "disabled"}, {"PIP_KEYRING_PROVIDER": "auto", "PIP_NO_INPUT": "1"}],
    ids=["disabled", "no input"],
)
def test_keyring_can_be_switched_off(outcome, serve, monkeypatch, settings):
    index = serve()
    index.fault, log = demand_login, install_keyring(monkeypatch, f"{index.url}/")
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    outcome(index.url, fails="HTTP 401")
    assert not log.exists()


def test_keyring_is_not_asked_about_a_projects_host(serve, index, lock, monkeypatch):
    private = serve()
    private.fault, log = demand_login, install_keyring(monkeypatch, f"{private.url}/")
    text = f"--extra-index-url {private.url}\na"
    assert "ENVPIN_ALLOW_HOSTS" in failure(lock(text, status=3)) and not log.exists()
    monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", private.root)
    assert lock(text)["packages"] == {"a": "1"}
    assert set(log.read_text().split()) == {f"{private.url}/"}


@pytest.mark.parametrize("has_hash", [True, False])
def test_a_link_that_keeps_dropping_still_gives_the_file(outcome, serve, has_hash):
    index = serve()
    if not has_hash:
        index.projects["a"][0]["hashes"] = {}
    drop_after(index, 90_000)
    outcome(index.url)


def test_pips_timeout_holds(outcome, serve, monkeypatch):
    index = serve()
    index.latency = 1
    monkeypatch.setenv("PIP_TIMEOUT", "0.05")
    outcome(index.url, fails="timed out")
