"""Tells a saved model's format from its bytes, and works out which releases can open it."""

from __future__ import annotations

import bz2
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from envpin.base.paths import shown
from envpin.knowledge.import_map import look_up
from envpin.knowledge.import_table import providers
from envpin.knowledge.stdlib import STDLIB
from envpin.model.errors import InputError
from envpin.sources import limits
from envpin.sources.models import hdf5
from envpin.sources.models.pickles import Pickled, read_pickles

_JOBLIB_ZFILE = b"ZF0x"  # joblib before 0.10: this, a length in 19 characters, and zlib's stream
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"x": zlib.decompressobj,
    b"\x1f\x8b": lambda: zlib.decompressobj(zlib.MAX_WBITS + 16),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
    b"]\0\0": lzma.LZMADecompressor,
}
_UNREADABLE = {
    b'\x04"M\x18': ("the file is compressed with lz4", "decompress it with `lz4 -d`"),
    b"version https://git-lfs": ("the file is only a pointer to a model", "run `git lfs pull`"),
}
_RELEASE = re.compile(r"(\d{1,3})\.(\d{1,3})(\.\d{1,3}(\.post\d)?)?", re.ASCII)
# Before 2.5, the Keras inside TensorFlow had version numbers of its own.
_TENSORFLOW_WITH_KERAS = {
    "2.1.6-tf": ">=1.9,<1.13",
    "2.2.4-tf": ">=1.13,<2.2",
    "2.3.0-tf": "==2.2.*",
    "2.4.0": ">=2.3,<2.5",
}
_KERAS_3_IN_TENSORFLOW = "2.16"


class Maker(NamedTuple):
    """A distribution that had a part in saving the model."""

    name: str
    saved: str  # a specifier for the release that did
    opens: str  # a specifier for the releases that can be expected to open the model


class SavedModel(NamedTuple):
    """What a model's file shows."""

    names: Mapping[str, str] = {}  # each dotted name that loading it looks up, with its module
    loaders: tuple[str, ...] = ()  # the modules that open a file of its format
    makers: tuple[Maker, ...] = ()
    python: str = ""  # a specifier

    def public_names(self) -> dict[str, str]:
        """Return the names in well-known distributions. Any other may be its author's own."""
        modules = set(self.names.values())
        known = {m for m in modules if any(each.is_trusted for each in providers(m))}
        return {name: module for name, module in self.names.items() if module in known}


def read_model(path: Path, most_opcodes: int = limits.MODEL_OPCODES) -> SavedModel:
    """Read a bounded part of a model's file. Raises InputError if it is of no known format."""
    try:
        with path.open("rb") as stream:
            start = stream.read(32)
            stream.seek(0)
            model = _read(stream, start, most_opcodes)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        model, start = None, b""
    if model:
        return model
    unknown = ("this is neither a dependency file nor a model that envpin can read", "")
    message, hint = next((v for k, v in _UNREADABLE.items() if start.startswith(k)), unknown)
    raise InputError(message, where=shown(path), hint=hint)


def _read(stream: IO[bytes], start: bytes, most_opcodes: int) -> SavedModel | None:
    if start.startswith(b"\x89HDF"):
        return _of_hdf5(stream)
    if start.startswith(b"PK"):
        return _of_zip(zipfile.ZipFile(stream), most_opcodes)
    loaders: tuple[str, ...] = ()
    if start.startswith(_JOBLIB_ZFILE):
        stream.seek(start.find(b"x", len(_JOBLIB_ZFILE)))
        start = b"x"
    if magic := next(filter(start.startswith, _DECOMPRESSORS), None):
        packed = stream.read(limits.MODEL_BYTES)
        stream = io.BytesIO(_DECOMPRESSORS[magic]().decompress(packed, limits.MODEL_BYTES))
        loaders = ("joblib",) if magic == b"x" else ()  # no other library writes bare zlib
    return _of_pickles(read_pickles(stream, most_opcodes), loaders)


def _of_pickles(found: Pickled, loaders: tuple[str, ...], *known: Maker) -> SavedModel | None:
    if not (found.is_sound or (found.protocol and found.names)):
        return None
    makers = list(known)
    if release := _RELEASE.match(found.sklearn):
        # scikit-learn supports no other release than the one that saved the estimator.
        exact = release[0] == found.sklearn
        specifier = f"=={release[0]}" if exact else f"=={release[1]}.{release[2]}.*"
        makers.append(Maker("scikit-learn", specifier, specifier))
    if found.has_aligned_arrays:
        makers.append(Maker("joblib", ">=1.2", ">=1.2"))
    if any(module.startswith("torch.nn.modules.") for module in found.names.values()):
        makers.append(Maker("torch", "<2.6", ""))  # from then on, loading a module is opt-in
    names = {
        name: module
        for name, module in found.names.items()
        if module == "__main__" or not (module.partition(".")[0] in STDLIB or module[0] == "_")
    }
    python = {3: ">=3", 4: ">=3.4", 5: ">=3.8"}.get(found.protocol, "")
    return SavedModel(names, loaders, tuple(makers), "==2.7.*" if found.is_python2 else python)


def _of_zip(archive: zipfile.ZipFile, most_opcodes: int) -> SavedModel | None:
    def start_of(name: str) -> bytes:
        with archive.open(name) as member:
            return member.read(limits.MODEL_BYTES)

    names = archive.namelist()
    if pickled := next((name for name in names if re.fullmatch(r"[^/]*/data\.pkl", name)), ""):
        found = read_pickles(io.BytesIO(start_of(pickled)), most_opcodes)
        return _of_pickles(found, ("torch",), Maker("torch", ">=1.6", ">=1.6"))
    if {"metadata.json", "config.json"} <= set(names):
        version = re.search(rb'"keras_version": *"([\w.+-]+)"', start_of("metadata.json"))
        return version and _of_keras(version[1].decode(), "")
    return None


def _of_hdf5(stream: IO[bytes]) -> SavedModel | None:
    start = stream.read(limits.MODEL_BYTES // 8)
    version = hdf5.attribute(stream, start, "keras_version")
    if not version and not re.search(rb"(model_config|layer_names|nb_layers)\0", start):
        return None
    return _of_keras(version, hdf5.attribute(stream, start, "backend"))


def _of_keras(version: str, backend: str) -> SavedModel:
    """Keras opens what older releases of its own major version saved."""
    alone = ("keras", backend if look_up(backend)[1] else "tensorflow", "h5py")
    if not (release := _RELEASE.match(version)):
        return SavedModel(loaders=alone)
    major, minor = int(release[1]), int(release[2])
    if major == 2 and (minor >= 4 or version.endswith("-tf")):
        guess = "<1.13" if minor < 4 else f"==2.{minor}.*"
        saved = _TENSORFLOW_WITH_KERAS.get(version, guess)
        floor = "".join(f">={each}," for each in re.findall(r"=(\d\.\d+)", saved))
        maker = Maker("tensorflow", saved, f"{floor}<{_KERAS_3_IN_TENSORFLOW}")
        return SavedModel(loaders=("tensorflow", "h5py"), makers=(maker,))
    maker = Maker("keras", f"=={release[0]}", f">={release[0]},<{max(major, 2) + 1}")
    return SavedModel(loaders=alone, makers=(maker,))
