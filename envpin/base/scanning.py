"""Lists everything below a folder, quickly enough to do it at each command."""

import os
from collections.abc import Container


def scan(folder: str, skipped: Container[str] = ()) -> dict[str, os.stat_result]:
    """Return the status of each file, link and folder, by its path from `folder`.

    Links are not followed, and folders with a `skipped` name are left out.
    """
    found, pending = {}, [""]
    while pending:
        inside = pending.pop()
        try:
            with os.scandir(f"{folder}{os.sep}{inside}") as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name in skipped:
                            continue
                        pending.append(f"{inside}{entry.name}{os.sep}")
                    try:
                        found[inside + entry.name] = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
        except OSError:  # it is gone, or is not a folder that may be read
            continue
    return found
