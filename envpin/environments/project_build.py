"""Builds a package of the project in a scratch copy, and keeps what the checkout lacks."""

from __future__ import annotations

import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple
from zipfile import ZipFile

from envpin.base.cache import Cache
from envpin.base.cache_folder import cache_folder
from envpin.base.digests import digest_of
from envpin.distributions.files import FolderTree
from envpin.distributions.layout import Layout, read_layout
from envpin.distributions.modules import module_of
from envpin.distributions.own_build import untranslated
from envpin.distributions.project import SourceProject
from envpin.environments.errors import BuildFailed, ProjectBuildFailed
from envpin.environments.project_sources import ProjectSources
from envpin.environments.supply import recipe, system_version
from envpin.model.lock import NAMELESS, OwnPackage, OwnProject, Package, Resolution
from envpin.model.names import normalise
from envpin.model.settings import Settings

if TYPE_CHECKING:
    from envpin.environments.backend import Builder

Member = tuple[bytes, bool]  # a file's bytes, and whether it is executable
_BYTECODE = re.compile(r"(?:__pycache__/)?([^/.]+)(\.[^/]*)?\.pyc$")
_NOT_PLACED = re.compile(r"\.py[co]$|^[^/]*\.pth$|\.egg-info/|(^|/)\.\.(/|$)|^/")


class Built(NamedTuple):
    """What a build made. Paths in the checkout are from the package's folder."""

    files: dict[str, Member]  # that belong in the checkout
    modules: dict[str, str]  # the path of each of those that can be imported
    installed: dict[str, Member]  # its wheel's metadata, scripts and data
    homes: dict[str, str]  # of the top-level names that only the build has shown the place of

    @property
    def name(self) -> str:
        folder = next(path for path in self.installed if ".dist-info/" in path)
        return normalise(folder.partition("/")[0].removesuffix(".dist-info").partition("-")[0])


class ProjectBuild:
    """The build of one package of the project, for one resolution."""

    def __init__(
        self, package: OwnPackage, sources: ProjectSources, resolution: Resolution, cache: Cache
    ) -> None:
        self.package, self._sources, self._cache = package, sources, cache
        self._package = Package(package.name or NAMELESS, "", build=resolution.project_build)
        self._below = (sources.folder / package.folder).resolve().relative_to(sources.top)
        self._digest = self._sources_digest()
        self._tools = ascii([recipe(self._package), dict(resolution.system.env)])

    def _sources_digest(self) -> str:
        digest = self._sources.digest(compiles=self.package.compiles)
        return ascii([self._below.as_posix(), self.package.build == "metadata", digest])

    @property
    def recipe(self) -> str:
        """Return a digest of all that the build is made from.

        Which Python files are among that, only an earlier build can tell.
        """
        used = self._cache.load("project-sources", self._digest) or ()
        return digest_of(self._digest + self._tools + self._sources.digest_of_files(used))

    def built(self, builder: Builder) -> Built:
        """Return the result from the cache, or else build. Raises ProjectBuildFailed."""
        place = ascii([builder.toolchain_id, system_version()])
        if found := self._cache.load("projects", self.recipe + place):
            return Built(*found)
        name = self._package.name
        if not self._package.build:
            log = "error: its build requirements are not locked"
            raise ProjectBuildFailed(name, log, hint="`envpin lock` says why")
        builder.settings.progress.step(f"Building {name} from the project's own files")
        try:
            with builder.installer.workshop.unless_failed(self.recipe + place):
                built, used = self._build(builder)
        except BuildFailed as error:
            hint = f"{error.hint}\nto link it unbuilt, lock again with --without {name}"
            raise ProjectBuildFailed(name, error.log, hint=hint) from None
        if self._digest == self._sources_digest():  # else a source was edited meanwhile
            self._cache.store("project-sources", self._digest, sorted(used))
            self._cache.store("projects", self.recipe + place, tuple(built))
        return built

    def _build(self, builder: Builder) -> tuple[Built, set[str]]:
        """Return the result, and the files that it came from, whatever their names."""
        from envpin.environments.backend import OwnTree

        sources, wanted = self._sources, "metadata" if self.package.build == "metadata" else "wheel"
        tree = FolderTree(sources.top / self._below)
        project = SourceProject(tree)
        with TemporaryDirectory(prefix="envpin-build-") as scratch:
            copy = Path(scratch, "source", sources.top.name)
            own = OwnTree(sources.copy_to(copy), untranslated(project))
            made = builder.run(wanted, self._package, copy / self._below, Path(scratch), own)
            members = dict(_members(made))
            compiled = (path.relative_to(copy).as_posix() for path in copy.rglob("*.pyc"))
            imported = {_BYTECODE.sub(r"\1.py", path) for path in compiled}
        prefix = "".join(f"{part}/" for part in self._below.parts)
        paths = {p.removeprefix(prefix) for p in sources.paths if p.startswith(prefix)}
        layout = read_layout(project)
        built, used = _sorted_out(members, layout, tree, paths)
        # A setup.py that imports its own package must not make every edit a reason to build.
        helpers = imported - {prefix + path for path in layout.modules.values()}
        return built, (helpers | {prefix + path for path in used}) & set(sources.paths)


