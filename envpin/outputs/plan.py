"""The steps by which pip alone installs a lock, shared by requirements.txt and the images."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from envpin.model.lock import Package, Resolution
from envpin.outputs.pins import Pin, merged

MAIN = "requirements.txt"
DIRECT = "requirements-direct.txt"
PIP = "install/pip.txt"
WHEELS = "install/wheels.txt"


class Step(NamedTuple):
    """One requirements file to install."""

    path: str
    pins: list[Pin]
    builds: bool = False

    @property
    def hashed(self) -> bool:
        return all(pin.hashes for pin in self.pins)

    @property
    def names(self) -> set[str]:
        return {pin.package.name for pin in self.pins}

    @property
    def arguments(self) -> str:
        hashes = " --require-hashes" if self.hashed else ""
        # pip's cache could hold a wheel that other tools built.
        builds = " --no-build-isolation --no-cache-dir" if self.builds else ""
        return f"--no-deps{hashes}{builds} -r {self.path}"


class Build(NamedTuple):
    """Source packages that have the same build requirements."""

    name: str
    tools: list[Step]
    sources: Step

    @property
    def steps(self) -> list[Step]:
        return [*self.tools, self.sources]


class InstallPlan(NamedTuple):
    pip: Step | None
    builds: list[Build]
    rest: Step  # installed last; what the builds installed is then left alone
    project_tools: Sequence[Step] = ()  # what the project itself is built with

    @property
    def steps(self) -> list[Step]:
        building = [step for build in self.builds for step in build.steps]
        return [*filter(None, [self.pip]), *building, self.rest]

    def for_python(self, python: str) -> InstallPlan:
        """Leave out the builds that only other Pythons need. The files keep their names."""
        builds = [
            build
            for build in self.builds
            if any(target.python == python for pin in build.sources.pins for target in pin.targets)
        ]
        return self._replace(builds=builds)


def plan(resolutions: Sequence[Resolution]) -> InstallPlan:
    pip = merged(resolutions, lambda r: filter(None, [r.pip]))
    sources = [p for r in resolutions for p in r.packages if p.from_source]
    # Git repositories and folders come last, since they change most often.
    keys = sorted(dict.fromkeys(map(_build_key, sources)), key=lambda key: not key[0])
    lone_direct = sum(not hashed for hashed, _ in keys) == 1
    builds = [
        _build(resolutions, f"build-{number}", key, DIRECT if lone_direct and not key[0] else "")
        for number, key in enumerate(keys, 1)
    ]
    if any(package.origin and package.files for package in sources):
        # pip builds an sdist named by URL or path again, even when it is installed.
        rest = Step(WHEELS, merged(resolutions, lambda r: _wheels(r.packages)))
    else:
        rest = Step(MAIN, merged(resolutions, lambda r: (p for p in r.packages if p.files)))
    own = _tools(resolutions, "project", lambda resolution: resolution.project_build)
    return InstallPlan(Step(PIP, pip) if pip else None, builds, rest, own)


_BuildKey = tuple[bool, tuple[str, ...]]


def _build_key(package: Package) -> _BuildKey:
    return bool(package.files), tuple(sorted(tool.pin for tool in package.build))


def _wheels(packages: Sequence[Package]) -> list[Package]:
    return [package for package in packages if not package.from_source]


def _build(resolutions: Sequence[Resolution], name: str, key: _BuildKey, path: str) -> Build:
    def members(resolution: Resolution) -> list[Package]:
        return [p for p in resolution.packages if p.from_source and _build_key(p) == key]

    def tools(resolution: Resolution) -> Sequence[Package]:
        return next((member.build for member in members(resolution)), ())

    sources = Step(path or f"install/{name}.txt", merged(resolutions, members), builds=True)
    return Build(name, _tools(resolutions, name, tools), sources)


def _tools(
    resolutions: Sequence[Resolution], name: str, tools: Callable[[Resolution], Sequence[Package]]
) -> list[Step]:
    ready = merged(resolutions, lambda r: _wheels(tools(r)))
    unbuilt = merged(resolutions, lambda r: (tool for tool in tools(r) if tool.from_source))
    steps = [
        Step(f"install/{name}-tools.txt", ready),
        Step(f"install/{name}-source-tools.txt", unbuilt, builds=True),
    ]
    return [step for step in steps if step.pins]
