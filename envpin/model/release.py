"""What can be learned about a release without running it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from envpin.model.places import Origin


@dataclass(frozen=True)
class Metadata:
    """What a release declares."""

    name: str = ""
    version: str = ""
    requires: tuple[str, ...] = ()  # valid PEP 508; an extra's carry `extra == "name"`
    requires_python: str = ""  # a valid specifier, or empty
    extras: tuple[str, ...] = ()  # normalised
    repairs: tuple[str, ...] = ()  # each malformed requirement mended or dropped, in words
    uncertain: str = ""  # why `requires` may be wrong or incomplete; empty when it is binding

    # Only for source trees:
    build_requires: tuple[str, ...] = ()  # build-system.requires and setup_requires
    declares_backend: bool = False  # pyproject.toml has a build-system.requires
    setup_imports: tuple[str, ...] = ()  # top-level modules that setup.py imports anywhere
    setup_needs: tuple[str, ...] = ()  # those of them that it imports unconditionally
    imports_itself: bool = False  # setup.py imports the package that it installs
    needs_compiler: bool = False  # it has an extension, and no fallback if that fails to build


@dataclass(frozen=True)
class Contents:
    """The files of one distribution, for finding collisions."""

    # Path to a fingerprint of the content: equal fingerprints mean equal bytes. A wheel's paths
    # are as in the archive; a source tree's are where they would lie in site-packages.
    files: Mapping[str, int | str] = field(default_factory=dict)
    entry_points: str = ""  # the text of entry_points.txt


class DirectRelease(NamedTuple):
    """A git, URL or local requirement, pinned and read."""

    origin: Origin  # with its commit or sha256
    metadata: Metadata  # with its name and version
    contents: Contents
    filename: str = ""  # of an archive; empty for a repository or a folder
    size: int = 0
