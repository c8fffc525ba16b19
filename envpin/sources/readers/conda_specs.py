"""One conda package, from an environment file, `conda list` or an explicit list."""

from __future__ import annotations

import re

from envpin.distributions.lenient import mend_specifier
from envpin.distributions.poetry import poetry_specifier
from envpin.knowledge import conda_names
from envpin.model.errors import InputError
from envpin.model.names import VALID_NAME, normalise
from envpin.model.platforms import PLATFORMS
from envpin.model.spec import Need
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
    """The name, the version with its operators, and the build string."""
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


def add_conda_spec(draft: Draft, text: str, where: str) -> None:
    written, version, build = _split(text)
    name = normalise(written)
    if build in ("pypi_0", "<pip>", "dev_0"):
        add_requirement(draft, f"{written}=={version.lstrip('=')}", where)
        return
    specifier = poetry_specifier(version) if "|" in version else mend_specifier(version)
    if name == "python":
        _take_python(draft, specifier or "", where)
    elif name in ("cudatoolkit", "cudnn", "pytorch-cuda"):
        message = f"the project ran with {name}{specifier or ''}, which is no Python distribution"
        draft.tell("note", "cuda", message, where, hint="add --gpu for the CUDA libraries")
    elif name in conda_names.IMPLIED or conda_names.is_native(name, build):
        message = f"{written} was left out: it is not needed outside conda"
        draft.tell("note", "dropped", message, where)
    elif VALID_NAME.fullmatch(name):
        _add_distribution(draft, name, specifier, text, where)
    else:
        raise InputError(f"{quoted(text)} is not a conda package")


def _take_python(draft: Draft, specifier: str, where: str) -> None:
    if re.fullmatch(r"==\d\.\d[\w.*]*", specifier):
        draft.name_python(specifier[2:], "the conda file", where)
    else:
        draft.limit_python(specifier.replace("==3.*", ">=3"), "the conda file")


def _add_distribution(
    draft: Draft, conda_name: str, specifier: str | None, text: str, where: str
) -> None:
    name = conda_names.RENAMED.get(conda_name, conda_name)
    if specifier is None:
        if not re.fullmatch(r"[\w:/.-]+\s*[=<> ]=?\s*\w[\w.*=]*", text):
            raise InputError(f"{quoted(text)} is not a conda package")
        message = f"the version in {quoted(text)} means nothing outside conda, and was ignored"
        draft.tell("warning", "repaired", message, where, name)
    elif name in conda_names.LOOSER_VERSIONS and re.fullmatch(r"==[\d.]+", specifier):
        specifier += ".*"
    if name != conda_name:
        draft.tell("note", "renamed", f"conda's {conda_name} was read as {name}", where, name)
    draft.add(Need(name, canonical(name + (specifier or "")), where, optional=True))
