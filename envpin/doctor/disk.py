"""Comparing what installers recorded with the bytes on disk."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass

from envpin.distributions.entry_points import SCRIPT_GROUPS, parse_entry_points
from envpin.distributions.installed import Environment, Installed, Recorded, recorded_digest
from envpin.model.release import Contents

# Longer than any namespace stub, even with a licence at its top.
_STUB_BYTES = 1200


@dataclass(frozen=True)
class Mismatches:
    missing: tuple[str, ...]
    overwritten: tuple[str, ...]  # another distribution claims the path too
    edited: tuple[str, ...]


class Disk:
    def __init__(self, environment: Environment) -> None:
        self._site = f"{environment.site}{os.sep}"
        self._claims = Counter(path for each in environment.distributions for path in each.files)
        self._digests: dict[str, str] = {}

    def damage(self, distribution: Installed) -> Mismatches:
        missing: list[str] = []
        overwritten: list[str] = []
        edited: list[str] = []
        since = distribution.folder.stat().st_ctime if distribution.folder.exists() else 0
        for path, recorded in distribution.files.items():
            if path.partition("/")[0].endswith((".dist-info", ".egg-info")):
                continue
            try:
                status = os.stat(self._site + path)
            except (FileNotFoundError, NotADirectoryError):
                missing.append(path)
                continue
            # Installers rewrite the first line of scripts, which lie outside site-packages.
            if not path.startswith("../") and self._differs(path, status, recorded, since):
                (overwritten if self._claims[path] > 1 else edited).append(path)
        return Mismatches(tuple(missing), tuple(overwritten), tuple(edited))

    def _differs(self, path: str, status: os.stat_result, recorded: Recorded, since: float) -> bool:
        if recorded.size not in (None, status.st_size):
            return True
        # Gigabytes of libraries need no hash if nothing has touched them since the install.
        is_touched = max(status.st_mtime, status.st_ctime) > since
        worth_hashing = is_touched or self._claims[path] > 1 or path.endswith(".py")
        return worth_hashing and recorded.sha256 not in ("", self.digest(path))

    def digest(self, path: str) -> str:
        """Return a file's hash as RECORD has it, or nothing if there is no such file."""
        if path not in self._digests:
            self._digests[path] = recorded_digest(self._site + path)
        return self._digests[path]

    def stub_source(self, distribution: Installed, path: str) -> bytes | None:
        """Return the distribution's own file, to tell whether it is a namespace stub.

        An overwritten one is gone. If it was short, the one that replaced it speaks for both.
        """
        size = distribution.files[path].size
        if (size or 0) > _STUB_BYTES and self.digest(path) != distribution.files[path].sha256:
            return None
        if not self.digest(path):
            return None
        with open(self._site + path, "rb") as file:
            return file.read()

    def contents(self, distribution: Installed) -> Contents:
        """Return the files as its wheel held them, so that the lock's checks apply."""
        points = parse_entry_points(distribution.entry_points)
        generated = {name for group, name, _ in points if group in SCRIPT_GROUPS}
        files = {}
        for path, recorded in distribution.files.items():
            key = path
            if path.startswith("../"):
                folder, _, rest = path.lstrip("./").partition("/")
                if folder not in ("bin", "Scripts"):
                    key = f"installed-0.data/data/{path.lstrip('./')}"
                elif rest.removesuffix(".exe").removesuffix("-script.py") in generated:
                    continue
                else:
                    key = f"installed-0.data/scripts/{rest}"
            # With no recorded hash, all that can be known is what is there now.
            unhashed = not recorded.sha256 and self._claims[path] > 1
            files[key] = self.digest(path) if unhashed else recorded.sha256
        return Contents(files, distribution.entry_points)
