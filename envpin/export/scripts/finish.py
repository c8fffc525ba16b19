"""Relocates an unpacked environment, and moves it into its folder. Runs on Python 2.7 and later.

Arguments: where it was unpacked, that folder, and the pack's hash. conda-pack's `prefixes.py` and
the list of the files that name the old prefix lie beside this file.
"""

import json
import os
import re
import shutil
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any  # noqa: F401

HERE = os.path.dirname(os.path.abspath(__file__))
LONGEST_SHEBANG = 127


def as_text(name):
    # type: (Any) -> Any
    return getattr(os, "fsencode", bytes)(name).decode("utf-8")


def quoted(text):
    # type: (str) -> str
    return "'" + text.replace("'", "'\\''") + "'"


def spelling(path, prefix):
    # type: (str, str) -> str
    """Return the prefix as it must be written in a file of that kind."""
    if path == "bin/activate":
        return quoted(prefix)
    if path.endswith(".json"):
        return json.dumps(prefix)[1:-1]
    if not path.endswith((".py", ".pth")):
        return prefix
    units, form = map(ord, prefix), "\\U%08x"  # type: Any, str
    if sys.version_info[0] == 2:
        units, form = bytearray(prefix.encode("utf-8")), "\\x%02x"
    return "".join(chr(n) if 31 < n < 127 and chr(n) not in "'\"\\" else form % n for n in units)


def shebang(words, second_line):
    # type: (list[str], bytes) -> bytes
    """Return the start of a script that `words` run, also where the kernel cannot read them."""
    plain = ("#!" + " ".join(words)).encode("utf-8")
    if len(plain) <= LONGEST_SHEBANG and re.match(r"[!-~]+$", words[0]):
        return plain
    if not os.path.basename(words[0]).startswith("python"):
        return ("#!/usr/bin/env " + os.path.basename(words[0])).encode("utf-8")
    # After a form feed, `#` starts a comment for Python, and is a command to pass over for sh.
    stated = re.search(b"^#.*?(coding[:=] *[-.0-9A-Za-z_]+)", second_line)
    command = '#!/bin/sh\n\f# 2>/dev/null; exec %s "$0" "$@" # ' % " ".join(map(quoted, words))
    return command.encode("utf-8") + (stated.group(1) if stated else b"coding: utf-8")


def relocate(work, path, old, new):
    # type: (str, Any, str, str) -> None
    """Rewrite a copy of one file, since this very Python may be running from it."""
    full = os.path.join(as_text(work), path).encode("utf-8")
    copy = os.path.join(HERE, "copy")
    shutil.copy2(full, copy)
    mode = os.stat(copy).st_mode
    os.chmod(copy, mode | 0o200)
    with open(copy, "rb+") as file:
        data = file.read()
        first, _, rest = data.partition(b"\n")
        if first.startswith(b"#!" + old.encode("utf-8")):
            words = [each.replace(old, new) for each in first[2:].decode("utf-8").split(None, 1)]
            file.seek(0)
            file.write(shebang(words, rest) + b"\n" + rest)
            file.truncate()
            path += ".py" if b"python" in first[len(old) :] else ""
    update = __import__("prefixes").update_prefix
    if b"\0" in data:
        update(copy, new, old, "binary")
    else:
        update(copy, spelling(path, new), old, "text")
    os.chmod(copy, mode)
    os.rename(copy, full)


def finish(work, folder, sha256):
    # type: (str, str, str) -> None
    with open(os.path.join(HERE, "files.json")) as file:
        listed = json.load(file)
    for path in listed["paths"]:
        relocate(work, path, listed["prefix"], as_text(folder))
    with open(os.path.join(work, ".envpin-pack"), "wb") as mark:
        mark.write((sha256 + " " + as_text(folder) + "\n").encode("utf-8"))
    names = set(os.listdir(work)) - {os.path.basename(HERE)}
    # Of two jobs, one fails on `lib`. The programs come late, and the mark of a whole one last.
    for name in sorted(names, key=lambda n: (n != "lib", n == ".envpin-pack", n == "bin")):
        os.rename(os.path.join(work, name), os.path.join(folder, name))


if __name__ == "__main__":
    sys.path.insert(0, HERE)
    finish(*sys.argv[1:])
