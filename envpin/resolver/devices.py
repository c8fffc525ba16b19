"""Chooses among the builds of one release, such as `+cpu`, `+cu92` and `+cu110`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from envpin.knowledge.cuda import cuda_of, device_label, numbers, other_maker, unlabelled_cuda
from envpin.knowledge.pytorch_index import is_pytorch_package
from envpin.model.requirement import Requirement
from envpin.resolver.catalogue import Catalogue


def families(catalogue: Catalogue, pins: Mapping[str, int]) -> list[dict[str, str]]:
    """Return the label of each pin whose release has several builds, grouped by framework."""
    found: dict[str, dict[str, str]] = {}
    for name, position in sorted(pins.items()):
        versions = catalogue.project(name).versions
        # Local versions follow their public one.
        here, *later = versions[position : position + 2]
        if device_label(here) or any(v.startswith(f"{here}+") and device_label(v) for v in later):
            is_torch = is_pytorch_package(name) or name.startswith(("torch-", "pyg-"))
            found.setdefault("torch" if is_torch else name, {})[name] = device_label(here)
    return list(found.values())


def better_builds(
    catalogue: Catalogue, pins: Mapping[str, int], family: Mapping[str, str]
) -> Iterator[list[Requirement]]:
    """Yield pins that give a family's releases one label, best first, down to those it has."""
    builds = {name: _builds(catalogue, name, pins[name]) for name in family}
    leader, target = min(family), catalogue.problem.target
    public = catalogue.project(leader).versions[pins[leader]].partition("+")[0]
    kept = {label for name, label in family.items() if catalogue.kept(name) == pins[name]}

    def merit(label: str) -> tuple[object, ...]:
        cuda = cuda_of(label)
        if target.gpu and not label:
            cuda = unlabelled_cuda(leader, public, target.platform)
        suits = not target.gpu or label != "cpu"
        maker = numbers(label) if other_maker(label) else ()
        # Otherwise a local build wins, as under pip.
        return suits, label in kept, bool(other_maker(label)), maker, cuda, label

    for label in sorted(set.intersection(*map(set, builds.values())), key=merit, reverse=True):
        chosen = {name: builds[name][label] for name in family}
        if all(chosen[name] == pins[name] for name in family):
            return
        versions = {name: catalogue.project(name).versions[at] for name, at in chosen.items()}
        yield [Requirement(n, (), f"=={v}" if label else f"==={v}") for n, v in versions.items()]


def _builds(catalogue: Catalogue, name: str, position: int) -> dict[str, int]:
    """Return the position of each usable build of a release, by its label."""
    project = catalogue.project(name)
    same = project.matching(f"=={project.versions[position].partition('+')[0]}")
    usable = project.usable(same & catalogue.user_mask(name))
    # Of `+cpu` and `+cpu.cxx11.abi`, the plain one comes last.
    found = {device_label(project.versions[at]): at for at in usable}
    is_kept = catalogue.kept(name) == position
    return found | ({device_label(project.versions[position]): position} if is_kept else {})