def project_builds(
    project: OwnProject, folder: Path, resolution: Resolution, settings: Settings
) -> list[ProjectBuild]:
    sources, cache = ProjectSources(folder), Cache(cache_folder(settings.cache_dir))
    wanted = (each for each in project.packages if each.build and (folder / each.folder).is_dir())
    return [ProjectBuild(each, sources, resolution, cache) for each in wanted]


def builds_digest(builds: Iterable[ProjectBuild]) -> str:
    return " ".join(build.recipe for build in builds)


def _members(made: Path) -> Iterator[tuple[str, Member]]:
    """Yield the files of a wheel or of a .dist-info folder."""
    if made.is_dir():
        files = filter(Path.is_file, made.iterdir())
        yield from ((f"{made.name}/{file.name}", (file.read_bytes(), False)) for file in files)
        return
    with ZipFile(made) as wheel:
        for member in (each for each in wheel.infolist() if not each.is_dir()):
            name = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", member.filename)
            yield name, (wheel.read(member), bool(member.external_attr >> 16 & 0o100))


def _sorted_out(
    members: Mapping[str, Member], layout: Layout, tree: FolderTree, paths: Collection[str]
) -> tuple[Built, set[str]]:
    """Find the place of each file of a wheel. Also return the files that it copied or compiled."""
    installed = {n: m for n, m in members.items() if re.match(r"[^/]+\.(dist-info|data)/", n)}
    rest = {n: m for n, m in members.items() if n not in installed and not _NOT_PLACED.search(n)}
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(posixpath.basename(path), []).append(path)

    def originals(name: str) -> list[str]:
        namesakes = by_name.get(posixpath.basename(name), ())
        checksum = zlib.crc32(rest[name][0])
        return [path for path in namesakes if zlib.crc32(tree.read(path) or b"") == checksum]

    unplaced = [n for n in rest if n.endswith(".py") and layout.path_of(n, paths) not in paths]
    homes = _homes({name: originals(name) for name in unplaced}, layout)
    layout = layout.with_homes(homes)
    built, used = Built({}, {}, installed, homes), set()
    for name, member in rest.items():
        if (path := layout.path_of(name, paths)) in paths:
            continue
        built.files[path] = member
        used.update(originals(name))
        stem = posixpath.basename(name).partition(".")[0]
        is_extension = re.search(rb"(PyInit_|init)%s\0" % re.escape(stem.encode()), member[0])
        if module_of(name) and stem != "__init__" and (is_extension or name.endswith(".py")):
            built.modules[module_of(name)] = path
            used.add(posixpath.join(posixpath.dirname(path), f"{stem}.py"))
    return built, used


def _homes(originals: Mapping[str, list[str]], layout: Layout) -> dict[str, str]:
    """Return where each top-level name lies that `layout` lacks, by where most of its files do."""
    known = {name.partition("/")[0] for name in layout.modules}
    votes: Counter[tuple[str, str]] = Counter()
    for name, paths in originals.items():
        top, slash, rest = name.partition("/")
        if top not in known:
            end = slash + rest
            votes.update((top, p.removesuffix(end)) for p in paths if p.endswith(end))
    ranked = sorted(votes, key=lambda v: (votes[v], v[1].endswith(v[0]), -len(v[1]), v))
    return dict(ranked)
