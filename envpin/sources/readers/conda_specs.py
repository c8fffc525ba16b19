"""One conda package, from an environment file, `conda list` or an explicit list."""

import re
from collections.abc import Sequence

from envpin.distributions.lenient import mend_specifier, with_marker
from envpin.distributions.poetry import poetry_specifier
from envpin.knowledge import conda_names
from envpin.knowledge.import_map import is_well_known
from envpin.model.errors import InputError
from envpin.model.markers import holds
from envpin.model.names import VALID_NAME, normalise
from envpin.model.native import CHANNEL, CondaEntry, CondaFile
from envpin.model.platforms import PLATFORMS, Platform, platform_marker
from envpin.model.spec import Need
from envpin.model.target import Target
from envpin.sources.corrections import add_requirement
from envpin.sources.draft import Draft
from envpin.sources.lines import canonical, quoted

PACKAGE_FILE = re.compile(r".*/([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(#\S*)?")
# conda-forge has what Anaconda's own channels have, under the same names.
_OWN_CHANNEL = re.compile(rf"(^|/)({CHANNEL}|(no)?defaults|anaconda|pkgs/\w+)(/label/.*)?$|^main$")
_PLATFORMS = {each.conda_subdir: name for name, each in PLATFORMS.items()}


def read_platform(draft: Draft, text: str, where: str) -> None:
    match = re.search(r"^# platform: (\S+)", text, re.MULTILINE)
    if match and match[1] in _PLATFORMS:
        platform = _PLATFORMS[match[1]]
        draft.set(platforms=(platform,))
        hint = f"a folder is locked for this machine, unless you add --platform {platform}"
        draft.tell("note", "platform", f"the file was made for {platform}", where, hint=hint)


def _split(text: str) -> tuple[str, str, str]:
    """Return the name, the version with its operators, and the build string."""
    if file := PACKAGE_FILE.fullmatch(text):
        return file[1], f"=={file[2]}", file[3]
    from rattler import MatchSpec
    from rattler.exceptions import InvalidMatchSpecError

    # People separate bounds by spaces, and end a version with a dot.
    tidy = re.sub(r"(?<=[\d*])[ ,]+(?=[<>!])", ",", text).rstrip(".")
    try:
        spec = MatchSpec(tidy)
    except InvalidMatchSpecError:
        raise InputError(f"{quoted(text)} is not a conda package") from None
    return spec.name.normalized, spec.version or "", (spec.build or "").strip("=").partition(" ")[0]


def note_channel(draft: Draft, channel: str, where: str) -> bool:
    """Record a channel that the file names, and tell whether it is one that envpin does not use."""
    from rattler import Channel

    name = channel.strip().rstrip("/").removeprefix(Channel(CHANNEL).base_url[: -len(CHANNEL) - 1])
    if not name or _OWN_CHANNEL.search(name):
        return False
    file = draft.spec.conda or CondaFile()
    draft.set(conda=file._replace(channels={name: where, **file.channels}))
    return True


def _channel_of(text: str) -> str:
    if PACKAGE_FILE.fullmatch(text):
        return text.rsplit("/", 2)[0] if "://" in text else ""
    return re.sub(r"/(noarch|(linux|osx|win)-\w+)$", "", text.rpartition("::")[0])


def on_platforms(requirement: str, platforms: Sequence[str]) -> str:
    marker = " or ".join(f"({platform_marker(each)})" for each in platforms)
    return with_marker(requirement, marker)


