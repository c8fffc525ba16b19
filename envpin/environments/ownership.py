"""Follows who owns each file of an environment through one sync.

Paths here are relative to the environment's root.
"""

from __future__ import annotations

import csv
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

from envpin.base.paths import remove_tree
from envpin.environments import create
from envpin.environments.inventory import (
    BASE,
    FOLDER,
    Drift,
    Inventory,
    Signature,
    folders_of,
    is_bytecode,
    signatures,
    strays,
    watched_files,
)
from envpin.environments.layer import layer_files
from envpin.environments.removal import Remover, installed_in
from envpin.environments.venv import Venv
from envpin.model.finding import Finding
from envpin.model.names import normalise

_RECORD = re.compile(r"RECORD$|^pyvenv\.cfg|^conda-meta")
_SHOWN = 3  # paths, in a message


class Ownership:
    """Call `stale`, then `remove`, install what is wanted, and end with `record`."""

    def __init__(self, venv: Venv, recorded: Inventory | None, *, is_adopted: bool) -> None:
        self._venv, self._is_adopted, self._remover = venv, is_adopted, Remover(venv.root)
        self._recorded = recorded or Inventory("", {}, {})
        self._is_in_place = bool(recorded and recorded.is_in_place(venv))
        self.damage = recorded.damage(venv, is_adopted=is_adopted) if recorded else Drift()
        self.owners = {name: set(paths) for name, paths in self._recorded.owners.items()}
        changed = self.damage.changed
        # A folder that became a link damages all that was in it.
        below = tuple(path + os.sep for path in changed if self._recorded.files[path] == FOLDER)
        self._damaged = {
            name
            for name, paths in self.owners.items()
            if not changed.isdisjoint(paths) or (below and any(p.startswith(below) for p in paths))
        }
        self._kept: dict[str, Signature] = {}
        self._unowned: set[str] = set()

    def stale(self, outdated: set[str]) -> set[str]:
        """Return the owners to remove: the outdated, the damaged, and any that shares their files.

        If BASE is among them, so is every other.
        """
        stale = outdated | self._damaged
        if not self._is_in_place or any(p.startswith("conda-meta") for p in self.damage.added):
            stale.add(BASE)
        counts = Counter(path for paths in self.owners.values() for path in paths) if stale else {}
        shared = {path for path, count in counts.items() if count > 1}
        while BASE not in stale:
            lost = {path for name in stale for path in shared & self.owners.get(name, set())}
            losers = {name for name, paths in self.owners.items() if lost & paths} - stale
            if not losers:
                return stale
            stale |= losers
        return stale | self.owners.keys()

    def remove(self, stale: set[str]) -> set[str]:
        """Remove these owners, and what others installed. Return the distributions' names."""
        venv, remover = self._venv, self._remover
        remover.clear_folders([os.path.join(each, "*") for each in (venv.site, venv.scripts.name)])
        gone = {name: self.owners.pop(name) for name in stale & self.owners.keys()}
        kept = self._owned()
        self._kept = {path: self._recorded.files[path] for path in kept}
        for paths in gone.values():
            # Where the record changed too, an installer or a copy did it, and no work is at stake.
            if not any(map(_RECORD.search, changed := paths & self.damage.changed)):
                remover.set_aside(changed)
        deleted = {path for paths in gone.values() for path in paths}
        base = layer_files(venv) | create.python_files(venv) if BASE in stale else set()
        names = gone.keys() - {BASE}
        homes = create.python_homes(venv) if BASE in stale or self.damage else []
        known = kept | base | folders_of(kept | base)
        for home in homes:
            for installed in installed_in(home):
                if os.path.join(home.site, installed.folder.name) not in known:
                    deleted |= remover.uninstall(installed, home, kept | base)
                    names.add(installed.name)
        remover.delete(deleted - kept | base)
        if BASE in stale:
            remove_tree(venv.root / "conda-meta")
        known = kept | folders_of(kept | deleted)  # data stays, in case its package comes back
        for home in {venv, *homes}:
            home_known = known if home == venv else set()
            remover.set_aside(strays(watched_files(home), home_known, home, self._is_adopted))
        self._unowned = watched_files(venv).keys() - kept
        return names

    def claim_base(self) -> None:
        """Take the Python and the conda packages that were just installed as BASE's files."""
        found = layer_files(self._venv) | create.python_files(self._venv)
        # People add lines of their own to the activation scripts.
        activate = os.path.join(self._venv.scripts.name, "activate").lower()
        self.owners[BASE] = {path for path in found if not path.lower().startswith(activate)}

    def make_room(self, paths: Collection[str]) -> None:
        """Set aside what is in the way of these new files, unless it was installed."""
        self._remover.make_room(paths, self._owned())

    def record(self) -> None:
        """Write the inventory, with whatever has been installed since `remove`."""
        venv, now = self._venv, watched_files(self._venv)
        written = self._claim_new(now.keys() - self._unowned)
        # The pip that only refuses, and the variables, are written again each time.
        own = create.settings_files(venv)
        taken = {p for name, paths in self.owners.items() if name != BASE for p in own & paths}
        self.owners[BASE] = (self.owners[BASE] | own) - taken
        owned = self._owned()
        claimed = {path for path in owned if not is_bytecode(path, owned)}
        claimed |= folders_of(claimed)
        now |= signatures(venv, claimed - now.keys())
        files = {path: now[path] for path in claimed & now.keys()}
        # A file that was edited during this sync keeps its old signature, and is noticed next time.
        files |= {path: self._kept[path] for path in self._kept.keys() - written - own}
        self._remover.set_aside(strays(self._unowned, files.keys(), venv, self._is_adopted))
        self._outdate_bytecode(files, written)
        owners = {name: sorted(paths & files.keys()) for name, paths in self.owners.items()}
        Inventory(str(venv.root), files, owners).write(venv)

    def findings(self) -> Iterator[Finding]:
        if self._damaged and self._is_in_place:
            names = sorted(self._damaged - {BASE})
            whose = [*names, *(["the Python or its conda packages"] * (BASE in self._damaged))]
            message = f"files of {', '.join(whose)} were edited or lost, and are restored"
            yield Finding("edited-files", "note", message, tuple(names))
        if paths := self._remover.set_aside_paths:
            more = f" and {len(paths) - _SHOWN} more" if len(paths) > _SHOWN else ""
            message = f"not as the lock has it: {', '.join(paths[:_SHOWN])}{more}"
            yield Finding("backup", "note", message, hint=f"kept in {self._remover.backup}")

    def _owned(self) -> set[str]:
        return {path for paths in self.owners.values() for path in paths}

    def _claim_new(self, found: set[str]) -> set[str]:
        """Give each new distribution its files, and return them all."""
        site, present = self._venv.site, self._owned() | self._unowned
        installed = {}
        for name, folder in self._venv.metadata_folders().items():
            if os.path.join(site, folder.name, "RECORD") not in present:
                rows = csv.reader((folder / "RECORD").read_text("utf-8", "replace").splitlines())
                paths = {os.path.normpath(f"{site}/{row[0]}") for row in rows if row}
                installed[name] = {path for path in paths if not path.startswith(os.pardir)}
        self.owners |= installed
        # A record lists no empty folder, and may leave files out.
        owned = self._owned()
        if unlisted := found - owned - folders_of(owned | found):
            tops = {self._top(path): name for name, paths in installed.items() for path in paths}
            for path in unlisted:
                owner = tops.get(top := self._top(path), normalise(top.partition(".")[0]))
                self.owners[owner if owner in installed else BASE].add(path)
        return {path for paths in installed.values() for path in paths}

    def _top(self, path: str) -> str:
        return path.removeprefix(self._venv.site + os.sep).partition(os.sep)[0]

    def _outdate_bytecode(self, files: dict[str, Signature], written: set[str]) -> None:
        """Change the date of each module that has the size and the second of the one it replaced.

        Python would take the old bytecode for it, which PYTHONPYCACHEPREFIX puts out of reach.
        """
        old = self._recorded.files
        for path in written & old.keys() & files.keys():
            (_, size, date, _, _), (_, old_size, old_date, _, _) = files[path], old[path]
            if size == old_size and date // 10**9 <= old_date // 10**9:
                with suppress(OSError):
                    os.utime(self._venv.root / path, ns=(date, old_date + 10**9))
                files |= signatures(self._venv, [path])
