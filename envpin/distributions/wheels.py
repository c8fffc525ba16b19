"""What a wheel says of itself: its metadata, its files and its entry points."""

from pathlib import Path
from typing import IO, NamedTuple

from envpin.distributions.archive import Zip
from envpin.distributions.core import read_core_metadata
from envpin.model.errors import BadArchive
from envpin.model.release import Contents, Metadata


class WheelFacts(NamedTuple):
    metadata: bytes
    files: dict[str, int]  # path: CRC-32
    entry_points: str
    built: str  # YYYY-MM-DD, if it tells


def read_wheel(file: IO[bytes], filename: str) -> WheelFacts:
    wheel = Zip(file, filename)
    folder = _dist_info_folder(wheel.files, filename)
    entry_points = wheel.read(f"{folder}/entry_points.txt") or b""
    metadata = wheel.read(f"{folder}/METADATA") or b""
    built = wheel.day_of(f"{folder}/METADATA")
    return WheelFacts(metadata, wheel.files, entry_points.decode(errors="replace"), built)


def read_local_wheel(path: Path) -> tuple[Metadata, Contents]:
    with path.open("rb") as file:
        facts = read_wheel(file, path.name)
    return read_core_metadata(facts.metadata), Contents(facts.files, facts.entry_points)


def _dist_info_folder(files: dict[str, int], filename: str) -> str:
    folders = [
        path.partition("/")[0]
        for path in files
        if path.endswith(".dist-info/METADATA") and path.count("/") == 1
    ]
    if len(folders) != 1:
        raise BadArchive(f"{filename} has {len(folders)} .dist-info folders, not one")
    return folders[0]
