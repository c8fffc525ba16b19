"""What a resolution needs that wheels do not bring, and who needs it. No channel is asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from envpin.knowledge.conda_names import TYPELIB_PACKAGE, TYPELIBS
from envpin.knowledge.native import COMPILER
from envpin.model.lock import Options, Resolution
from envpin.model.names import name_of
from envpin.model.native import CondaFile, NativeNeed
from envpin.model.spec import Spec

FROM_FILE = "the conda file"


def needs_of(
    resolution: Resolution, spec: Spec, options: Options, guessed: Sequence[NativeNeed]
) -> list[NativeNeed]:
    """The user's come first, then the rules', since an earlier one wins a conflict."""
    is_linux = resolution.target.os == "linux"
    own = [NativeNeed(text, "--conda") for text in options.conda or ()]
    for remedy in options.remedies or ():
        if remedy.kind == "native":
            own.append(NativeNeed(remedy.requirement, remedy.package or "`envpin revive`"))
        elif remedy.kind == "native-build":
            own.append(NativeNeed(remedy.requirement, remedy.package, "build"))
    found = [
        # Conda specs that stand in for Debian packages are for Linux.
        *(spec.system.needs_of("the profile") if is_linux or not spec.system.apt else ()),
        *_compilers(resolution, options.native == "always"),
        *resolution.system.needs,
        *(
            NativeNeed(entry.spec, FROM_FILE)
            for entry in (spec.conda or CondaFile()).entries
            if not entry.distribution
            and resolution.target.platform in (entry.platforms or [resolution.target.platform])
        ),
        *guessed,
        *_typelibs(resolution, spec),
    ]
    overruled = {*(options.without or ()), *(name_of(need.spec) for need in own)}
    needs = [*own, *(need for need in found if name_of(need.spec) not in overruled)]
    return list(dict.fromkeys(need for need in needs if is_linux or need.kind != "apt"))


def _compilers(resolution: Resolution, for_every_sdist: bool) -> Iterator[NativeNeed]:
    # Static reading can miss an extension, but a rule that names build tools implies one.
    with_tools = {need.by for need in resolution.system.needs if need.kind == "build"}
    for package in resolution.packages:
        compiles = any(each.compiles for each in (package, *package.build))
        if package.from_source and (compiles or for_every_sdist or package.name in with_tools):
            yield NativeNeed(COMPILER, package.name, "build")


def _typelibs(resolution: Resolution, spec: Spec) -> Iterator[NativeNeed]:
    distribution, prefix = TYPELIB_PACKAGE
    for use in spec.usage.uses if spec.usage and distribution in resolution.versions else ():
        if conda := TYPELIBS.get(use.name.removeprefix(prefix)):
            yield NativeNeed(conda, distribution)
