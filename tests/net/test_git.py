"""git gets pip's certificates, proxy and logins, and its failures are told apart."""

import os
from pathlib import Path

import pytest

from envpin.base.git import GitFailed, run_git
from tests.sources.sources import commit, git
from tests.support.network import LOGIN, Authority, demand_login, install_keyring, serve_files
from tests.support.programs import needs
from tests.support.reports import failure, found

PROJECT = {"pyproject.toml": '[project]\nname = "tool"\nversion = "1"'}


@pytest.fixture
def host(index, make_index):
    """Serve a repository, and return its server and a requirement of it."""

    def serve(tls=None, **options):
        commit("repo", PROJECT)
        git("repo", "update-server-info")
        server = serve_files(make_index(tls=tls), Path("repo").absolute(), **options)
        return server, f"tool @ git+{server.root}/.git"

    return serve


@pytest.mark.parametrize("name", ["PIP_CERT", "REQUESTS_CA_BUNDLE", "PIP_TRUSTED_HOST"])
def test_an_untrusted_host_stops_the_lock_until_pip_trusts_it(host, lock, monkeypatch, name):
    company = Authority()
    _, line = host(company.server())
    assert "certificate" in failure(lock(f"--trusted-host 127.0.0.1\n{line}", status=3))
    monkeypatch.setenv(name, "127.0.0.1" if "HOST" in name else company.file)
    assert lock(line)["packages"] == {"tool": "1"}


def test_gits_own_authority_stays_trusted(host, lock, monkeypatch):
    own = Authority("own")
    Path("gitconfig").write_text(f"[http]\nsslCAInfo = {Path(own.file).as_posix()}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.path.abspath("gitconfig"))
    monkeypatch.setenv("PIP_CERT", Authority().file)
    assert lock(host(own.server())[1])["packages"] == {"tool": "1"}


def test_a_client_certificate_is_shown(host, lock, monkeypatch):
    company = Authority()
    monkeypatch.setenv("PIP_CERT", company.file)
    monkeypatch.setenv("PIP_CLIENT_CERT", company.issue("o'brien"))
    assert lock(host(company.server(wants_client=True))[1])["packages"] == {"tool": "1"}


@pytest.mark.parametrize("kind", ["http", "socks5h"])
@pytest.mark.parametrize("name", ["PIP_PROXY", "HTTP_PROXY"])
def test_the_proxy_is_used(host, lock, make_proxy, monkeypatch, kind, name):
    (server, line), proxy = host(), make_proxy(login=True)
    monkeypatch.setenv(name, f"{kind}://{LOGIN}{proxy.address}")
    assert lock(line)["packages"] == {"tool": "1"} and server.server.server_port in proxy.ports


def test_a_range_is_exempt_from_the_proxy(host, lock, make_proxy, monkeypatch):
    proxy = make_proxy()
    monkeypatch.setenv("http_proxy", proxy.address), monkeypatch.setenv("no_proxy", "127.0.0.0/8")
    assert lock(host()[1])["packages"] == {"tool": "1"} and not proxy.ports


def test_keyring_gives_the_login_of_a_host_that_the_user_named(host, lock, monkeypatch):
    server, line = host(guard=demand_login)
    log = install_keyring(monkeypatch, server.root.removeprefix("http://"))
    assert found(lock(line), "unreachable") and not log.exists()
    assert lock("", "--with", line)["packages"] == {"tool": "1"}


@pytest.mark.parametrize("status", [429, 503])
def test_a_failing_host_is_not_taken_for_a_dead_one(host, lock, status):
    _, line = host(guard=lambda handler: handler.reply(status) or True)
    assert str(status) in failure(lock(line, status=3)) and not Path("lock").exists()


@pytest.mark.skipif(os.name == "nt", reason="a running program shows no output there")
def test_git_is_stopped_only_once_it_shows_no_progress():
    needs("git"), needs("sh")
    steady = "alias.work=!for n in 1 2 3 4 5 6 7 8; do echo $n >&2; sleep 0.2; done; echo done"
    assert run_git(["-c", steady, "work"], Path(), seconds=1) == "done"
    with pytest.raises(GitFailed, match="no answer"):
        run_git(["-c", "alias.work=!echo 1 >&2; sleep 60", "work"], Path(), seconds=0.1)
