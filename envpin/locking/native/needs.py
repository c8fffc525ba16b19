"""What a resolution needs that wheels do not bring. Only such a need reaches the channel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envpin.base.text import decode
from envpin.knowledge.conda_names import TYPELIB_PACKAGE, TYPELIBS
from envpin.knowledge.native import COMPILER
from envpin.locking.context import Context
from envpin.locking.plan import Plan
from envpin.model.errors import NoSolution
from envpin.model.finding import Finding
from envpin.model.lock import Options, Resolution
from envpin.model.names import name_of
from envpin.model.native import CHANNEL, CondaFile, Native, NativeNeed
from envpin.model.spec import Spec

FROM_FILE = "the conda file"


def with_native_layer(
    resolution: Resolution, plan: Plan, context: Context
) -> tuple[Resolution, list[Finding]]:
    """Return the resolution with its needs, and with the conda packages that meet them."""
    spec, options = context.spec, context.options
    supplied = [NativeNeed(claim.allows, claim.reason) for claim in plan.from_conda.values()]
    guessed = list(_named_by_builds(resolution, plan, context))
    guessed += context.own.native_needs() if context.own else ()
    needs = (*supplied, *_needs_of(resolution, spec, options, guessed))
    variables = {**resolution.system.env, **(spec.conda or CondaFile()).variables}
    system = replace(resolution.system, needs=(), env=variables)
    resolution = replace(resolution, system=system, native=Native(needs))
    is_wanted = options.native == "always" or any(need.kind != "apt" for need in needs)
    if options.native == "never" or not is_wanted:
        return resolution, []
    from envpin.locking.native.layering import with_conda_packages

    return with_conda_packages(resolution, plan, context)


def check_asked(resolutions: Sequence[Resolution], options: Options) -> None:
    """Raise if no platform has got what `--conda` or `--native always` asks for."""
    if options.native == "never" or not (options.conda or options.native):
        return
    from envpin.conda.channel import is_match, spec_name

    packages = [package for each in resolutions for package in each.native.packages]
    python = resolutions[0].target.python
    if not packages:
        message = f"{CHANNEL} has no Python {python} for {resolutions[0].target.platform}"
        raise NoSolution(message, hint="give another --python, or --native never")
    for spec in options.conda or ():
        name = spec_name(spec)
        others = [each for each in packages if each.name == name]
        if not any(is_match(spec, each) for each in others):
            hint = f"--without {name} leaves it to the host"
            hint = f"--conda {name}={others[0].version} fits" if others else hint
            message = f"{CHANNEL} has no {spec} that fits Python {python} and the other packages"
            raise NoSolution(message, where="--conda", hint=hint)


def _named_by_builds(resolution: Resolution, plan: Plan, context: Context) -> Iterator[NativeNeed]:
    """Yield what the setup.py of each compiled sdist names, unless a rule knows that package."""
    known = {need.by for need in resolution.system.needs}
    for name in (p.name for p in resolution.packages if p.compiles and p.name not in known):
        for file in plan.solution.offer(name).files:
            from envpin.knowledge.build_clues import needs_named_in

            yield from needs_named_in(decode(context.index.member(file, "setup.py") or b""), name)


def _needs_of(
    resolution: Resolution, spec: Spec, options: Options, guessed: Sequence[NativeNeed]
) -> list[NativeNeed]:
    """Return the needs, the user's before the rules', since an earlier one wins a conflict."""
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
