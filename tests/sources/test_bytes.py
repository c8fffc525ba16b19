import codecs

import pytest

from envpin.model.errors import InputError
from tests.sources.samples import SAMPLES
from tests.sources.sources import accented_folder, read, texts, write
from tests.support.reports import snapshot

BOTH = ["alpha==1.0", "beta==2.0"]
SAVED = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "lone cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("form", SAVED)
def test_every_kind_of_file_reads_the_same_however_it_was_saved(name, form):
    plain = read(SAMPLES[name], name)
    assert texts(plain) == BOTH
    assert read(SAVED[form](SAMPLES[name]), name) == plain


@pytest.mark.parametrize("name", SAMPLES)
def test_the_lock_is_the_same_in_any_encoding_and_folder(
    name, index, envpin, monkeypatch, tmp_path
):
    index.wheel("alpha", "1.0")
    index.wheel("beta", "2.0")
    locks = []
    for folder, save in [
        ("plain", str.encode),
        (f"{accented_folder()}/May 2019", str.encode),
        *((form, SAVED[form]) for form in ("utf-8 with a mark", "utf-16", "crlf")),
    ]:
        monkeypatch.chdir(write({name: save(SAMPLES[name])}, tmp_path / folder))
        envpin("lock", name, "--python=3.8", "--platform=linux-x86_64", "--out=lock", "--no-rules")
        locks.append(snapshot())
    assert b"beta==2.0" in locks[0]["requirements.txt"]
    assert all(each == locks[0] for each in locks)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_mark(encoding):
    assert texts(read("alpha==1.0\r\nbeta==2.0\r\n".encode(encoding))) == BOTH


@pytest.mark.parametrize(
    "raw",
    [
        b"alpha==1.0\n" + "beta==2.0\r\n".encode("utf-16-le"),
        b"alpha==1.0\n" + "beta==2.0\r\n".encode("utf-16"),
        "alpha==1.0\r\n".encode("utf-16") + b"beta==2.0\n",
    ],
)
def test_two_encodings_in_one_file_are_an_error_that_says_so(raw):
    with pytest.raises(InputError) as caught:
        read(raw)
    assert "mixes two encodings" in caught.value.hint


@pytest.mark.parametrize(
    "raw",
    [
        "# 依赖\nalpha==1.0\nbeta==2.0  # 昞\n".encode("gbk"),
        "# café\nalpha==1.0\nbeta==2.0  # déjà vu\n".encode("cp1252"),
        "alpha\u00a0==\u00a01.0\nbeta==2.0\u00a0# note\n".encode(),
        "\u200balpha==1.0\u200b\nbe\u200bta==2.0\n".encode(),
    ],
)
def test_stray_characters_change_nothing(raw):
    assert texts(read(raw)) == BOTH
