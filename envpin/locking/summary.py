"""How a lock was shaped and what moved, in words."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from envpin.locking.remedies import summary_lines
from envpin.locking.report import Move
from envpin.model.finding import Finding
from envpin.model.lock import Lock, Options, Package
from envpin.model.names import name_of, normalise
from envpin.model.native import CHANNEL, Native
from envpin.model.target import Target
from envpin.model.words import counted

_FLAGS = {
    "add": "--with",
    "without": "--without",
    "requirement_files": "-r",
    "extras": "--extra",
    "groups": "--group",
    "rule_files": "--rule-file",
    "extra_index_urls": "--extra-index-url",
    "find_links": "--find-links",
    "gpu": "--gpu",
    "allow_build": "--allow-build",
    "merge_indexes": "--merge-indexes",
    "base_image": "--base-image",
    "dates_from": "--dates-from",
    "native": "--native",
    "conda": "--conda",
    "channels": "--channel",
    "overrides": "--override",
}


def summary(lock: Lock, typed: Options) -> list[str]:
    request = lock.request
    platforms = dict.fromkeys(each.target.platform_option for each in lock.resolutions)
    lines = [
        f"Python {', '.join(lock.pythons)}: {request.python_reason}"
        + _how_to(request.options.python, "python"),
        f"as of {request.as_of}: {request.as_of_reason}" + _how_to(request.options.as_of, "as-of"),
        f"for {', '.join(platforms)}",
    ]
    lines += _native(lock.resolution().native)
    if groups := Counter(name for each in lock.resolution().packages for name in each.groups):
        sizes = ", ".join(f"{name} ({groups[name]})" for name in sorted(groups))
        lines.append(
            f"with the packages of the groups {sizes}; --required-only installs without them"
        )
    if test := request.options.test:
        lines.append(f"its test, which `envpin verify` runs: {shlex.join(test.command)}")
    if flags := _flags(typed):
        lines.append(f"options, kept until --reset: {shlex.join(flags)}")
    return lines + summary_lines(request)


def _native(native: Native) -> list[str]:
    """Describe what the native layer holds, and who needs it."""
    versions = {normalise(package.name): package.version for package in native.packages}
    lines = []
    for kind, purpose in (("run", "to run"), ("build", "to build")):
        wanted: dict[str, list[str]] = {}
        for need in native.needs:
            name = name_of(need.spec)
            name = "gcc" if name.endswith("-compiler") and "gcc" in versions else name
            if need.kind == kind and need.spec not in native.unmet:
                wanted.setdefault(need.by, []).append(f"{name} {versions.get(name, '')}".strip())
        for by, names in wanted.items():
            lines.append(f"  {purpose}, for {by}: {', '.join(dict.fromkeys(names))}")
    if not native.packages:
        return ["the host must supply (--native changes it)", *lines] if lines else []
    count = counted(len(native.packages), "package")
    channels = " and ".join([CHANNEL, *native.other_channels])
    return [
        f"{count} from {channels}, with Python {versions['python']} (--native changes it)",
        *lines,
    ]


def _how_to(given: str | None, flag: str) -> str:
    return "" if given else f" (--{flag} changes it)"


def _flags(options: Options) -> list[str]:
    words = ["--no-rules"] if options.rules is False else []
    for key, flag in _FLAGS.items():
        value = getattr(options, key)
        if value is True:
            words.append(flag)
        elif value:
            words += [
                w for each in ([value] if isinstance(value, str) else value) for w in (flag, each)
            ]
    return words


def changes(old: Lock, new: Lock) -> list[Move]:
    targets: dict[Move, list[Target]] = {}
    for resolution in new.resolutions:
        target = resolution.target
        alike = old.for_python(target.python if target.python in old.pythons else None)
        was = alike.for_platform(target.platform) or alike.resolution()
        before = {package.name: _label(package) for package in was.packages}
        after = {package.name: _label(package) for package in resolution.packages}
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                change = Move(name, before.get(name), after.get(name))
                targets.setdefault(change, []).append(target)
    return [
        change._replace(platforms=_places(where, new))
        for change, where in sorted(targets.items(), key=lambda item: item[0].name)
    ]


def _places(targets: Sequence[Target], lock: Lock) -> tuple[str, ...]:
    """Name some of a lock's targets, or none if they are all of them."""
    if len(targets) == len(lock.resolutions):
        return ()
    pythons = dict.fromkeys(target.python for target in targets)
    platforms = dict.fromkeys(target.platform for target in targets)
    if len(targets) == len(platforms) * len(lock.pythons):
        return tuple(platforms)
    if len(targets) == len(pythons) * len(lock.platforms):
        return tuple(f"Python {python}" for python in pythons)
    return tuple(f"Python {target.python} on {target.platform}" for target in targets)


def _label(package: Package) -> str:
    commit = package.origin.commit[:10] if package.origin else ""
    return f"{package.version} ({commit})" if commit else package.version


def rehashed(old: Lock, new: Lock) -> Iterator[Finding]:
    """Warn of each file whose hash has changed, as a published file never should."""
    before = {f.name: f.sha256 for r in old.resolutions for p in r.packages for f in p.files}
    for package in (p for r in new.resolutions for p in r.packages if not p.origin):
        for file in package.files:
            if before.get(file.name, file.sha256) != file.sha256:
                message = f"{file.name} has another hash than the previous lock recorded"
                hint = "find out why the file changed before you install it"
                yield Finding("hash-changed", "warning", message, (package.name,), hint)


def unmoved(upgrades: frozenset[str], before: Lock, after: Lock) -> list[Finding]:
    moved = {change.name for change in changes(before, after)}
    return [
        Finding(
            "not-upgraded",
            "note",
            f"{name} stays at {package.version}: {package.why}",
            (name,),
            f"to move it regardless, use --with '{name}>{package.version.partition('+')[0]}'",
        )
        for name in sorted(upgrades - moved)
        if (package := after.resolution().package(name))
    ]
