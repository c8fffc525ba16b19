"""A transfer goes on where it broke off, and only a stall ends it."""

import hashlib
import random
import time
from pathlib import Path

import pytest

from envpin.model.errors import SurroundingsError
from envpin.model.settings import Settings
from envpin.net.client import Http
from tests.support.network import drop_after

DATA = random.Random(0).randbytes(600_000)
DIGEST = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def download(index):
    def run(sha256=DIGEST):
        Http(Settings()).download(f"{index.root}/files/data", Path("data"), sha256)
        return Path("data").read_bytes()

    index.blobs["data"] = DATA
    return run


def answers(index, *changes):
    """Let each function in turn change one answer. A length is that of the unchanged body."""
    pending = list(changes)

    def fault(handler):
        if not pending:
            return False
        status, body, headers = handler.answer()
        handler.reply(*pending.pop(0)(status, body, {**headers, "Content-Length": len(body)}))
        handler.close_connection = True
        return True

    index.fault = fault


def cut(status, body, headers):
    return status, body[:300_000], {**headers, "ETag": '"first"'}


def test_any_number_of_breaks_cost_little(index, download):
    drop_after(index, 20_000)
    assert download() == DATA and index.sent < len(DATA) * 1.1


@pytest.mark.parametrize(
    "then",
    [
        lambda status, body, headers: (503, b"", {}),
        lambda status, body, headers: (416, b"", {}),
        lambda status, body, headers: (200, DATA, {}),
        lambda status, body, headers: (206, body[::-1], headers),
        lambda status, body, headers: (206, DATA, {"Content-Range": "bytes 0-599999/600000"}),
    ],
    ids=["busy", "refused", "whole", "other bytes", "other range"],
)
def test_a_wrong_answer_for_the_rest_still_gives_the_file(index, download, then):
    answers(index, cut, then)
    assert download() == DATA


def test_a_file_that_changes_meanwhile_is_not_spliced(index, download):
    def changed(status, body, headers):
        assert index.requests[-1][1]["If-Range"] == '"first"'
        index.blobs["data"] = DATA[::-1]
        return 200, DATA[::-1], {}

    answers(index, cut, changed)
    assert download(sha256="") == DATA[::-1]


@pytest.mark.parametrize(("ranges", "count"), [(False, 20_000), (True, 0)])
def test_a_transfer_that_gets_no_further_is_given_up(index, download, ranges, count):
    index.ranges = ranges
    drop_after(index, count)
    with pytest.raises(SurroundingsError, match="cut short"):
        download()
    assert not list(Path().iterdir())


def test_a_transfer_goes_on_after_each_stall(index, download, monkeypatch):
    def stall(handler):
        status, body, headers = handler.answer()
        handler.reply(status, body[:100_000], {**headers, "Content-Length": len(body)})
        return True

    index.fault = stall
    monkeypatch.setenv("ENVPIN_TIMEOUT", "0.05")
    assert download() == DATA


def test_a_slow_steady_listing_has_no_time_limit(index, monkeypatch):
    def slowly(handler):
        handler.reply(200, b"", {"Content-Length": len(DATA)})
        for start in range(0, len(DATA), 10_000):
            handler.wfile.write(DATA[start : start + 10_000])
            time.sleep(0.03)
        return True

    index.fault = slowly
    monkeypatch.setenv("ENVPIN_TIMEOUT", "0.5")
    assert Http(Settings()).get(index.url, lambda response: response.body(1 << 20)) == DATA
    assert len(index.requests) == 1
