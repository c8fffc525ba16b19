"""Turns the names in a dependency file into the distributions that its author meant."""

import re
from dataclasses import replace

from envpin.distributions.lenient import parsed_requirement, with_marker
from envpin.knowledge import misnomers
from envpin.knowledge.backports import harmful_from
from envpin.knowledge.pytorch_index import MAKERS_SITES, page_of_builds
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
    if reason := misnomers.NOT_FOR_PIP.get(name):
        return reason
    if is_system and name in misnomers.UBUNTU_IF_FREEZE:
        return misnomers.OF_UBUNTU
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
    if (early := misnomers.REAL_NAME_IN.get(need.name)) and re.search(early, need.text):
        return need
    if dummy := misnomers.PLACEHOLDER_VERSIONS.get(need.name):
        same_versions = not any(re.match(dummy, clause.version) for clause in parsed.specifier)
    text = name + (str(parsed.specifier) if same_versions else "")
    text = with_marker(text, str(parsed.marker or ""))
    message = f"`{need.text}` was read as `{text}`: that is the distribution's name"
    draft.tell("warning", "renamed", message, need.where, name)
    guessed = bool(dummy and same_versions and parsed.specifier)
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
    """Add the maker's page for a build such as `torch==1.7.1+cu110`, if no index is named."""
    match = _ACCELERATED.search(need.text)
    indexes = draft.spec.indexes
    if not match or need.origin or indexes.index_url or indexes.extra_urls:
        return
    link = page_of_builds(need.name, match[1])
    if not link or any(not each.startswith(MAKERS_SITES) for each in indexes.find_links):
        return
    if link not in indexes.find_links:
        links = tuple(sorted({*indexes.find_links, link}))
        draft.set(indexes=replace(indexes, find_links=links))
    public = need.text.partition("+")[0]
    message = f"`{need.text}` is a build from its maker's own site, so it is looked for at {link}"
    hint = f"for the ordinary build, add --with '{public}'"
    draft.tell("note", "local-version", message, need.where, need.name, hint=hint)
