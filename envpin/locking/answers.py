"""What build backends said under `--allow-build`. A lock keeps it, to need no second run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from envpin.base.digests import digest_of
from envpin.distributions.files import FolderTree, read_text
from envpin.model.lock import BackendAnswer
from envpin.model.release import Metadata

_DECLARING = ("setup.py", "setup.cfg", "pyproject.toml", "*requirements*", "requirements/*")


def answer_of(source: str, target: str, built: Metadata) -> BackendAnswer:
    facts = (built.requires, built.requires_python, built.extras, built.repairs)
    return BackendAnswer(source, target, built.version, *facts)


def settled(static: Metadata, answer: BackendAnswer) -> Metadata:
    return replace(
        static,
        version=answer.version or static.version,
        requires=answer.requires,
        requires_python=answer.requires_python,
        extras=answer.extras,
        repairs=answer.repairs,
        uncertain="",
    )


class ProjectAnswers:
    """Settles the project's own setup.py: by `run` if it is given, else by an earlier answer."""

    def __init__(
        self,
        earlier: Iterable[BackendAnswer] = (),
        run: Callable[[Path, Metadata], Metadata] | None = None,
    ) -> None:
        self._earlier = {each.source: each for each in earlier if not each.target}
        self._run = run
        self.used: dict[str, BackendAnswer] = {}

    def metadata(self, folder: Path, static: Metadata) -> Metadata:
        source = _declarations_digest(folder)
        if self._run and source not in self.used:
            built = self._run(folder, static)
            if built.uncertain:
                return built
            self.used[source] = answer_of(source, "", replace(built, version=""))
        elif source in self._earlier:
            self.used.setdefault(source, self._earlier[source])
        return settled(static, self.used[source]) if source in self.used else static


def _declarations_digest(folder: Path) -> str:
    tree = FolderTree(folder)
    paths = {p.relative_to(folder).as_posix() for names in _DECLARING for p in folder.glob(names)}
    return digest_of(ascii([(path, read_text(tree, path)) for path in sorted(paths)]))
