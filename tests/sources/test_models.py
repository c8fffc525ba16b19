"""Saved models, made here from opcodes and headers, as a source and as evidence in a folder."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import pickletools
import random
import struct
import sys
import types
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import pytest

from envpin.locking.request import request_of
from envpin.model.errors import InputError
from envpin.model.lock import Options
from envpin.sources.source import read_source
from tests.sources.sources import commit, messages, read, refusal, texts, write


def pickled(module="sklearn.tree._classes", protocol=3, **state):
    """Pickle an object of a class that exists only meanwhile."""
    made = type("Tree", (), {"__module__": module})
    parts = module.split(".")
    with pytest.MonkeyPatch.context() as patch:
        for length in range(1, len(parts) + 1):
            patch.setitem(sys.modules, ".".join(parts[:length]), types.ModuleType("stand-in"))
        sys.modules[module].Tree = made
        tree = made()
        vars(tree).update(state)
        return pickle.dumps(tree, protocol)


def estimator(protocol=3, **state):
    return pickled(protocol=protocol, **state, _sklearn_version="0.22.1")


def word(text):
    return b"X" + struct.pack("<I", len(text)) + text.encode()


def joblib_array(code, raw, more=b""):
    """An array of two items as joblib writes it, and then an object that lies behind its bytes."""
    dtype = b"cnumpy\ndtype\n" + word(code) + b"\x85R"
    state = b"}(" + word("shape") + b"K\x02\x85" + word("dtype") + dtype + more + b"u"
    wrapper = b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81" + state + b"b"
    return b"\x80\x03(" + wrapper + raw + b"cpandas\nSeries\nl."


def hdf5(**attributes):
    """Attribute messages of version 1, whose texts lie in a global heap."""

    def padded(raw):
        return raw + bytes(-len(raw) % 8)

    heap, found = b"GCOL\x01" + bytes(11), b""
    for index, (name, text) in enumerate(attributes.items(), 1):
        heap += struct.pack("<H6xQ", index, len(text)) + padded(text.encode())
        found += struct.pack("<BxHHH", 1, len(name) + 1, 8, 8) + padded(name.encode() + b"\0")
        found += struct.pack("<B3xI8xIQI", 0x19, 16, len(text), 8, index)
    return b"\x89HDF\r\n\x1a\n" + heap + found


def zipped(files):
    with zipfile.ZipFile(raw := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return raw.getvalue()


def modules(spec):
    return {each.module for each in (*spec.imports, *spec.usage.implied)}


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_names_its_release(protocol):
    spec = read(estimator(protocol, data=b"\xff" * 100_000), "model.pkl")
    assert texts(spec) == ["scikit-learn==0.22.1"]
    assert "sklearn.tree._classes.Tree" in [use.name for use in spec.usage.uses]
    assert spec.python == ""


@pytest.mark.parametrize("pack", [zlib.compress, gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_model_is_known_by_its_bytes(pack):
    assert texts(read(pack(estimator()), "weights")) == ["scikit-learn==0.22.1"]


@pytest.mark.parametrize(
    ("code", "raw"), [("f8", b"." * 16), ("U3", b"." * 24), ("O8", pickle.dumps(["a", "b"]))]
)
def test_the_bytes_of_joblibs_arrays_are_passed_over(code, raw):
    assert modules(read(joblib_array(code, raw), "m.joblib")) == {"joblib", "numpy", "pandas"}


def test_aligned_arrays_need_a_joblib_that_knows_them():
    aligned = word("numpy_array_alignment_bytes") + b"K\x10"
    spec = read(joblib_array("f4", b"\x02.." + b"." * 8, aligned), "m.joblib")
    assert texts(spec) == ["joblib>=1.2"]
    assert "pandas" in modules(spec)


def test_nothing_is_run_and_data_is_no_import():
    data = pickletools.optimize(pickle.dumps("x\ncpandas\nSeries\n", 2))[2:-1]
    spec = read(b"\x80\x02" + data + b"0cos\nmkdir\n" + word("made") + b"\x85R.", "m.pkl")
    assert not modules(spec)
    assert not Path("made").exists()


def test_an_authors_own_class_brings_no_package():
    spec = read(pickled("pondnet.layers"), "m.pkl")
    assert not modules(spec)
    assert "pondnet.layers.Tree" in messages(spec, "unresolved-import")


def test_python_2s_strings_name_that_python():
    assert read(b"\x80\x02cnumpy\ndtype\nU\x02f8\x85R.", "m.pkl").python == "2.7"


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("2.1.5", "keras==2.1.5"),
        ("2.2.4-tf", "tensorflow<2.2,>=1.13"),
        ("2.9.0", "tensorflow==2.9.*"),
        ("3.1.1", "keras==3.1.1"),
    ],
)
def test_keras_names_its_release(version, expected):
    archive = {"metadata.json": json.dumps({"keras_version": version}), "config.json": "{}"}
    assert texts(read(hdf5(backend="tensorflow", keras_version=version), "m.h5")) == [expected]
    assert texts(read(zipped(archive), "m.keras")) == [expected]


def test_keras_names_its_backend():
    spec = read(hdf5(keras_version="2.0.5", backend="theano"), "m.h5")
    assert modules(spec) == {"keras", "theano", "h5py"}


def test_pytorchs_two_formats():
    net = pickled("torch.nn.modules.linear", 2)
    assert texts(read(zipped({"net/data.pkl": net}), "m.pt")) == ["torch<2.6", "torch>=1.6"]
    older = pickle.dumps(0x1950A86A20F9469CFC6C, 2) + pickle.dumps(1001, 2) + net + b"\1\2\3"
    assert texts(read(older, "m.pth")) == ["torch<2.6"]


@pytest.mark.parametrize(
    "content", [b"\x7fELF\2\1\1" + bytes(99), zipped({"a.txt": "a"}), hdf5(title="x"), b"\x80\xff"]
)
def test_any_other_binary_file_gets_one_line(content):
    error = refusal(content, "thing")
    assert "neither a dependency file nor a model" in error.message
    assert not error.findings


def test_a_folders_damaged_list_is_not_passed_over():
    write({"requirements.txt": b"alpha\n" + bytes(99), "app.py": "import flask\n"})
    with pytest.raises(InputError, match="a binary file"):
        read_source(".")


def test_a_pointer_to_a_model_says_how_to_fetch_it():
    assert "git lfs pull" in refusal("version https://git-lfs.example/spec/v1\n", "m.pkl").hint


def test_a_damaged_model_is_read_or_refused():
    chance, outcomes = random.Random(0), 0
    whole = [estimator(4), estimator(0), joblib_array("f8", bytes(16)), hdf5(keras_version="2.1")]
    for raw in (*whole, gzip.compress(estimator()), zipped({"a/data.pkl": estimator()})):
        for _ in range(60):
            damaged = bytearray(raw)
            damaged[chance.randrange(len(raw))] = chance.randrange(256)
            with suppress(InputError):
                outcomes += bool(read(bytes(damaged), "m.pkl"))
    assert 0 < outcomes < 360


PROJECT = {"app.py": "import pickle\npickle.load(open('model.pkl', 'rb'))\n"}


def claimed(spec):
    return [(claim.allows, claim.strength) for claim in spec.claims if claim.package]


def test_a_folders_model_brings_its_release_and_makes_no_lock_stale():
    def digest():
        return request_of("pond", read_source("pond"), Options(), Path("lock")).digest

    write({**PROJECT, "requirements.txt": "flask\n"}, "pond")
    before = digest()
    write({"model.pkl": estimator()}, "pond")
    assert modules(read_source("pond")) == {"sklearn"}
    assert claimed(read_source("pond")) == [("scikit-learn==0.22.1", "code")]
    assert digest() == before


def test_the_version_behind_much_data_is_found():
    write({**PROJECT, "model.pkl": estimator(vocabulary=list(range(100_000)))})
    assert claimed(read_source(".")) == [("scikit-learn==0.22.1", "code")]


@pytest.mark.parametrize(
    ("path", "expected"),
    [("other.pkl", [("scikit-learn==0.22.1", "prose")]), ("docs/model.pkl", []), ("m.sav", [])],
)
def test_a_model_that_the_code_does_not_name_counts_for_less(path, expected):
    write({**PROJECT, "requirements.txt": "scikit-learn\n", path: estimator()})
    assert claimed(read_source(".")) == expected


def test_the_projects_own_module_is_not_taken_for_a_well_known_one():
    write({**PROJECT, "datasets.py": "class Tree: pass\n", "model.pkl": pickled("datasets")})
    assert not modules(read_source("."))


def test_a_keras_model_dates_only_a_project_with_no_commit():
    files = {"app.py": "import keras\nload('m.h5')\n", "m.h5": hdf5(keras_version="2.1.5")}
    commit("dated", files)
    assert claimed(read_source("dated")) == [("keras<3,>=2.1.5", "prose")]
    assert claimed(read_source(str(write(files, "bare")))) == [("keras==2.1.5", "prose")]
