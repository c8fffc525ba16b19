import io
import os
import random
import tarfile
from pathlib import Path

import pytest

from envpin.base.pip_config import default_index_url, is_default_index, pip_builtin_index
from envpin.distributions.archive import ArchiveTree, extract
from envpin.index.grouping import build_listing
from envpin.index.pages import Link, Page
from envpin.model.errors import SurroundingsError
from envpin.model.settings import Settings
from tests.support.reports import failure, locked


def paths(index):
    return [path for path, _ in index.requests]


@pytest.mark.parametrize("html", [False, True])
def test_a_large_wheel_is_never_downloaded(make_index, lock, html):
    index, rng = make_index(html=html), random.Random(0)
    files = {f"big/{rng.randbytes(40).hex()}.py": "" for _ in range(4000)}
    index.wheel("big", "1", ["small"], files={"big/blob": rng.randbytes(6_000_000), **files})
    index.wheel("small", "1")
    assert lock("big", "--index-url", index.url)["packages"] == {"big": "1", "small": "1"}
    assert index.sent < 1_500_000
    assert locked("big").files[0].size == len(index.blobs[locked("big").files[0].name])


def test_a_rejected_candidate_costs_only_its_metadata_file(index, lock):
    index.pep658 = True
    for version in range(1, 9):
        index.wheel("a", str(version), ["ghost"] if version > 1 else [])
    assert lock("a")["packages"] == {"a": "1"}
    assert [path for path in paths(index) if "a-5" in path] == [
        "/files/a-5-py2.py3-none-any.whl.metadata"
    ]


def test_a_file_without_a_hash_is_downloaded_and_hashed(index, lock):
    entry = index.wheel("a", "1")
    sha256 = entry["hashes"].pop("sha256")
    lock("a")
    assert locked("a").files[0].sha256 == sha256


def test_a_warm_cache_needs_no_request_under_a_past_date(index, lock):
    index.wheel("a", "1", ["b"]), index.wheel("b", "1")
    lock("a", "--as-of", "2021-01-01")
    index.requests.clear()
    assert lock("a", "--as-of", "2021-01-01", "--reset")["packages"] == {"a": "1", "b": "1"}
    assert paths(index) == []


def test_under_now_a_listing_is_revalidated(index, lock):
    index.wheel("a", "1")
    lock("a")
    lock("a", "--reset")
    assert any("If-None-Match" in headers for _, headers in index.requests)
    index.wheel("a", "2")
    assert lock("a", "--reset")["packages"] == {"a": "2"}


def test_a_pin_newer_than_the_cached_listing_is_still_found(index, lock):
    index.max_age = 600
    index.wheel("a", "1")
    lock("a")
    index.wheel("a", "2")
    assert lock("a==2")["packages"] == {"a": "2"}


def test_offline_uses_the_cache_or_says_what_it_lacks(index, lock):
    index.wheel("a", "1")
    lock("a")
    index.requests.clear()
    assert lock("a", "--offline", "--reset")["packages"] == {"a": "1"}
    assert "not in the cache" in failure(lock("b", "--offline", status=3))
    assert paths(index) == []


def test_old_file_names():
    names = [
        "Zope.Interface-1.0-1.tar.gz",
        "zope_interface-2.0.tar.bz2",
        "zope.interface-3.0_rc1-py3-none-any.whl",
        "zope.interface-2013d.zip",
        "zope.interface-4.0.win32.zip",
        "zope.interface-4.0-py2.7.egg",
        "other-5.0.tar.gz",
    ]
    page = Page("", [Link(name, name) for name in names])
    assert build_listing("zope-interface", page).versions == ["1.0.post1", "2.0", "3.0rc1"]


def test_the_default_index_is_the_flags_then_pips(monkeypatch, tmp_path):
    monkeypatch.delenv("PIP_INDEX_URL")
    assert default_index_url(Settings()) == pip_builtin_index()
    assert is_default_index(pip_builtin_index()) and not is_default_index("https://a.invalid/")
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = g\n[install]\nindex_url = i\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    assert default_index_url(Settings()) == "i"
    monkeypatch.setenv("PIP_INDEX_URL", "e")
    assert (default_index_url(Settings()), default_index_url(Settings("f"))) == ("e", "f")


def tar_of(*members):
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return Path("a.tar.gz")


@pytest.mark.parametrize("name", ["../out", "a/../../out", "a\\..\\..\\out", "C:/out", "/out"])
def test_no_path_leaves_the_folder(name):
    with pytest.raises(SurroundingsError, match="leaves its folder"):
        extract(tar_of((name, b"x")), Path("in"))
    assert not Path("out").exists()


def test_links_are_copied_only_from_inside():
    Path("secret").write_text("s")
    archive = tar_of(
        ("a/x", b"x"), ("a/y", "x"), ("a/leak", "../../secret"), ("a/up", "../.."), ("a/up/z", b"")
    )
    root = extract(archive, Path("in"))
    assert (root / "y").read_text() == "x" and not (root / "leak").exists()
    assert not Path("z").exists() and ArchiveTree(archive).read("y") == b"x"


def test_expansion_has_a_limit(monkeypatch):
    monkeypatch.setattr("envpin.base.limits.EXPANDED_BYTES", 1000)
    with pytest.raises(SurroundingsError, match="expands past"):
        ArchiveTree(tar_of(("a/x", bytes(2000))))


def test_metadata_has_a_limit(index, lock, monkeypatch):
    monkeypatch.setattr("envpin.base.limits.METADATA_BYTES", 10)
    index.wheel("a", "1")
    assert "over the limit" in failure(lock("a", status=3))


@pytest.mark.parametrize("files", [1, 3000])
def test_backtracking_reads_only_the_end_of_each_wheel(index, lock, files):
    noise = {f"m/{number}": os.urandom(2_000_000 // files) for number in range(files)}
    index.wheel("a", "1")
    for version in range(2, 10):
        index.wheel("a", str(version), ["absent"], files=noise)
    assert lock("a", "--no-rules")["packages"] == {"a": "1"}
    assert index.sent < 4 * 300_000 + 5 * 20_000
