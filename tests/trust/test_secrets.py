"""A secret reaches the host that it is for, and nothing else."""

import base64
import gzip
import json
import os
import pickle
from pathlib import Path
from unittest.mock import ANY
from urllib.parse import urlsplit

import pytest

from envpin.base.secrets import filled, filled_for_programs, redacted
from envpin.base.urls import without_any_credentials, without_credentials
from envpin.cli import COMMANDS
from envpin.model.platforms import host_platform
from tests.environments.stack import PYTHON
from tests.sources.sources import write
from tests.support.reports import failure, found, snapshot

MARK = "M4RKED-S3CRET"
WAYS = {
    "login in the source": "-i http://me:{mark}@{host}/simple",
    "password with a slash": "-i http://me:a/{mark}@{host}/simple",
    "variable as password": "-i http://me:${{TOKEN}}@{host}/simple",
    "variable in the path": "-i http://{host}/${{TOKEN}}/simple",
    "variable in the query": "-f http://{host}/simple/inner/?key=${{TOKEN}}",
    "variable as the whole URL": "--extra-index-url ${{WHOLE}}",
    "variable in a file's address": "inner @ http://{host}/${{TOKEN}}/files/{wheel}",
    "flag": "",
    "pip's setting": "",
    "environment": "",
    "netrc": "-i http://{host}/simple",
}


def as_text(path, headers):
    login = base64.b64decode(headers.get("Authorization", "Basic ")[6:]).decode()
    return f"{path} {headers} {login}"


def seen_by(index):
    return [as_text(*request) for request in index.requests]


def commands(flags):
    """Every command, with each way in which it may reach the network."""
    Path("smoke.py").write_text("import inner")
    write({"osv/x.json": '{"id": "X", "affected": [{"package": {"ecosystem": "PyPI"}}]}'})
    here = ("--python", PYTHON, "--platform", host_platform())
    exports = ("requirements", "pylock", "conda", "cyclonedx", "github-actions")
    searching = ("--smoke", "smoke.py", *flags)
    return [
        ("lock", "r.txt", *here, "--out", "lock", *flags),
        ("lock", "r.txt", "--out", "lock", "--refresh", "--json", *flags),
        ("check", "lock", *flags),
        ("why", "lock", "inner", *flags),
        ("audit", "lock", "--advisories", "osv", "--accept", "inner", *flags),
        ("audit", "lock", *flags),
        ("profiles",),
        *(("export", "lock", "--format", name, *flags) for name in exports),
        ("download", "lock", "saved", *flags),
        ("pack", "lock", "--out", "env.sh", *flags),
        ("sync", "lock", "--venv", "env", *flags),
        ("run", "lock", *flags, "--", "python", "-c", "import inner"),
        ("verify", "lock", *flags),
        ("doctor", "env", *flags),
        ("repair", "lock", *searching),
        ("revive", "r.txt", *here, "--out", "revived", *searching),
        ("upgrade", "lock", *searching),
        ("cache", "dir", *flags),
    ]


