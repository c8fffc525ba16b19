"""`--allow-build`: asks a build backend what static reading could not tell."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

from envpin.distributions.archive import extract
from envpin.index.client import Index
from envpin.index.listing import RemoteFile
from envpin.index.origins.fetch import fetch
from envpin.locking.answers import answer_of, settled
from envpin.locking.backend_runner import BackendRunner
from envpin.locking.builds import Builds
from envpin.locking.job import Job
from envpin.model.lock import BackendAnswer, Package, Resolution
from envpin.model.platforms import host_platform
from envpin.model.release import DirectRelease, Metadata
from envpin.model.settings import Settings
from envpin.model.target import Target


class Backends:
    """Gives the earlier lock's answers, and new ones only if this run may run code."""

    def __init__(self, job: Job, index: Index, builds: Builds, settings: Settings) -> None:
        self._job, self._index, self._settings = job, index, settings
        self._runner = BackendRunner(builds, job.spec.indexes, job.folder, settings)
        earlier = job.earlier.lock.request.answers if job.earlier.lock else ()
        self._answers = {(each.source, each.target): each for each in earlier}

    def metadata(self, target: Target, file: RemoteFile, static: Metadata) -> Metadata:
        def unpacked(scratch: Path) -> Path:
            return extract(self._index.download(file), scratch)

        sha256 = file.sha256 or self._index.identify(static.name, file, sized=False).sha256
        return self._settled(sha256, target, static, file.uploaded[:10], unpacked)

    def direct_metadata(self, target: Target, release: DirectRelease) -> Metadata:
        """Return the metadata of a git, URL or local requirement."""
        origin, static = release.origin, release.metadata

        def unpacked(scratch: Path) -> Path:
            path = fetch(origin, self._settings)[1]
            return (path if path.is_dir() else extract(path, scratch)) / origin.subdirectory

        source = f"{origin.commit or origin.sha256} {origin.subdirectory}".strip()
        return self._settled(source, target, static, "", unpacked) if static.uncertain else static

    def answers(self, resolutions: Iterable[Resolution]) -> tuple[BackendAnswer, ...]:
        """Return the answers that the lock rests on."""
        locked = {
            (pin, _label(resolution.target))
            for resolution in resolutions
            for package in resolution.packages
            for pin in _pins(package)
        }
        kept = [
            answer
            for (source, target), answer in sorted(self._answers.items())
            if (source.partition(" ")[0], target) in locked
        ]
        return (*self._job.request.answers, *kept)

    def _settled(
        self, source: str, target: Target, static: Metadata, day: str, tree: Callable[[Path], Path]
    ) -> Metadata:
        key = (source, _label(target))
        if key not in self._answers and (saved := self._index.cache.load("answers", repr(key))):
            self._answers[key] = BackendAnswer(*saved)
        if key not in self._answers:
            # A setup.py that is run here describes this platform, and no other.
            if not self._job.may_run_code or target.platform != host_platform():
                return static
            with TemporaryDirectory(prefix="envpin-") as scratch:
                built = self._runner.run(tree(Path(scratch)), target, static, day)
            if built.uncertain:
                return built
            self._answers[key] = answer_of(*key, built)
            self._index.cache.store("answers", repr(key), astuple(self._answers[key]))
        return settled(static, self._answers[key])


def _pins(package: Package) -> list[str]:
    origin = package.origin
    return [origin.commit or origin.sha256] if origin else [file.sha256 for file in package.files]


def _label(target: Target) -> str:
    return f"{target.minor} {target.platform}"
