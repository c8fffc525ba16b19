"""What a wheel says of itself: its metadata, its files and its entry points."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, TypeVar

from envpin.index.skim import PlainZip, Unusual
from envpin.model.errors import BadArchive
from envpin.model.release import Contents, Metadata

if TYPE_CHECKING:
    from envpin.index.archive import Zip

T = TypeVar("T")


class WheelFacts(NamedTuple):
    metadata: bytes
    files: dict[str, int]  # path: CRC-32
    entry_points: str


def read_wheel(file: IO[bytes], filename: str) -> WheelFacts:
    def read(wheel: PlainZip | Zip) -> WheelFacts:
        folder = _dist_info_folder(wheel.files, filename)
        metadata = wheel.read(f"{folder}/METADATA") or b""
        entry_points = wheel.read(f"{folder}/entry_points.txt") or b""
        return WheelFacts(metadata, wheel.files, entry_points.decode(errors="replace"))

    return _opened(file, filename, read)


def read_wheel_member(file: IO[bytes], filename: str, path: str) -> bytes | None:
    return _opened(file, filename, lambda wheel: wheel.read(path))


def read_local_wheel(path: Path) -> tuple[Metadata, Contents]:
    from envpin.metadata.core import read_core_metadata

    with path.open("rb") as file:
        facts = read_wheel(file, path.name)
    return read_core_metadata(facts.metadata), Contents(facts.files, facts.entry_points)


def _opened(file: IO[bytes], filename: str, read: Callable[[PlainZip | Zip], T]) -> T:
    try:
        return read(PlainZip(file))
    except Unusual:
        from envpin.index.archive import Zip

        return read(Zip(file, filename))


def _dist_info_folder(files: dict[str, int], filename: str) -> str:
    folders = [
        path.partition("/")[0]
        for path in files
        if path.endswith(".dist-info/METADATA") and path.count("/") == 1
    ]
    if len(folders) != 1:
        raise BadArchive(f"{filename} has {len(folders)} .dist-info folders, not one")
    return folders[0]
