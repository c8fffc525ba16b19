"""Candidates and what they require, with rules applied. Both solvers read only this."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from envpin.base.threads import Once
from envpin.model.errors import BadArchive
from envpin.model.release import Metadata
from envpin.model.requirement import Requirement, parse
from envpin.model.rule import Effect, Subject
from envpin.resolver.problem import Problem, Source
from envpin.resolver.project import Project, python_fits
from envpin.resolver.versions import mentions_prerelease


class Want(NamedTuple):
    """A requirement, and how it came about."""

    requirement: Requirement
    rule: str = ""
    is_cap: bool = False  # it limits a package, but does not bring it in


class Release(NamedTuple):
    """A candidate, once its metadata has been read."""

    metadata: Metadata
    effects: tuple[Effect, ...] = ()
    refusal: str = ""


def node_of(name: str, extra: str) -> str:
    """Name a solver's node.

    `a[x]` is a package of its own that requires `a` at the same version.
    """
    return f"{name}[{extra}]" if extra else name


def split_node(node: str) -> tuple[str, str]:
    name, _, extra = node.partition("[")
    return name, extra[:-1]


def nodes_of(requirement: Requirement) -> list[str]:
    return [node_of(requirement.name, extra) for extra in ("", *requirement.extras)]


class Catalogue:
    """`project` and `user_mask` are safe to call from any thread."""

    def __init__(self, problem: Problem, source: Source) -> None:
        self.problem, self.source = problem, source
        self._projects: Once[str, Project] = Once()
        self._releases: dict[tuple[str, int], Release] = {}
        self._wants: dict[tuple[str, int], list[Want]] = {}
        self._user_masks: dict[str, int] = {}
        self.said: dict[str, list[Requirement]] = {}  # by the user, of each name
        for requirement in (*problem.roots, *problem.constraints):
            self.said.setdefault(requirement.name, []).append(requirement)
        self.limits: dict[str, list[Requirement]] = {}
        for requirement, _ in problem.limits:
            self.limits.setdefault(requirement.name, []).append(requirement)

    def project(self, name: str) -> Project:
        return self._projects.get(name, lambda: Project(name, self.problem, self.source))

    def mask(self, requirement: Requirement) -> int:
        return self.project(requirement.name).matching(requirement.specifier)

    def user_mask(self, name: str) -> int:
        """Return the releases that the user's requirements, constraints and limits leave."""
        if name not in self._user_masks:
            mask = self.project(name).everything
            for requirement in (*self.said.get(name, ()), *self.limits.get(name, ())):
                mask &= self.mask(requirement)
            self._user_masks[name] = mask
        return self._user_masks[name]

    def opened_by(self, requirements: Iterable[Requirement], name: str) -> int:
        """Return the releases that may be used, by pip's rules for pre-releases and yanks."""
        project = self.project(name)
        opened, common = project.ordinary, project.everything
        prereleases = project.listing.prereleases & ~project.listing.yanked
        if project.ordinary == project.everything:
            return opened
        for requirement in (*requirements, *self.said.get(name, ())):
            common &= self.mask(requirement)
            if requirement.is_exact:
                opened |= self.mask(requirement)
            elif mentions_prerelease(requirement.specifier):
                opened |= prereleases
        if (kept := self.kept(name)) is not None:
            opened |= 1 << kept
        if prereleases and (self.problem.pre or not project.any_usable(common & project.ordinary)):
            opened |= prereleases
        return opened

    def kept(self, name: str) -> int | None:
        """Return the preferred release, unless it has been yanked or would now have to be built."""
        version, project = self.problem.preferred.get(name), self.project(name)
        position = None if version is None else project.position_of(version)
        if position is None or project.listing.yanked >> position & 1:
            return None
        must_build = project.offer(position).is_sdist and name not in self.problem.were_sdists
        return None if must_build and not self.problem.no_binary else position

    def release(self, name: str, position: int) -> Release:
        if (name, position) not in self._releases:
            self._releases[name, position] = self._read_release(name, position)
        return self._releases[name, position]

    def _read_release(self, name: str, position: int) -> Release:
        project, problem = self.project(name), self.problem
        offer, version = project.offer(position), project.versions[position]
        if offer.substitute:
            return Release(Metadata(name, version))
        try:
            metadata = problem.direct.get(name) or self.source.metadata(name, offer.files[0])
        except BadArchive as error:
            return Release(Metadata(), refusal=error.message)
        if offer.is_sdist and metadata.uncertain and problem.ask_backend:
            metadata = problem.ask_backend(problem.target, offer.files[0], metadata)
        if not python_fits(metadata.requires_python, problem.target.full_python):
            return Release(metadata, refusal=f"needs Python {metadata.requires_python}")
        if not problem.rules:
            return Release(metadata)
        subject = Subject(
            name,
            version,
            problem.target,
            date.fromisoformat(project.days[position]) if project.days[position] else None,
            frozenset(each.name for each in self.declared(metadata, "")),
            offer.is_compiled or metadata.needs_compiler,
            offer.is_sdist or project.is_direct,
        )
        return Release(metadata, problem.rules.effects(subject))

    def declared(self, metadata: Metadata, extra: str) -> list[Requirement]:
        """Return what the metadata requires on this target: always, or else only for `extra`."""
        target = self.problem.target
        return [
            requirement
            for requirement in map(parse, metadata.requires)
            if requirement.applies(target, extra) and not (extra and requirement.applies(target))
        ]

    def wants(self, node: str, position: int) -> list[Want]:
        if (node, position) not in self._wants:
            self._wants[node, position] = sorted(set(self._read_wants(node, position)))
        return self._wants[node, position]

    def _read_wants(self, node: str, position: int) -> list[Want]:
        name, extra = split_node(node)
        project, release = self.project(name), self.release(name, position)
        if substitute := project.offer(position).substitute:
            pin = f"=={project.versions[position]}"
            wants = [Want(Requirement(substitute.name, (extra,) if extra else (), pin))]
        else:
            dropped = {each for effect in release.effects for each in effect.drop}
            wants = [
                Want(requirement._replace(marker=""))
                for requirement in self.declared(release.metadata, extra)
                if requirement.name not in dropped
                # Looking a URL's name up on the index could lock a stranger's package.
                if not requirement.url or requirement.name in self.problem.direct
            ]
            wants = [
                Want(want.requirement._replace(specifier=""))
                if want.requirement.name in self.problem.overridden
                else want
                for want in wants
            ]
        for effect in () if extra else release.effects:
            wants += [Want(parse(text), effect.rule) for text in effect.add]
            wants += [Want(parse(text), effect.rule, True) for text in effect.cap]
        return [want for want in wants if want.requirement.name not in self.problem.without]
