"""Bounds on what is read, each far above real use. docs/sources.md lists them."""

from pathlib import Path

from envpin.base.paths import shown
from envpin.model.errors import InputError

MB = 2**20

LIST_BYTES = 4 * MB  # a requirements file, a conda file or a profile
DOCUMENT_BYTES = 32 * MB  # a TOML or JSON lock
NOTEBOOK_BYTES = 200 * MB  # outputs make notebooks huge
MODEL_BYTES = 32 * MB  # of a compressed model. The rest is not read.
MODEL_OPCODES = 500_000  # of a pickle, likewise
LINE_LENGTH = 100_000  # with its continuations, which may be hundreds of hashes
REQUIREMENTS = 10_000
INCLUDE_DEPTH = 20
INCLUDED_FILES = 500
CODE_FILES = 50_000
ERRORS_SHOWN = 20


class Exceeded(InputError):
    """Unlike other faults of a file, this one ends the reading."""


def check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise InputError(f"the file is over the limit of {limit // MB} MB", where=shown(path))
