"""One conda package, from an environment file, `conda list` or an explicit list."""

from __future__ import annotations

import re

from envpin.inputs.content import add_requirement
from envpin.inputs.draft import Draft
from envpin.inputs.lines import canonical, quoted
from envpin.inputs.readers import conda_names
from envpin.metadata.lenient import mend_specifier
from envpin.metadata.poetry import poetry_specifier
from envpin.model.errors import InputError
from envpin.model.names import VALID_NAME, normalise
from envpin.model.spec import Need

_SPEC = re.compile(r"(?:\S+::)?(\w[\w.+-]*)\s*(.*)", re.ASCII)
_PACKAGE_FILE = re.compile(r".*/([^/]+)-([^-/]+)-([^-/]+)\.(?:conda|tar\.bz2)(#\S*)?")
_PLATFORMS = {
    "linux-64": "linux-x86_64",
    "linux-aarch64": "linux-aarch64",
    "osx-64": "macos-x86_64",
    "osx-arm64": "macos-arm64",
    "win-64": "windows-x86_64",
}


def read_platform(draft: Draft, text: str, where: str) -> None:
    match = re.search(r"^# platform: (\S+)", text, re.MULTILINE)
    if match and match[1] in _PLATFORMS:
        platform = _PLATFORMS[match[1]]
        draft.set(platforms=(platform,))
        hint = "choose others with --platform"
        draft.tell("note", "platform", f"the file was made for {platform}", where, hint=hint)


def _split(text: str) -> tuple[str, str, str]:
    """The name, the version with its operators, and the build string."""
    if file := _PACKAGE_FILE.fullmatch(text):
        return file[1], f"=={file[2]}", file[3]
    match = _SPEC.fullmatch(text) if len(text) < 1000 else None
    if not match:
        raise InputError(f"{quoted(text)} is not a conda package")
    rest = match[2]
    if rest.startswith("["):
        keys = dict(re.findall(r"""(\w+)\s*=\s*['"]?([^'"\]]*)""", rest))
        return match[1], keys.get("version", ""), keys.get("build", "")
    rest = re.sub(r"(?<=[<>=!~,|])\s+|\s+(?=[,|])", "", rest)
    rest = re.sub(r"\s+(?=[<>!])", ",", rest)
    version, build, *_ = [*re.split(r"\s+|(?<=[\w.*])==?", rest), ""]
    return match[1], version, build


def _specifier(version: str, exact: bool) -> str | None:
    """`=1.2` is any 1.2.x, unless a build string follows; `==1.2` and `1.2` are exact."""
    if version.startswith("=") and not version.startswith("=="):
        version = version[1:]
        if not exact and re.fullmatch(r"[\d.]+", version):
            version = version.rstrip(".") + ".*"
    return poetry_specifier(version) if "|" in version else mend_specifier(version)


def add_conda_spec(draft: Draft, text: str, where: str) -> None:
    written, version, build = _split(text)
    name = normalise(written)
    if build in ("pypi_0", "<pip>", "dev_0"):
        add_requirement(draft, f"{written}=={version.lstrip('=')}", where)
        return
    specifier = _specifier(version, exact=bool(build) and "*" not in build)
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
