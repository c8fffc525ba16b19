"""Where packages come from: indexes, and addresses of their own."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Indexes:
    """Places to look besides the default index. Paths follow the rule of `Origin.location`."""

    index_url: str = ""  # replaces the default index, unless `--index-url` is given
    extra_urls: tuple[str, ...] = ()  # asked before the main index, in order
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    merge: bool = False  # pool every index's files, instead of the first that has the name
    # A name or a glob, and the only index that may serve it: an extra one, or "" for the main.
    tied: tuple[tuple[str, str], ...] = ()
    barred: tuple[tuple[str, str], ...] = ()  # a glob, and an index that serves it only if tied
    after_main: tuple[str, ...] = ()  # the extra indexes that serve only what the main one lacks
    dates: str = ""  # an index or a saved file, for a main index that gives no upload times

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.index_url, *self.extra_urls, *self.find_links)))

    def barred_for(self, name: str) -> set[str]:
        return {index for names, index in self.barred if fnmatchcase(name, names)}

    def tied_to(self, name: str) -> list[str]:
        return [index for names, index in self.tied if fnmatchcase(name, names)]
