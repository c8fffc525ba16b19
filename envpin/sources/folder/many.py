"""Reads many files of code: each only when it has changed, and a large project's on every core."""

from __future__ import annotations

import gc
import marshal
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from envpin.base.cache import Cache
from envpin.base.digests import digest_of
from envpin.base.paths import code_stamp
from envpin.base.threads import concurrently, cores
from envpin.distributions.uses import NameUse
from envpin.knowledge.frameworks import REWRITES
from envpin.sources.folder.code import Code, read_code

_CHARACTERS_A_PROCESS = 300_000  # which take several times as long to read as it takes to start
_MOST_PROCESSES = 8
# It is isolated, so that no module of the current folder, which is the project's, can be imported.
_WORKER = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"

_File = tuple[str, list[str]]  # a path, and its text or its cells
_Packed = dict[str, Any]  # the fields of a Code, as plain values


def read_many(root: Path, files: Mapping[str, list[str]], cache: Cache | None) -> dict[str, Code]:
    """Read a project's files, which are given by their paths."""
    key = f"{os.path.abspath(root)} {code_stamp()} {sys.version}"
    known: dict[str, _Packed] = (cache and cache.load("code", key)) or {}
    digests = {path: digest_of("\0\0".join([path, *files[path]])) for path in files}
    if new := [(path, files[path]) for path in files if digests[path] not in known]:
        known |= {digests[each["path"]]: each for each in _on_every_core(new)}
        if cache:
            cache.store("code", key, {digest: known[digest] for digest in digests.values()})
    return {path: _unpacked(known[digest]) for path, digest in digests.items()}


def serve() -> None:
    """Read the files that standard input gives, as another process's helper."""
    gc.disable()  # a syntax tree has no cycles
    sys.stdout.buffer.write(marshal.dumps(_read(marshal.loads(sys.stdin.buffer.read()))))


def _on_every_core(files: Sequence[_File]) -> list[_Packed]:
    size = sum(map(_size, files))
    count = max(1, min(cores(), _MOST_PROCESSES, size // _CHARACTERS_A_PROCESS))
    shares: list[list[_File]] = [[] for _ in range(count)]
    loads = [0] * count
    for file in sorted(files, key=_size, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(file)
        loads[lightest] += _size(file)

    def read(share: list[_File]) -> list[_Packed]:
        return (share is not shares[-1] and _read_elsewhere(share)) or _read(share)

    return [each for share in concurrently(read, shares, count) for each in share]


def _read_elsewhere(files: Sequence[_File]) -> list[_Packed]:
    """Return what another process reads, or nothing if it cannot, since threads share one core."""
    command = [sys.executable, "-I", "-c", _WORKER, str(Path(__file__).parents[3])]
    with (
        suppress(OSError, subprocess.CalledProcessError, ValueError, EOFError),
        TemporaryFile() as file,
    ):
        # A pipe takes little at a time, and each write would wait for the thread that parses.
        marshal.dump(list(files), file)
        file.seek(0)
        done = subprocess.run(command, stdin=file, capture_output=True, check=True)
        return list(marshal.loads(done.stdout))
    return []


def _size(file: _File) -> int:
    return sum(map(len, file[1]))


def _read(files: Sequence[_File]) -> list[_Packed]:
    return [_packed(read_code(*file)) for file in files]


def _packed(code: Code) -> _Packed:
    uses = {name: tuple(use) for name, use in code.uses.items()}
    return vars(code) | {"uses": uses, "predates": list(map(REWRITES.index, code.predates))}


def _unpacked(fields: _Packed) -> Code:
    code = Code(**fields)
    code.uses = {name: NameUse(*use) for name, use in fields["uses"].items()}
    code.predates = {REWRITES[position] for position in fields["predates"]}
    return code
