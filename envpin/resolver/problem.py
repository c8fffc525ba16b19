"""What the resolver is asked, and how it sees the index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, Protocol

from envpin.index.listing import Listing, RemoteFile
from envpin.model.errors import NoSolution
from envpin.model.release import Contents, Metadata
from envpin.model.requirement import Requirement
from envpin.model.rule import Rules
from envpin.model.target import Target


class Source(Protocol):
    def listing(self, name: str, index: str = "") -> Listing: ...

    def metadata(self, name: str, file: RemoteFile) -> Metadata: ...

    def contents(self, name: str, file: RemoteFile) -> Contents: ...

    def member(self, file: RemoteFile, path: str) -> bytes | None: ...

    def soon(self, task: Callable[[], object]) -> None:
        """Perhaps run `task` in the background."""

    def releases_matter_until(self, day: date | None) -> None:
        """Accept listings that were cached after this day as recent enough."""


class Dating(NamedTuple):
    """`day` set: that date for everything. Else `auto`, or else pip's choice."""

    day: date | None = None
    auto: bool = False
    fallback: date | None = None  # under `auto`, when nothing is pinned
    fallback_reason: str = ""
    # The rest count only under `auto`.
    is_recent: bool = False  # that commit is so new that nobody may have run it yet
    hinted: frozenset[str] = frozenset()  # pins that are guesses, and give way to `fallback`
    held: frozenset[str] = frozenset()  # held back by `limits`, and so dating their dependencies
    own_days: Mapping[str, str] = {}  # packages that evidence dates one by one
    # What the code shows of its date: each a day, and why.
    not_before: tuple[str, str] | None = None
    not_after: tuple[str, str] | None = None


@dataclass(frozen=True)
class Problem:
    """Everything that decides one solution."""

    target: Target
    roots: tuple[Requirement, ...]
    constraints: tuple[Requirement, ...] = ()
    # Limits that are not the user's pins, and so date nothing: each with who set it.
    limits: tuple[tuple[Requirement, str], ...] = ()
    dating: Dating = field(default_factory=Dating)
    without: frozenset[str] = frozenset()
    overridden: frozenset[str] = frozenset()  # other packages' limits on these do not count
    makers: frozenset[str] = frozenset()  # `rocm` or `xpu`, if such builds were asked for
    pre: bool = False
    only_binary: frozenset[str] = frozenset()
    no_binary: frozenset[str] = frozenset()
    preferred: Mapping[str, str] = field(default_factory=dict)  # versions to keep if they fit
    newest: frozenset[str] = frozenset()  # these take their newest release, whatever the date
    were_sdists: frozenset[str] = frozenset()  # the others fit only while they have a wheel
    direct: Mapping[str, Metadata] = field(default_factory=dict)  # git, URL and local releases
    rules: Rules | None = None
    for_build: bool = False  # a build environment: no setuptools is added, no file list read
    # Gives better metadata for an sdist whose static reading is uncertain.
    ask_backend: Callable[[Target, RemoteFile, Metadata], Metadata] | None = None


class Unsolvable(NoSolution):
    """A problem has no solution. `involved` names every package that takes part."""

    def __init__(
        self,
        target: Target,
        lines: Sequence[str],
        hint: str,
        roots: Iterable[str],
        involved: Iterable[str] = (),
    ) -> None:
        title = f"no solution for Python {target.python} on {target.platform_option}"
        super().__init__("\n".join([title, *lines]), hint=hint)
        self.roots, self.target = frozenset(roots), target
        self.involved = self.roots.union(involved)
