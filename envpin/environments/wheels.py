"""A wheel for each locked package: fetched, or else built."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from envpin.base.threads import Once, concurrently, cores
from envpin.environments.errors import BuildFailed
from envpin.environments.installer import Installer
from envpin.environments.interpreters import Interpreter, describe
from envpin.environments.layer import build_prefix, layer_digest, layer_variables
from envpin.environments.process import isolated_variables
from envpin.environments.supply import DOWNLOADS, Supply, best_file
from envpin.model.errors import SurroundingsError
from envpin.model.lock import Package, Resolution
from envpin.model.names import name_of
from envpin.model.settings import Settings
from envpin.model.words import counted

if TYPE_CHECKING:
    from envpin.environments.backend import Builder


def fetch_wheels(
    packages: Sequence[Package], supply: Supply, settings: Settings, arrived: Callable[[Path], None]
) -> dict[str, Path]:
    """Fetch the packages that have wheels, the largest first, and return each one's path."""
    ready = sorted((p for p in packages if not p.from_source), key=lambda p: -p.files[0].size)
    if ready:
        settings.progress.step(f"Fetching {counted(len(ready), 'wheel')}")
        settings.progress.expect(len(ready), sum(best_file(each).size for each in ready))

    def fetch(package: Package) -> Path:
        path = supply.fetch(package, file := best_file(package))
        settings.progress.finished(file.name, file.size)
        arrived(path)
        return path

    paths = concurrently(fetch, ready, DOWNLOADS)
    return {package.name: path for package, path in zip(ready, paths, strict=True)}


def build_wheels(
    packages: Sequence[Package], builder: Builder, supply: Supply
) -> tuple[dict[str, Path], list[BuildFailed]]:
    """Build sdists side by side. Return the wheels, and the failures of what only a group needs."""
    from envpin.environments.backend import MOST_BUILDS

    wheels: dict[str, Path] = {}
    failures: list[BuildFailed] = []

    def build(package: Package) -> None:
        def source() -> Path:
            if package.files:
                return supply.fetch(package, best_file(package))
            return supply.tree(package)

        count = f" ({packages.index(package) + 1} of {len(packages)})"
        try:
            wheels[package.name] = builder.wheel(package, source, count)
        except BuildFailed as error:
            if not package.groups:
                raise
            failures.append(BuildFailed(package.name, error.log, hint=error.hint))

    concurrently(build, packages, min(cores(), MOST_BUILDS))
    return wheels, sorted(failures, key=lambda error: error.package)


@contextmanager
def building(
    resolution: Resolution, host: Interpreter | None, installer: Installer, supply: Supply
) -> Iterator[Builder]:
    """Give a builder. With no `host`, it makes the lock's own toolchain when it first builds."""
    from envpin.environments.backend import Builder, Toolchain

    # No build needs the gigabytes of CUDA's libraries, which come without headers.
    cuda = set(map(name_of, resolution.system.cuda))
    settings, layer = (
        installer.settings,
        [p for p in resolution.native.packages if p.name not in cuda],
    )

    def toolchain() -> Toolchain:
        if host:
            return Toolchain(host, isolated_variables())
        prefix = stack.enter_context(build_prefix(layer, resolution.target.minor, supply, settings))
        if not (interpreter := describe(prefix.python)):
            raise SurroundingsError("the lock's Python does not run on this machine")
        variables = isolated_variables() | layer_variables(prefix, isolated_variables())
        return Toolchain(interpreter, prefix.activated(variables), prefix.root)

    made: Once[None, Toolchain] = Once()
    place = host.path if host else layer_digest(layer)
    with ExitStack() as stack:
        yield Builder(
            installer, supply, settings, resolution, lambda: made.get(None, toolchain), place
        )
