import base64
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.support.index import LoopbackIndex
from tests.support.reports import failure, locked, snapshot

SECRET = "s3cr3t"
HEADER = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()


@pytest.fixture
def private(make_index):
    index = make_index()
    index.wheel("inner", "1")

    def guard(handler):
        if is_refused := handler.headers.get("Authorization") != HEADER:
            handler.reply(401)
        return is_refused

    index.fault = guard
    return index


def with_login(index, login=f"me:{SECRET}"):
    return index.url.replace("://", f"://{login}@")


@pytest.mark.parametrize("way", ["url", "variable", "netrc", "environment"])
def test_credentials_work_and_are_stored_nowhere(private, index, envpin, monkeypatch, way):
    text, flags = "inner", ["--index-url", private.url]
    if way == "url":
        text, flags = f"--extra-index-url {with_login(private)}\ninner", []
    elif way == "variable":
        monkeypatch.setenv("TOKEN", SECRET)
        monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", private.root)
        text, flags = f"--extra-index-url {with_login(private, 'me:${TOKEN}')}\ninner", []
    elif way == "netrc":
        Path("netrc").write_text(f"machine 127.0.0.1 login me password {SECRET}")
        monkeypatch.setenv("NETRC", "netrc")
    else:
        monkeypatch.setenv("ENVPIN_INDEX_USERNAME", "me")
        monkeypatch.setenv("ENVPIN_INDEX_PASSWORD", SECRET)
    Path("r.txt").write_text(text)
    result = envpin(
        "lock", "r.txt", "-v", "--json", "--out", "lock", "--cache-dir", "cache", *flags
    )
    stored = b"".join([*snapshot().values(), *snapshot("cache").values(), result.output.encode()])
    assert locked("inner") and SECRET.encode() not in stored and HEADER.encode() not in stored
    assert not any("Authorization" in headers for _, headers in index.requests)


def test_a_wrong_password_is_named_but_not_shown(private, lock):
    text = failure(lock("inner", "--index-url", with_login(private, "me:hunter2"), status=3))
    assert "HTTP 401" in text and "hunter2" not in text


@pytest.mark.parametrize("by", ["link", "redirect"])
def test_credentials_do_not_follow_to_another_site(private, make_index, lock, by):
    files, guard = make_index(), private.fault
    files.blobs = private.blobs
    entry = private.projects["inner"][0]

    def redirect(handler):
        if is_file := handler.path.startswith("/files"):
            handler.reply(302, headers={"Location": files.root + handler.path})
        return is_file or guard(handler)

    if by == "link":
        entry["url"] = f"{files.root}/files/{entry['filename']}"
    else:
        private.fault = redirect
    lock("inner", "--index-url", with_login(private))
    assert files.requests and not any("Authorization" in h for _, h in files.requests)


def test_a_name_comes_from_the_first_index_that_has_it(index, make_index, lock):
    ours = make_index()
    ours.wheel("inner", "1", ["public"]), index.wheel("inner", "99"), index.wheel("public", "1")
    assert lock("inner", "--extra-index-url", ours.url)["packages"] == {"inner": "1", "public": "1"}
    assert (locked("inner").index, locked("public").index) == (ours.url, "")
    assert not any("inner" in path for path, _ in index.requests)
    assert lock("inner", "--merge-indexes", "--upgrade")["packages"] == {"inner": "99"}


def test_a_failing_first_index_is_not_skipped(index, private, lock):
    index.wheel("inner", "99")
    assert "HTTP 401" in failure(lock("inner", "--extra-index-url", private.url, status=3))


def test_the_hosts_extra_indexes_are_ignored(index, make_index, lock, monkeypatch):
    other = make_index()
    other.wheel("a", "1"), other.wheel("a", "2"), index.wheel("a", "1")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", other.url)
    assert lock("a")["packages"] == {"a": "1"}


def test_find_links_pages_and_folders(index, make_index, lock, envpin):
    page = make_index(html=True)
    index.wheel("torch", "1.7"), page.wheel("torch", "1.7+cu110")
    Path("wheels").mkdir()
    name = page.wheel("mine", "1")["filename"]
    Path("wheels", name).write_bytes(page.blobs[name])
    report = lock(f"-f {page.url}/torch/\n-f wheels\ntorch==1.7\nmine")
    assert report["packages"] == {"torch": "1.7+cu110", "mine": "1"}
    assert locked("mine").index == "../wheels"
    envpin("check", "lock")


def test_a_proxy_is_used(index, make_index, lock, monkeypatch):
    proxy = make_index()
    proxy.wheel("a", "1")

    def strip_site(handler):
        handler.path = handler.path.removeprefix(index.root)

    proxy.fault = strip_site
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.root)
    assert lock("a")["packages"] == {"a": "1"} and index.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_custom_authority_is_trusted_only_when_named(lock, monkeypatch):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    command += " -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    index = LoopbackIndex(tls=context)
    index.wheel("a", "1")
    assert "not trusted" in failure(lock("a", "--index-url", index.url, status=3))
    monkeypatch.setenv("PIP_CERT", "cert.pem")
    assert lock("a", "--index-url", index.url)["packages"] == {"a": "1"}
    index.close()
