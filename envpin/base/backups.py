"""Keeps what envpin is about to replace, and cannot prove that it wrote."""

import os
from itertools import count
from pathlib import Path

from envpin.model.finding import Finding


def back_up(path: Path) -> Finding:
    """Move a file, a link or a folder aside, to a name that nothing has."""
    names = (f"{path.name}.{n}.bak" if n > 1 else f"{path.name}.bak" for n in count(1))
    backup = next(each for each in map(path.with_name, names) if not os.path.lexists(each))
    path.rename(backup)
    message = f"{path.name} was not as envpin wrote it, so it was kept as {backup.name}"
    return Finding("backup", "note", message)
