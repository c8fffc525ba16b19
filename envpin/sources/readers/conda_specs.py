"""One conda package, from an environment file, `conda list` or an explicit list."""

import re

from envpin.distributions.lenient import mend_specifier, with_marker
from envpin.distributions.poetry import poetry_specifier
from envpin.knowledge import conda_names
from envpin.model.errors import InputError
from envpin.model.markers import holds
from envpin.model.names import VALID_NAME, normalise
from envpin.model.native import CondaEntry, CondaFile
from envpin.model.platforms import PLATFORMS, Platform, platform_marker
from envpin.model.spec import Need
from envpin.model.target import Target
from envpin.sources.corrections import add_requirement
from envpin.sources.draft import Draft
from envpin.sources.lines import canonical, quoted

_PACKAGE_FILE = re.compile(r".*/([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(#\S*)?")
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
    if file := _PACKAGE_FILE.fullmatch(text):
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


def add_conda_spec(draft: Draft, text: str, where: str, selector: str = "") -> None:
    """Add one conda package. `selector` limits it to some platforms, as `win` does."""
    written, version, build = _split(text)
    name, platforms = normalise(written), _selected(selector) if selector else ()
    if selector and not platforms:
        return
    if build in ("pypi_0", "<pip>", "dev_0"):
        add_requirement(draft, f"{written}=={version.lstrip('=')}", where)
        return
    specifier = poetry_specifier(version) if "|" in version else mend_specifier(version)
    spec = f"{written} {version}".strip()
    if name == "python":
        _take_python(draft, specifier or "", where)
    elif conda_names.is_cuda(name):
        message = f"the project ran with {name}{specifier or ''}, which is no Python distribution"
        draft.tell("note", "cuda", message, where, hint="add --gpu for the CUDA libraries")
    elif conda_names.is_plumbing(name):
        draft.tell("note", "dropped", f"{written} was left out: it is conda's own plumbing", where)
    elif conda_names.is_native(name, build):
        _keep(draft, CondaEntry(spec, where, "", platforms))
    elif VALID_NAME.fullmatch(name):
        _add_distribution(draft, name, specifier, text, where, platforms)
        _keep(draft, CondaEntry(spec, where, conda_names.distribution_of(name), platforms))
    else:
        raise InputError(f"{quoted(text)} is not a conda package")


def _keep(draft: Draft, entry: CondaEntry) -> None:
    file = draft.spec.conda or CondaFile()
    draft.set(conda=file._replace(entries=(*file.entries, entry)))


def _selected(selector: str) -> tuple[str, ...]:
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
    marker = " or ".join(f"({platform_marker(each)})" for each in platforms)
    requirement = canonical(with_marker(name + (specifier or ""), marker))
    draft.add(Need(name, requirement, where, optional=True))
