"""Pages to listings, and listings to the cache and back."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from envpin.base.background_cache import BackgroundCache
from envpin.base.cache import Cache
from envpin.index import fetcher
from envpin.index.grouping import build_listing
from envpin.index.listing import RemoteFile
from envpin.index.pages import Link, Page, read_json
from envpin.model.errors import SurroundingsError
from envpin.net.response import Transient

PAGE = "https://index.invalid/a/"
WHEEL = "a-1-py3-none-any.whl"
SPELLINGS = st.from_regex(
    r"(1!)?[01](\.(0|1|01|10)){0,2}(a0|rc1)?(\.post[01])?(\.dev[01])?(\+x)?", fullmatch=True
)


def listing_of(*files, **more):
    body = json.dumps({"files": files, **more}).encode()
    return build_listing("a", read_json(PAGE, body))


@given(st.lists(SPELLINGS, max_size=12))
def test_releases_are_merged_and_ordered_as_packaging_has_them(spellings):
    names = [f"a-{spelling}-py3-none-any.whl" for spelling in spellings]
    listing = build_listing("a", Page(PAGE, [Link(name, name) for name in names]))
    expected = sorted(set(map(Version, spellings)))
    assert list(map(Version, listing.versions)) == expected
    for at, version in enumerate(expected):
        assert listing.versions[at] == str(Version(listing.versions[at]))
        assert listing.prereleases >> at & 1 == version.is_prerelease
        files = [n for n, s in zip(names, spellings, strict=True) if Version(s) == version]
        assert sorted(file.name for file in listing.files(at)) == sorted(files)


def test_a_release_is_judged_by_all_its_files_wherever_they_lie():
    names = ["a-1.tar.gz", "a-3-py3-none-any.whl", "a-2-py3-none-any.whl", "ab-4-py3-none-any.whl"]
    names += ["a-3-cp310-cp310-win_amd64.whl", "a-2.tar.gz"]
    listing = listing_of(
        *(
            {"filename": n, "url": n, "upload-time": f"202{9 - at}-01-01T", "yanked": at < 3}
            for at, n in enumerate(names)
        )
    )
    assert listing.days == ["2029-01-01", "2024-01-01", "2025-01-01"]
    assert (listing.yanked, listing.with_wheels, listing.compiled) == (0b001, 0b110, 0b100)


@pytest.mark.parametrize(
    ("keys", "fields"),
    [
        ({"hashes": None, "size": None, "yanked": None, "core-metadata": None}, {}),
        ({"hashes": {"sha256": "AB", "md5": "c"}, "size": "7"}, {"sha256": "ab", "size": 7}),
        ({"yanked": True}, {"yanked": "no reason given"}),
        ({"yanked": "é"}, {"yanked": "é"}),
        ({"core-metadata": True}, {"metadata_sha256": ""}),
        ({"dist-info-metadata": {"sha256": "ab"}}, {"metadata_sha256": "ab"}),
        ({"url": "https://me:secret@files.invalid/a"}, {"url": "https://files.invalid/a"}),
    ],
)
def test_each_spelling_of_a_file(keys, fields):
    expected = RemoteFile(WHEEL, "x", page=PAGE)._replace(**fields)
    assert listing_of({"filename": WHEEL, "url": "x", **keys}).files(0) == [expected]


@pytest.mark.parametrize("file", [{"url": "x"}, {"filename": WHEEL, "url": 1}, "x"])
def test_a_malformed_page_is_refused_at_once(file):
    with pytest.raises(Transient):
        listing_of(file)
    with pytest.raises(SurroundingsError, match=r"version 2\.0"):
        listing_of(file, meta={"api-version": "2.0"})


@pytest.mark.parametrize("count", [0, 3, 3000], ids=["empty", "read", "mapped"])
def test_a_cached_listing_is_the_same_or_a_miss(tmp_path, count):
    listing = listing_of(*({"filename": f"a-{n}.zip", "url": "x" * 400} for n in range(count)))
    cache = Cache(tmp_path)
    fetcher._store(cache, PAGE, fetcher._CachedListing(listing, 1.5, 600, "tag"))
    again, *freshness = fetcher._load(cache, PAGE)
    assert freshness == [1.5, 600, "tag"]
    assert again._replace(packed=()) == listing._replace(packed=())
    assert all(again.files(at) == listing.files(at) for at in range(count))
    (path,) = tmp_path.glob("listings-*/*")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert fetcher._load(cache, PAGE) is None


def test_an_entry_is_there_before_it_is_saved_and_saved_by_the_close(tmp_path, monkeypatch):
    may_save, store = threading.Event(), Cache._write
    monkeypatch.setattr(Cache, "_write", lambda *given: may_save.wait() and store(*given))
    cache = BackgroundCache(tmp_path)
    cache.store("things", "early", 1)
    assert cache.load("things", "early") == 1 and not Cache(tmp_path).load("things", "early")
    may_save.set()
    cache.close()
    cache.store("things", "late", 2)
    assert [Cache(tmp_path).load("things", key) for key in ("early", "late")] == [1, 2]


def test_a_lock_needs_no_writable_cache(index, lock, tmp_path):
    index.wheel("a", "1", ["b"]), index.wheel("b", "1")
    (tmp_path / "file").touch()
    assert lock("a", "--cache-dir", "file/cache")["packages"] == {"a": "1", "b": "1"}


@pytest.mark.parametrize("text", ["hidden; os_name == 'nt'", "hidden\n./hidden"])
def test_no_name_is_looked_up_early_that_would_not_be_later(index, lock, tmp_path, text):
    index.wheel("a", "1")
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/pyproject.toml").write_text("[project]\nname = 'hidden'\nversion = '1'")
    assert "a" in lock(f"a\n{text}")["packages"]
    assert not [path for path, _ in index.requests if "hidden" in path]
