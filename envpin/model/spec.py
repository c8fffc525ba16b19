"""What a source asks for, whatever kind of file it was read from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from envpin.model.finding import Finding
from envpin.model.values import frozen


@frozen
class Origin:
    """Where a requirement that is on no index comes from."""

    kind: Literal["git", "url", "path"]
    # A URL as written (`${VAR}` unexpanded, no `git+`), or a path. A path is absolute in a
    # Spec, and relative to the lock's folder in a Lock. A Lock never holds a URL's credentials.
    location: str
    ref: str = ""  # the branch, tag or commit asked for
    subdirectory: str = ""
    commit: str = ""  # pins a git origin
    sha256: str = ""  # pins an archive, or the files of a local folder


@frozen
class Need:
    """One requirement or constraint of the user's."""

    name: str  # normalised; empty for an origin that names no distribution
    text: str  # valid PEP 508 without a URL: name, extras, specifier, marker
    where: str = ""  # file:line
    reason: str = ""
    origin: Origin | None = None
    # A guess (an import, a conda package, a README hint). If the index has nothing that fits,
    # its version is loosened or it is dropped, with a warning; it never blocks the lock.
    optional: bool = False


@frozen
class Import:
    """A third-party module that the project's code imports."""

    module: str  # dotted where the top level is a namespace, as in `google.protobuf`
    where: str
    requirement: str = ""  # from the curated map, with any version hint; empty if unknown
    evidence: str = ""  # where the version hint was read, as in `README.md`


@frozen
class System:
    """What an environment needs besides Python distributions."""

    apt: tuple[str, ...] = ()  # Debian packages, at run time
    build_apt: tuple[str, ...] = ()  # Debian packages, only to build sdists
    conda: tuple[str, ...] = ()  # conda-forge specs that stand in for `apt`
    cuda: tuple[str, ...] = ()  # conda-forge specs of the CUDA libraries, under `--gpu`
    env: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: System) -> System:
        """Both together; `other` wins where both set a variable."""
        return System(
            tuple(sorted({*self.apt, *other.apt})),
            tuple(sorted({*self.build_apt, *other.build_apt})),
            tuple(sorted({*self.conda, *other.conda})),
            tuple(sorted({*self.cuda, *other.cuda})),
            dict(sorted({**self.env, **other.env}.items())),
        )


@frozen
class Indexes:
    """Places to look besides the default index. Paths follow the rule of `Origin.location`."""

    index_url: str = ""  # replaces the default index, unless `--index-url` is given
    extra_urls: tuple[str, ...] = ()  # asked before the main index, in order
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    merge: bool = False  # pool every index's files, instead of the first that has the name


class AcceptedOverlap(NamedTuple):
    packages: tuple[str, ...]  # two normalised names, sorted
    reason: str


@frozen
class Spec:
    # A safe slug from the content (a profile's or project's name) or the file's stem. Never
    # from the folders above it: the same files give the same lock wherever they lie.
    name: str
    requirements: tuple[Need, ...] = ()
    constraints: tuple[Need, ...] = ()
    imports: tuple[Import, ...] = ()  # added when the lock would not provide them
    description: str = ""
    builtin: bool = False  # a profile that ships with envpin

    python: str = ""  # X.Y or X.Y.Z, when the source names one
    requires_python: str = ""  # a specifier, when the source gives only a range
    python_evidence: str = ""  # what said so, as in `.python-version`; no line numbers
    platforms: tuple[str, ...] = ()
    as_of: date | None = None  # a profile's date: it applies to every package
    committed: date | None = None  # the dependency file's last commit

    pre: bool = False
    only_binary: tuple[str, ...] = ()  # names, or `:all:`
    no_binary: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    indexes: Indexes = Indexes()

    system: System = field(default_factory=System)
    smoke: str = ""  # the smoke test's source code
    accepted: tuple[AcceptedOverlap, ...] = ()
    rule_files: tuple[Path, ...] = ()

    # Every file whose bytes decided this Spec. `exhaustive` promises that nothing else did
    # (no folder scan, no environment variable), so an unchanged lock need not read them again.
    files: tuple[Path, ...] = ()
    exhaustive: bool = False
    findings: tuple[Finding, ...] = ()
