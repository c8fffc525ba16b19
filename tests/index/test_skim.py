import io
import random
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envpin.index.archive import Zip
from envpin.index.skim import TAIL_BYTES, PlainZip, Unusual, skim_metadata
from envpin.index.wheels import read_wheel
from tests.support.index import build_wheel, core_metadata

METADATA = core_metadata("a", "1", ["b>=2"]).encode()
WHEEL = build_wheel("a", "1", METADATA, {"a/__init__.py": "", "a/v.dist-info/METADATA": "vendored"})


def skim(content):
    return skim_metadata(io.BytesIO(content), len(content))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for path in members:
            archive.writestr(path, METADATA)
    return buffer.getvalue()


def test_it_finds_the_wheels_own_metadata():
    assert skim(WHEEL) == METADATA


@pytest.mark.parametrize(
    "content",
    [
        zipped(["a-1.dist-info/METADATA"], zipfile.ZIP_BZIP2),
        zipped(["a-1.dist-info/METADATA", "b-1.dist-info/METADATA"]),
        zipped(["a-1.dist-info/METADATA.orig"]),
        zipped(["a-1.dist-info/METADATA", *(f"a/m{n}.py" for n in range(200))]),
        b"",
    ],
    ids=["bzip2", "two", "longer name", "not last", "empty"],
)
def test_an_unusual_wheel_is_left_to_zipfile(content):
    assert skim(content) is None


@given(st.integers(0, len(WHEEL) - 1), st.integers(0, 255))
def test_damage_never_gives_other_metadata(at, byte):
    assert skim(WHEEL[:at] + bytes([byte]) + WHEEL[at + 1 :]) in (METADATA, None)


@given(st.lists(st.text("ab/.", min_size=1, max_size=4), unique=True), st.sampled_from([0, 8]))
def test_a_plain_zip_reads_as_zipfile_has_it(paths, method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for path in paths:
            archive.writestr(path, path * 9)
    quick, full = PlainZip(file), Zip(file, "a.zip")
    assert quick.files == full.files
    assert all(quick.read(path) == full.read(path) for path in [*full.files, "absent"])


@pytest.mark.parametrize(
    "content",
    [
        b"#!prefix" + WHEEL,
        WHEEL[:-2] + b"\x04\x00note",
        zipped(["a-1.dist-info/METADATA", "a/é.py"]),
        zipped(["a-1.dist-info/METADATA"], zipfile.ZIP_BZIP2),
    ],
    ids=["prefix", "comment", "accent", "bzip2"],
)
def test_an_unusual_wheel_is_still_read(content):
    with pytest.raises(Unusual):
        PlainZip(io.BytesIO(content)).read("a-1.dist-info/METADATA")
    facts = read_wheel(io.BytesIO(content), "a.whl")
    assert facts.metadata == METADATA
    assert list(facts.files) == zipfile.ZipFile(io.BytesIO(content)).namelist()


@given(st.integers(0, len(WHEEL) - 1), st.integers(0, 255))
def test_a_damaged_plain_zip_never_gives_other_bytes(at, byte):
    file = io.BytesIO(WHEEL[:at] + bytes([byte]) + WHEEL[at + 1 :])
    with suppress(Unusual):
        assert PlainZip(file).read("a-1.dist-info/METADATA") in (METADATA, None)


def test_a_skimmed_release_still_has_its_files_checked(index, lock):
    blob = random.Random(0).randbytes(300_000)
    for version in range(1, 31):
        index.wheel("a", str(version), ["ghost"] * (version > 1), files={"x/y.py": blob})
    index.wheel("b", "1", files={"x/y.py": "other"})
    index.latency = 0.01  # so that the guesses run ahead of the solver
    report = lock("a\nb")
    assert report["packages"] == {"a": "1", "b": "1"}
    assert "clobber" in [finding["code"] for finding in report["findings"]]
    spans = [headers["Range"][6:].split("-") for _, headers in index.requests if "Range" in headers]
    assert TAIL_BYTES in {int(last) + 1 - int(first) for first, last in spans}
