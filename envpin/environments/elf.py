"""Changes two fields of installed shared libraries, where the loader would otherwise fail."""

from __future__ import annotations

import csv
import hashlib
import mmap
import os
import re
import stat
import struct
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from envpin.environments.venv import Venv

# A function that reads a library, and yields the offset and the new value of each byte to change.
Edit = Callable[[mmap.mmap], Iterator[tuple[int, int]]]

STACK_ADVICE = (
    "`envpin sync` and `envpin run` clear that flag; or set GLIBC_TUNABLES=glibc.rtld.execstack=2"
    " before Python starts"
)
_ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_LIBRARY = re.compile(r"\.so(\.[\d.]+)?$")
_PT_DYNAMIC, _PT_GNU_STACK, _PF_X = 2, 0x6474E551, 1
_DT_RPATH, _DT_RUNPATH = 15, 29


def refuses_executable_stacks() -> bool:
    """Tell whether this machine has glibc 2.41 or later, which loads no library that needs one."""
    with suppress(AttributeError, ValueError, OSError):
        version = os.confstr("CS_GNU_LIBC_VERSION") or ""
        return tuple(map(int, re.findall(r"\d+", version)[:2])) >= (2, 41)
    return False


def without_executable_stack(image: mmap.mmap) -> Iterator[tuple[int, int]]:
    """Withdraw the request for one, which an assembly file nearly always makes by mistake."""
    for at, kind, flags, _, _ in _segments(image):
        if kind == _PT_GNU_STACK and flags & _PF_X:
            yield at + 4, flags & 0xFF & ~_PF_X


def with_inherited_search_path(image: mmap.mmap) -> Iterator[tuple[int, int]]:
    """Turn RUNPATH into RPATH, so that the loader goes on to search the Python's own `lib`."""
    for _, kind, _, start, size in _segments(image):
        for at in range(start, start + size, 16) if kind == _PT_DYNAMIC else ():
            if struct.unpack_from("<q", image, at) == (_DT_RUNPATH,):
                yield at, _DT_RPATH


def _segments(image: mmap.mmap) -> Iterator[tuple[int, int, int, int, int]]:
    """Yield each program header's place, type and flags, and the place and size of its bytes."""
    table, size, count = struct.unpack_from("<32xQ14xHH", image)
    for at in range(table, table + size * count, size):
        kind, flags, start, length = struct.unpack_from("<IIQ16xQ", image, at)
        yield at, kind, flags, start, length


def changes_to(path: Path, edits: Iterable[Edit]) -> list[tuple[int, int]]:
    """Return the bytes that the edits would change. A file that is no library has none."""
    if not _LIBRARY.search(path.name) or path.is_symlink():
        return []
    with (
        suppress(OSError, ValueError, OverflowError, struct.error),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image,
    ):
        if image[:6] == _ELF64_LITTLE_ENDIAN:
            return [change for edit in edits for change in edit(image)]
    return []


def edit_library(path: Path, edits: Iterable[Edit]) -> bool:
    """Edit a library in place, and tell whether it changed."""
    if changes := changes_to(path, edits):
        mode = stat.S_IMODE(path.stat().st_mode)
        path.chmod(mode | stat.S_IWUSR)
        with path.open("r+b") as file:
            for at, value in changes:
                file.seek(at)
                file.write(bytes([value]))
        path.chmod(mode)
    return bool(changes)


def edit_distribution(venv: Venv, record: Path, edits: Iterable[Edit]) -> None:
    """Edit the libraries of an installed wheel, and keep the hashes in its RECORD true."""
    text = record.read_text("utf-8", "surrogateescape")
    rows = [row for row in csv.reader(text.splitlines()) if row] if ".so" in text else []
    is_changed = False
    for row in (row for row in rows if _LIBRARY.search(row[0])):
        path = (venv.site_packages / row[0]).resolve()
        if path.is_relative_to(venv.root.resolve()) and edit_library(path, edits):
            with path.open("rb") as file:
                digest = urlsafe_b64encode(hashlib.file_digest(file, "sha256").digest())
            row[1:2], is_changed = [f"sha256={digest.decode().rstrip('=')}"], True
    if is_changed:
        with record.open("w", encoding="utf-8", errors="surrogateescape", newline="") as out:
            csv.writer(out, lineterminator="\n").writerows(rows)
