"""Turns the names in a dependency file into the distributions that its author meant."""

from __future__ import annotations

import re
from dataclasses import replace

from envpin.distributions.lenient import parsed_requirement, with_marker
from envpin.knowledge import misnomers
from envpin.knowledge.backports import harmful_from
from envpin.knowledge.stdlib import STDLIB, in_stdlib
from envpin.model.names import name_of, normalise
from envpin.model.spec import Need
from envpin.sources.draft import Draft
from envpin.sources.lines import canonical, mended, quoted

_STDLIB_BY_NAME = {normalise(module): module for module in sorted(STDLIB)}
_SYSTEMS = {"win32": "Windows", "darwin": "macOS"}
# Anaconda's build date, and what Debian and Ubuntu append.
_REPACKAGED = re.compile(
    r"(?:===?)(\d[\d.]*?)(\.post20\d{6}|[+~.-]?(?:dfsg|ds\d*\b|ubuntu|deb\d|git20|nmu)[\w.+~-]*)"
)
_ACCELERATED = re.compile(r"==[\w.]+\+(cpu|cu\d+|rocm[\d.]+|cuda[\w.]+)")
_PYTORCH = "https://download.pytorch.org/whl"
_JAX = "https://storage.googleapis.com/jax-releases/jax_cuda_releases.html"


def add_requirement(draft: Draft, text: str, where: str, *, constraint: bool = False) -> None:
    """Add a requirement that is on an index. Raises InputError if it has no single reading."""
    requirement, repaired = mended(text, where)
    if repaired:
        message = f"{quoted(text)} is malformed, and was read as `{requirement}`"
        draft.tell("warning", "repaired", message, where, name_of(requirement))
    draft.add(Need(name_of(requirement), requirement, where), constraint=constraint)


def correct(draft: Draft) -> None:
    """Drop, rename and mark what the draft holds, with a finding for each change."""
    is_system = any(need.name in misnomers.UBUNTU for need in draft.requirements)
    corrected = (_corrected(draft, need, is_system) for need in draft.requirements)
    draft.requirements = [need for need in corrected if need]
    for need in draft.requirements:
        _find_accelerated_build(draft, need)


def _corrected(draft: Draft, need: Need, is_system: bool) -> Need | None:
    if need.origin:
        return need
    if need.name == "python":
        _take_python(draft, need)
        return None
    if reason := _reason_to_drop(need, is_system):
        draft.tell("note", "dropped", f"{need.name} was left out: {reason}", need.where, need.name)
        return None
    return _marked(draft, _with_public_version(draft, _renamed(draft, need)))


def _take_python(draft: Draft, need: Need) -> None:
    specifier = parsed_requirement(need.text).specifier
    exact = [clause.version for clause in specifier if clause.operator in ("==", "===")]
    if exact and re.match(r"\d\.\d", exact[0]):
        draft.name_python(exact[0], f"the line `{need.text}`", need.where)
    else:
        draft.limit_python(str(specifier), f"the line `{need.text}`")
    draft.tell("note", "python", f"`{need.text}` names the Python, not a package", need.where)


def _reason_to_drop(need: Need, is_system: bool) -> str:
    name = need.name
    if name == "pkg-resources":
        return "it is part of setuptools, and Debian's pip listed it by mistake"
    if name in misnomers.CONDA_OWN:
        return "it belongs to conda itself"
    if name in misnomers.UBUNTU or (is_system and name in misnomers.UBUNTU_IF_FREEZE):
        return "it belongs to Debian or Ubuntu itself"
    if name in ("cudatoolkit", "cudnn"):
        return "it is a conda package; --gpu supplies CUDA"
    module = _STDLIB_BY_NAME.get(name)
    if not module or harmful_from(name) or name in misnomers.NOT_STDLIB:
        return ""
    # A pinned name that only Python 2 had is more likely a real distribution.
    if "==" in need.text.partition(";")[0] and not in_stdlib(module, "3.8"):
        return ""
    return "it is part of Python's standard library"


def _renamed(draft: Draft, need: Need) -> Need:
    if need.name not in misnomers.RENAMED:
        return need
    parsed = parsed_requirement(need.text)
    name, same_versions = misnomers.RENAMED[need.name]
    if need.name == "msgpack-python" and re.search(r"(==|<=?)0\.[0-5]\b", need.text):
        return need  # its real name until 0.5
    if need.name == "sklearn":
        same_versions = not any(re.match(r"0\.0\b|0$", c.version) for c in parsed.specifier)
    text = name + (str(parsed.specifier) if same_versions else "")
    text = with_marker(text, str(parsed.marker or ""))
    message = f"`{need.text}` was read as `{text}`: that is the distribution's name"
    draft.tell("warning", "renamed", message, need.where, name)
    guessed = need.name == "sklearn" and same_versions and bool(parsed.specifier)
    return replace(need, name=name, text=text, optional=need.optional or guessed)


def _with_public_version(draft: Draft, need: Need) -> Need:
    match = _REPACKAGED.search(need.text.partition(";")[0])
    if not match:
        return need
    text = canonical(need.text.replace(match[0], f"=={match[1].rstrip('.')}"))
    message = f"`{need.text}` is a repackager's own build, so `{text}` is used"
    draft.tell("warning", "repaired", message, need.where, need.name)
    return replace(need, text=text)


def _marked(draft: Draft, need: Need) -> Need:
    if ";" in need.text:
        return need
    if system := misnomers.only_on(need.name):
        why = f"it is only for {_SYSTEMS[system]}"
        message = f"{need.name} is left out where it is not needed: {why}"
        draft.tell("note", "dropped", message, need.where, need.name)
        return replace(need, text=with_marker(need.text, f'sys_platform == "{system}"'))
    if until := harmful_from(need.name):
        draft.backports.append(need)
        return replace(need, text=with_marker(need.text, f'python_version < "{until}"'))
    return need


def _find_accelerated_build(draft: Draft, need: Need) -> None:
    """`torch==1.7.1+cu110` is on its maker's site only, which the file often fails to name."""
    match = _ACCELERATED.search(need.text)
    indexes = draft.spec.indexes
    if not match or need.origin or indexes.index_url or indexes.extra_urls:
        return
    if any(not link.startswith((_PYTORCH, _JAX)) for link in indexes.find_links):
        return
    if need.name == "jaxlib":
        link = _JAX
    elif need.name in ("torch", "torchvision", "torchaudio"):
        is_old = re.fullmatch(r"cu(\d\d|10\d|11[0-7])", match[1])
        link = f"{_PYTORCH}/torch_stable.html" if is_old else f"{_PYTORCH}/{match[1]}/{need.name}/"
    else:
        return
    if link not in indexes.find_links:
        links = tuple(sorted({*indexes.find_links, link}))
        draft.set(indexes=replace(indexes, find_links=links))
    public = need.text.partition("+")[0]
    message = f"`{need.text}` is a build from its maker's own site, so it is looked for at {link}"
    hint = f"for the ordinary build, add --with '{public}'"
    draft.tell("note", "local-version", message, need.where, need.name, hint=hint)
