"""Reads which names a release has from its files on the index, without running any."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from envpin.base.threads import Once
from envpin.distributions.exports import Exports
from envpin.index.listing import RemoteFile
from envpin.model.errors import BadArchive
from envpin.resolver.problem import Source


class ReleaseReader:
    """The exports of an index's files, each opened once. Safe to use from several threads."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._exports: Once[tuple[RemoteFile, bool], Exports] = Once()

    def exports(self, name: str, file: RemoteFile, *, python2: bool = True) -> Exports:
        return self._exports.get((file, python2), lambda: self._open(name, file, python2))

    def _open(self, name: str, file: RemoteFile, python2: bool) -> Exports:
        def read(path: str) -> bytes | None:
            with suppress(BadArchive):
                return self._source.member(file, path)
            return None

        def read_ahead(path: str) -> None:
            self._source.soon(partial(read, path))

        try:
            paths = self._source.contents(name, file).files
            if file.name.endswith(".whl"):
                return Exports(paths, read, python2=python2, read_ahead=read_ahead)
            is_pure = not self._source.metadata(name, file).needs_compiler
        except BadArchive:
            return Exports((), read, is_complete=False)
        return Exports(paths, read, is_complete=is_pure and bool(paths), python2=python2)
