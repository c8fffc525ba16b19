"""What the builds and installs of one sync, or of all a search's trials, need make only once."""

from __future__ import annotations

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZipFile

from envpin.base.paths import remove_tree
from envpin.base.scratch import scratch_folder
from envpin.base.threads import Once
from envpin.environments.errors import BuildFailed
from envpin.environments.inventory import is_bytecode, watched_files
from envpin.environments.venv import Venv


class Workshop:
    """Safe to use from several threads."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._idle: dict[str, list[Venv]] = defaultdict(list)
        self._failures: dict[str, BuildFailed] = {}
        self._unzipped: Once[Path, Path] = Once()

    @contextmanager
    def environment(self, tools: str, make: Callable[[Path], Venv]) -> Iterator[Venv]:
        """Lend a build environment. A later build gets it only if this one left it as it was."""
        venv = None
        with suppress(IndexError):
            venv = self._idle[tools].pop()
        venv = venv or make(self._new_folder() / "env")
        before = _installed(venv)
        yield venv
        if _installed(venv) == before:
            self._idle[tools].append(venv)
        else:
            remove_tree(venv.root)

    @contextmanager
    def unless_failed(self, build: str) -> Iterator[None]:
        """Wrap a build. If it has failed before, raise that failure in its place."""
        if build in self._failures:
            raise self._failures[build]
        try:
            yield
        except BuildFailed as error:
            self._failures[build] = error
            raise

    def unzipped(self, wheel: Path) -> Path:
        """Return a wheel's code in a folder, where Python keeps the bytecode that it compiles."""

        def unzip() -> Path:
            with ZipFile(wheel) as archive:
                code = [name for name in archive.namelist() if ".dist-info/" not in name]
                archive.extractall(folder := self._new_folder(), code)
            return folder

        return self._unzipped.get(wheel, unzip)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="tools-", dir=self._scratch))


@contextmanager
def open_workshop() -> Iterator[Workshop]:
    with scratch_folder("envpin-build-") as scratch:
        yield Workshop(scratch)


def _installed(venv: Venv) -> object:
    files = watched_files(venv)
    return {path: files[path] for path in files if not is_bytecode(path, files.keys())}
