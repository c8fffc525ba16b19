"""Points what was built in a scratch prefix at the libraries of the environment that gets it."""

from __future__ import annotations

import csv
import hashlib
import io
import os
import re
from base64 import urlsafe_b64encode
from pathlib import Path
from zipfile import ZipFile

_UP_FROM_SITE_PACKAGES = 2  # lib/pythonX.Y/site-packages


def relocate(wheel: Path, prefix: Path) -> None:
    """Rewrite a wheel's library search paths from the prefix's `lib` to a relative one.

    MPI's compiler, for one, makes a module look there and nowhere else.
    """
    folder = os.fsencode(prefix / "lib")
    # A folder below it is a place to search only in a list. Alone, it may be any other path.
    search_path = re.compile(rb"%s(?=[\0:]|/[^\0:]*:)|(?<=:)%s(?=/)" % ((re.escape(folder),) * 2))
    with ZipFile(wheel) as archive:
        members = {member: archive.read(member) for member in archive.infolist()}
    changed = {}
    for member, data in members.items():
        if data.startswith(b"\x7fELF") and ".data/" not in member.filename:
            depth = member.filename.count("/") + _UP_FROM_SITE_PACKAGES
            relative = (b"$ORIGIN" + b"/.." * depth).ljust(len(folder), b"/")  # nothing may move
            if len(relative) == len(folder) and search_path.search(data):
                changed[member.filename] = search_path.sub(relative, data)
    if not changed:
        return
    with ZipFile(wheel, "w") as archive:
        for member, data in members.items():
            is_record = member.filename.endswith(".dist-info/RECORD")
            new = _record(data, changed) if is_record else changed.get(member.filename, data)
            archive.writestr(member, new)


def _record(old: bytes, changed: dict[str, bytes]) -> bytes:
    rows = [row for row in csv.reader(old.decode().splitlines()) if row]
    for row in rows:
        if row[0] in changed:
            digest = urlsafe_b64encode(hashlib.sha256(changed[row[0]]).digest())
            row[1] = f"sha256={digest.decode().rstrip('=')}"
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
