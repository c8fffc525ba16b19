"""sha256, of text and of files."""

import hashlib
import re
from pathlib import Path

SHA256 = re.compile(r"[0-9a-f]{64}")


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def file_digest(path: Path) -> str:
    """Return the sha256 of a file, or an empty string if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
