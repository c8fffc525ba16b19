"""Binder's apt.txt, and the conda-forge packages that stand in for Debian's."""

import re
from pathlib import Path

from envpin.base.paths import shown
from envpin.knowledge.native import conda_package_for_debian
from envpin.model.errors import InputError
from envpin.model.native import NativeNeed
from envpin.model.system import System
from envpin.sources.draft import Draft
from envpin.sources.lines import plain, quoted

DEBIAN_PACKAGE = re.compile(r"([a-z0-9][a-z0-9.+-]+)(?:[=:]\S+)?")


def read(draft: Draft, path: Path) -> None:
    """Take each package from conda-forge if its counterpart is known, or else leave it to apt."""
    apt, needs = [], []
    for number, line in enumerate(plain(draft.read(path)).split("\n"), 1):
        for word in line.partition("#")[0].split():
            if not (found := DEBIAN_PACKAGE.fullmatch(word)):
                draft.fault(InputError(f"{quoted(word)} is no Debian package"), shown(path, number))
            elif spec := conda_package_for_debian(found[1]):
                needs.append(NativeNeed(spec, path.name))
            else:
                apt.append(found[1])
    draft.raise_faults()
    draft.set(system=draft.spec.system | System(apt=tuple(apt), needs=tuple(needs)))