def add_conda_spec(
    draft: Draft, text: str, where: str, platforms: tuple[str, ...] = (), is_library: bool = False
) -> None:
    """Add one conda package, for some platforms or else all. A library does not need Python."""
    written, version, build = _split(text)
    name = normalise(written)
    if build in ("pypi_0", "<pip>", "dev_0"):
        add_requirement(draft, f"{written}=={version.lstrip('=')}", where)
        return
    specifier = poetry_specifier(version) if "|" in version else mend_specifier(version)
    spec = f"{written} {version}".strip()
    distribution = conda_names.distribution_of(name)
    is_known = name in conda_names.RENAMED or is_well_known(distribution)
    # The index's package of that name may have nothing to do with another channel's.
    is_apart = note_channel(draft, _channel_of(text), where) or is_library
    if name == "python":
        _take_python(draft, specifier or "", where)
    elif conda_names.is_cuda(name):
        message = f"the project ran with {name}{specifier or ''}, which is no Python distribution"
        draft.tell("note", "cuda", message, where, hint="add --gpu for the CUDA libraries")
    elif conda_names.is_plumbing(name):
        draft.tell("note", "dropped", f"{written} was left out: it is conda's own plumbing", where)
    elif conda_names.is_native(name, build) or (is_apart and not is_known):
        _keep(draft, CondaEntry(spec, where, "", platforms))
    elif VALID_NAME.fullmatch(name):
        _add_distribution(draft, name, specifier, text, where, platforms)
        _keep(draft, CondaEntry(spec, where, distribution, platforms))
    else:
        raise InputError(f"{quoted(text)} is not a conda package")


def _keep(draft: Draft, entry: CondaEntry) -> None:
    file = draft.spec.conda or CondaFile()
    # A metapackage such as `typing-extensions` only brings the distribution that is spelt alike.
    spellings = tuple({entry.spec.replace(*pair).partition(" ")[0] for pair in ("-_", "_-")})
    alike = [e for e in file.entries if e.spec.startswith(spellings) and _name(e) == _name(entry)]
    if entry.distribution or not any(each.distribution for each in alike):
        gone = [each for each in alike if entry.distribution and not each.distribution]
        kept = (each for each in file.entries if each not in gone)
        draft.set(conda=file._replace(entries=(*kept, entry)))


def _name(entry: CondaEntry) -> str:
    return normalise(entry.spec.partition(" ")[0])


def selected(selector: str) -> tuple[str, ...]:
    """Return the platforms of a selector, such as `unix` or `linux and not aarch64`."""
    unknown = set(re.findall(r"\w+|[^\s()]", selector)) - {"and", "or", "not"}
    unknown -= {word for each in PLATFORMS.values() for word in _selector_words(each)}
    if unknown or re.search(r"not *\(", selector):
        hint = "use linux, osx, win, unix, x86_64, arm64 or aarch64, with and, or and not"
        raise InputError(f"{quoted(selector)} is not a selector that envpin reads", hint=hint)

    def on(platform: Platform) -> bool:
        words = _selector_words(platform)
        marker = re.sub(
            r"\b(not +)?(?!(?:and|or)\b)(\w+)",
            lambda m: 'os_name != ""' if (m[2] in words) != bool(m[1]) else 'os_name == ""',
            selector,
        )
        return holds(marker, Target("3.11"))

    return tuple(name for name, platform in PLATFORMS.items() if on(platform))


def _selector_words(platform: Platform) -> set[str]:
    system, _, processor = platform.conda_subdir.partition("-")
    words = {system, f"{system}64", "x86_64", "x86"} if processor == "64" else {system, processor}
    return words if system == "win" else words | {"unix"}


def _take_python(draft: Draft, specifier: str, where: str) -> None:
    if re.fullmatch(r"==\d\.\d[\w.*]*", specifier):
        draft.name_python(specifier[2:], "the conda file", where)
    else:
        draft.limit_python(specifier.replace("==3.*", ">=3"), "the conda file")


def _add_distribution(
    draft: Draft,
    conda_name: str,
    specifier: str | None,
    text: str,
    where: str,
    platforms: tuple[str, ...],
) -> None:
    name = conda_names.distribution_of(conda_name)
    if specifier is None:
        if not re.fullmatch(r"[\w:/.-]+\s*[=<> ]=?\s*\w[\w.*=]*", text):
            raise InputError(f"{quoted(text)} is not a conda package")
        message = f"the version in {quoted(text)} means nothing outside conda, and was ignored"
        draft.tell("warning", "repaired", message, where, name)
    elif name in conda_names.LOOSER_VERSIONS and re.fullmatch(r"==[\d.]+", specifier):
        specifier += ".*"
    if name != conda_name:
        draft.tell("note", "renamed", f"conda's {conda_name} was read as {name}", where, name)
    requirement = canonical(on_platforms(name + (specifier or ""), platforms))
    draft.add(Need(name, requirement, where, optional=True))
