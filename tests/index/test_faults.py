"""A failing index gives the healthy lock or exit status 3, and never another lock."""

import json
import random
import socket
import struct
import threading
import time
from pathlib import Path

import pytest

from tests.support.reports import failure, snapshot

LOGIN = b"<html><body><form><input type=password></form><a href='/help'>Help</a></body></html>"
NOISE = random.Random(0).randbytes(400_000)


def status(code, **headers):
    return lambda handler: handler.reply(
        code, b"no", {k.replace("_", "-"): v for k, v in headers.items()}
    )


def reset(handler):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.connection.close()
    handler.close_connection = True


def stall(handler):
    time.sleep(1)
    handler.close_connection = True


def cut(handler):
    code, body, headers = handler.answer()
    handler.reply(code, body[: len(body) // 2], {**headers, "Content-Length": len(body)})
    handler.close_connection = True


def cut_without_a_length(handler):
    code, body, headers = handler.answer()
    handler.send_response(code)
    for key, value in headers.items():
        handler.send_header(key, value)
    handler.end_headers()
    handler.wfile.write(body[: len(body) // 2])
    handler.close_connection = True


def login(handler):
    handler.reply(200, LOGIN, {"Content-Type": "text/html"})


def on_ranges(change):
    def fault(handler):
        code, body, headers = handler.answer()
        handler.reply(*(change(body, headers) if code == 206 else (code, body, headers)))

    return fault


FAULTS = {
    "429": (status(429, Retry_After="0"), "HTTP 429"),
    "500": (status(500), "HTTP 500"),
    "503": (status(503), "HTTP 503"),
    "reset": (reset, "connection failed"),
    "stall": (stall, "timed out"),
    "cut": (cut, "cut short"),
    "cut-without-a-length": (cut_without_a_length, "cut short|wrong hash"),
    "login": (login, "login page"),
}
RANGE_FAULTS = {
    "refused": on_ranges(lambda body, headers: (501, b"", {})),
    "another-range": on_ranges(lambda body, _: (206, body[:9], {"Content-Range": "bytes 0-8/9"})),
    "no-content-range": on_ranges(lambda body, _: (206, body, {})),
    "other-bytes": on_ranges(lambda body, headers: (206, body[::-1], headers)),
}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("envpin.net.client.FIRST_PAUSE", 0.001)


def publish(index):
    index.wheel("app", "1"), index.wheel("app", "2", ["big", "source"])
    index.wheel("big", "1", files={"big/data": NOISE})
    index.sdist("source", "1", files={"pyproject.toml": "[build-system]\nrequires = []"})
    return index


@pytest.fixture
def healthy(index, lock):
    """The lock from a healthy index, and a way to lock again from a cold cache."""
    publish(index)
    lock("app", "--no-rules")
    expected = snapshot()
    Path("lock").rename("healthy")
    return expected, lambda status=0: lock(
        "app", "--no-rules", "--cache-dir", "cold", status=status
    )


def install(index, fault, prefix="/", times=10**6):
    counts, guard = {}, threading.Lock()

    def maybe(handler):
        with guard:
            counts[handler.path] = count = counts.get(handler.path, 0) + 1
        if is_due := handler.path.startswith(prefix) and count <= times:
            fault(handler)
        return is_due

    index.fault = maybe
    return counts


@pytest.mark.parametrize("name", sorted(FAULTS))
def test_a_passing_fault_changes_nothing(index, healthy, name, monkeypatch):
    if name == "stall":
        monkeypatch.setenv("ENVPIN_TIMEOUT", "0.25")
    expected, again = healthy
    counts = install(index, FAULTS[name][0], times=1)
    again()
    assert snapshot() == expected and counts["/simple/app/"] == 2


@pytest.mark.parametrize("prefix", ["/simple/app", "/simple/big", "/files/big", "/files/source"])
@pytest.mark.parametrize("name", sorted(FAULTS.keys() - {"stall"}))
def test_a_lasting_fault_is_named(index, healthy, name, prefix):
    fault, causes = FAULTS[name]
    install(index, fault, prefix)
    text = failure(healthy[1](status=3))
    assert any(cause in text for cause in causes.split("|")) and not Path("lock").exists()


def test_a_lasting_stall_is_named(index, healthy, monkeypatch):
    monkeypatch.setenv("ENVPIN_TIMEOUT", "0.02")
    install(index, stall)
    assert "timed out" in failure(healthy[1](status=3))


def test_retry_after_is_honoured_up_to_a_limit(index, healthy, monkeypatch):
    pauses = []
    monkeypatch.setattr("envpin.net.client.sleep", pauses.append)
    install(index, status(429, Retry_After="7"), "/simple/app", times=1)
    healthy[1]()
    assert pauses == [7]
    install(index, status(429, Retry_After="7200"), "/simple/app")
    Path("lock").rename("first"), Path("cold").rename("warm")
    assert "wait of 7200 s" in failure(healthy[1](status=3))


@pytest.mark.parametrize("name", sorted(RANGE_FAULTS))
def test_wrong_ranges_fall_back_to_the_whole_file(index, healthy, name):
    install(index, RANGE_FAULTS[name])
    healthy[1]()
    assert snapshot() == healthy[0]


def test_ignored_ranges_cost_one_download(index, healthy):
    index.ranges, index.sent = False, 0
    healthy[1]()
    assert snapshot() == healthy[0] and len(NOISE) < index.sent < 2 * len(NOISE)


@pytest.mark.parametrize("pep658", [False, True])
@pytest.mark.parametrize("project", ["app", "source"])
def test_a_wrong_hash_is_named(index, healthy, project, pep658):
    index.pep658 = pep658
    index.projects[project][-1]["hashes"]["sha256"] = "0" * 64
    assert "wrong hash" in failure(healthy[1](status=3))


@pytest.mark.parametrize("fault", [login, status(404)])
def test_a_bad_metadata_file_falls_back_to_the_wheel(index, healthy, fault):
    index.pep658 = True
    install(index, fault, "/files/app-2-py2.py3-none-any.whl.metadata")
    healthy[1]()
    assert snapshot() == healthy[0]


def test_a_refusal_is_not_taken_for_a_missing_package(index, healthy):
    install(index, status(401), "/simple/big")
    assert "HTTP 401" in failure(healthy[1](status=3))


def test_limits_and_api_versions(index, healthy, monkeypatch):
    page = json.dumps({"meta": {"api-version": "2.0"}, "files": []}).encode()
    install(index, lambda handler: handler.reply(200, page, {"Content-Type": "application/json"}))
    assert "version 2.0 of the simple API" in failure(healthy[1](status=3))
    monkeypatch.setattr("envpin.base.limits.LISTING_BYTES", 10)
    assert "over the limit" in failure(healthy[1](status=3))


def test_a_corrupted_cache_is_a_cold_one(index, lock):
    publish(index)
    flags = ("--cache-dir", "cache", "--as-of", "2021-01-01")
    lock("app", *flags)
    expected, rng = snapshot(), random.Random(1)
    for path in filter(Path.is_file, Path("cache").rglob("*")):
        raw = bytearray(path.read_bytes())
        raw[rng.randrange(len(raw))] ^= 1
        path.write_bytes(raw[: rng.choice([0, len(raw) // 2, len(raw), len(raw)])])
    lock("app", *flags)
    assert snapshot() == expected