@pytest.mark.parametrize("way", WAYS)
def test_a_marked_secret_is_found_only_in_requests_to_its_host(
    way, index, make_index, channel, envpin, monkeypatch
):
    """The other host is the default index, and serves a file that the right one links to."""
    right, other = make_index(), index
    host = right.root.removeprefix("http://")
    wheel = right.wheel("inner", "1", ["linked"])["filename"]
    other.wheel("linked", "1")
    entry = right.wheel("linked", "1")
    entry["url"] = f"{other.root}/files/{entry['filename']}?k=${{TOKEN}}"
    if "path" in way:  # such servers repeat the token in their links
        right.projects["inner"][0]["url"] = f"{right.root}/{MARK}/files/{wheel}"

    def guard(handler):
        if is_refused := MARK not in as_text(handler.path, handler.headers) and "query" not in way:
            handler.reply(401)
        handler.path = handler.path.replace(f"/{MARK}", "").partition("?")[0]
        return is_refused

    right.fault, other.fault = guard, lambda h: setattr(h, "path", h.path.partition("?")[0])
    flags = ["-v"]
    monkeypatch.setenv("TOKEN", MARK)
    monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", host if "{{TOKEN" in WAYS[way] else "")
    monkeypatch.setenv("WHOLE", f"http://{host}/{MARK}/simple")
    monkeypatch.setattr("os.execve", lambda *_: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    if way == "flag":
        flags += ["--index-url", f"http://me:{MARK}@{host}/simple"]
    elif way == "pip's setting":
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:{MARK}@{host}/simple")
    elif way == "environment":
        flags += ["--index-url", right.url]
        monkeypatch.setenv("ENVPIN_INDEX_PASSWORD", MARK)
    elif way == "netrc":
        host = host.replace("127.0.0.1", "localhost")  # netrc knows no ports
        Path("netrc").write_text(f"machine localhost login me password {MARK}")
        monkeypatch.setenv("NETRC", "netrc")
    Path("r.txt").write_text(WAYS[way].format(mark=MARK, host=host, wheel=wheel) + "\ninner")

    said = []
    for words in commands(flags):
        # A lock holds no literal password, so only `lock` itself has one that the source gives.
        may_fail = "{mark}" in WAYS[way] and words[0] != "lock"
        may_fail |= words[0] == "audit" and "osv" not in words  # these hosts have no JSON API
        may_fail |= words[0] == "pack" and os.name == "nt"
        said.append(envpin(*words, status=ANY if may_fail else 0).output)
    right.fault = lambda handler: handler.reply(403) or True
    said.append(envpin("lock", *flags, "r.txt", "--out", "new", "--refresh", status=ANY).output)

    kept = {**snapshot("."), **snapshot(os.environ["ENVPIN_CACHE_DIR"])}
    if Path("env.sh").exists():
        packed = Path("env.sh").read_bytes()
        kept["unpacked"] = gzip.decompress(packed[packed.index(b"\x1f\x8b") :])
    holders = [name for name, content in kept.items() if MARK.encode() in content or MARK in name]
    assert set(holders) <= {"r.txt", "netrc"}
    assert [text for text in said if MARK in text] == []
    assert other.requests and not any(MARK in text for text in seen_by(other))
    assert any(MARK in text for text in seen_by(right))


def test_the_test_above_runs_every_command():
    assert {words[0] for words in commands([])} == set(COMMANDS)


def test_the_password_is_for_the_index_that_the_user_named(index, make_index, lock, monkeypatch):
    theirs = make_index()
    theirs.wheel("a", "1")
    host = theirs.root.removeprefix("http://")
    monkeypatch.setenv("ENVPIN_INDEX_PASSWORD", MARK)
    lock(f"-i {theirs.url}\na")
    monkeypatch.delenv("PIP_INDEX_URL")
    said = failure(lock(f"-i {theirs.url}\na", "--refresh", status=2))
    assert f"export ENVPIN_ALLOW_HOSTS={host}" in said
    assert theirs.requests and not any(MARK in text for text in seen_by(theirs))

    monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", f"example.org, {host}")
    lock(f"-i {theirs.url}\na", "--refresh")
    assert MARK in seen_by(theirs)[-1]


@pytest.mark.parametrize(
    "line",
    [
        "-i http://{host}/${{TOKEN}}/simple",
        "--extra-index-url http://me:${{TOKEN}}@{host}/simple",
        "-f http://{host}/simple/a/?key=${{TOKEN}}",
        "a @ http://{host}/${{TOKEN}}/a-1-py3-none-any.whl",
        "a @ git+http://${{TOKEN}}@{host}/a.git",
        "a @ git+http://${{TOKEN}}:x@{host}/a.git@v1",
        "--extra-index-url ${{MINE}}@{host}/${{TOKEN}}",
        "--extra-index-url ${{EMPTY}}http://{host}/${{TOKEN}}",
        "--extra-index-url http://${{EMPTY}}{host}/${{TOKEN}}",
    ],
)
def test_no_variable_goes_to_a_host_that_only_the_project_names(
    line, index, make_index, lock, monkeypatch
):
    theirs = make_index()
    host = theirs.root.removeprefix("http://")
    for name, value in {"TOKEN": MARK, "MINE": index.root, "EMPTY": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", "127.0.0.1:1")
    said = failure(lock(line.format(host=host) + "\na", status=2))
    assert "TOKEN would be sent" in said and f"ENVPIN_ALLOW_HOSTS=127.0.0.1:1,{host}" in said
    assert not theirs.requests


def test_a_recorded_option_is_the_projects_word(index, make_index, lock, envpin, monkeypatch):
    theirs = make_index()
    theirs.wheel("a", "1")
    monkeypatch.setenv("TOKEN", MARK)
    url = theirs.url.replace("://", "://me:${TOKEN}@")
    lock("a", "--extra-index-url", url, "--platform", host_platform(), python=PYTHON)
    theirs.requests.clear()
    monkeypatch.setenv("ENVPIN_CACHE_DIR", "another-cache")
    commands = ["lock lock", "check lock", "audit lock", "sync lock", "download lock saved"]
    for command in [*commands, "export lock --format pylock"]:
        assert "ENVPIN_ALLOW_HOSTS" in envpin(*command.split(), status=2).output
    assert not theirs.requests
    monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", "127.0.0.1")
    envpin("check", "lock")


@pytest.mark.parametrize("way", ["pip", "netrc", "variable"])
def test_each_way_of_naming_a_host_counts(way, index, make_index, lock, monkeypatch):
    mine = make_index()
    mine.wheel("a", "1")
    host = mine.root.removeprefix("http://")
    monkeypatch.setenv("TOKEN", MARK)
    if way == "pip":
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{index.url} {mine.url}")
    elif way == "netrc":
        Path("netrc").write_text("machine 127.0.0.1 login me password other")
        monkeypatch.setenv("NETRC", "netrc")
    else:
        monkeypatch.setenv("HOST", host)
        host = "${HOST}"
    lock(f"-i http://me:${{TOKEN}}@{host}/simple\na")
    assert MARK in seen_by(mine)[0]


@pytest.mark.parametrize("login", ["other.invalid${SLASH}${TOKEN}", "other.invalid:1?${TOKEN}"])
def test_git_is_given_the_host_that_was_checked(login, monkeypatch):
    monkeypatch.setenv("TOKEN", MARK)
    monkeypatch.setenv("SLASH", "/")
    url = filled_for_programs(f"https://{login}@mine.invalid/a.git").reveal()
    assert urlsplit(url).hostname == "mine.invalid"


def test_a_programs_output_is_redacted(monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", MARK)
    monkeypatch.setenv("DSN", "0123456789abcdef0")
    monkeypatch.setenv("BACKEND", "tensorflow")
    said = redacted(f"tensorflow: bad {MARK!r}, 0123456789abcdef0 at https://me:pw@example.org")
    assert said == "tensorflow: bad '${SERVICE_API_KEY}', ${DSN} at https://example.org"


@pytest.mark.parametrize("by", ["json", "html", "redirect", "metadata"])
def test_a_server_cannot_have_a_variable_filled_in(by, index, lock, monkeypatch):
    monkeypatch.setenv("TOKEN", MARK)
    index.html = by == "html"
    entry, other = index.wheel("a", "1"), index.wheel("b", "1")
    address = f"{index.root}/files/{other['filename']}?k=${{TOKEN}}"
    text = "a"
    if by == "metadata":
        text = f"c @ {index.root}/files/" + index.wheel("c", "1", [f"b @ {address}"])["filename"]
    elif by != "redirect":
        entry["url"] += "?k=${TOKEN}"

    def serve(handler):
        if redirects := by == "redirect" and handler.path == "/simple/a/":
            handler.reply(302, headers={"Location": "/simple/a/?k=${TOKEN}"})
        handler.path = handler.path.partition("?")[0]
        return redirects

    index.fault = serve
    lock(text)
    assert any("TOKEN" in path for path, _ in index.requests)
    assert not any(MARK in text for text in seen_by(index))


def test_a_remote_package_cannot_require_a_local_folder(index, lock):
    Path("mine").mkdir()
    Path("mine/pyproject.toml").write_text('[project]\nname = "mine"\nversion = "1"')
    wheel = index.wheel("a", "1", [f"mine @ {Path('mine').absolute().as_uri()}"])["filename"]
    report = lock(f"{index.root}/files/{wheel}")
    assert report["packages"] == {"a": "1"} and found(report, "unreachable")


@pytest.mark.parametrize("line", ["${TOKEN}", "a==${TOKEN}", "a==1+${TOKEN}", "-r ${TOKEN}"])
def test_a_variable_outside_a_url_is_neither_sent_nor_shown(line, index, lock, monkeypatch):
    monkeypatch.setenv("TOKEN", MARK)
    report = lock(line, "--strict", status=ANY)
    assert MARK not in json.dumps(report) and "TOKEN" in json.dumps(report["findings"])
    assert not any(MARK.lower() in path.lower() for path, _ in index.requests)


def test_a_secret_cannot_be_printed_or_saved(monkeypatch):
    monkeypatch.setenv("TOKEN", MARK)
    secret = filled("https://example.org/${TOKEN}")
    assert MARK in secret.reveal() and MARK not in f"{secret} {secret!r} {[secret]}"
    for save in (json.dumps, pickle.dumps):
        with pytest.raises(TypeError):
            save(secret)


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("https://me:a/b#c?d@host/x", "https://host/x"),
        ("https://me:a@b@host/x@v1", "https://host/x@v1"),
        ("https://host:8080/x.git@v1", "https://host:8080/x.git@v1"),
        ("https://[::1]:80/x@v1", "https://[::1]:80/x@v1"),
        ("ssh://git@host/x@v1", "ssh://git@host/x@v1"),
    ],
)
def test_a_login_is_told_from_a_port_and_a_ref(url, bare):
    assert without_credentials(url) == bare
    assert without_any_credentials(f"see {url} now") == f"see {bare} now"


def test_a_conda_mirrors_login_is_sent_and_not_stored(index, channel, lock, monkeypatch):
    index.wheel("a", "1"), channel.package("tool", "1")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", channel.url.replace("://", f"://me:{MARK}@"))
    lock("a", "--conda", "tool", "--platform", host_platform(), python=PYTHON)
    assert base64.b64decode(channel.login.split()[1]).decode() == f"me:{MARK}"
    kept = {**snapshot("."), **snapshot(os.environ["ENVPIN_CACHE_DIR"])}
    assert not [name for name, content in kept.items() if MARK.encode() in content]


def test_a_token_that_the_shell_put_into_a_flag_is_recorded_as_its_variable(
    index, make_index, lock, monkeypatch
):
    mine = make_index()
    index.wheel("a", "1")
    monkeypatch.setenv("MY_TOKEN", MARK * 2)
    lock("a", "--extra-index-url", f"{mine.root}/{MARK * 2}/simple")
    stored = b"".join(snapshot().values()).decode()
    assert MARK in seen_by(mine)[0] and MARK not in stored and "/${MY_TOKEN}/simple" in stored
