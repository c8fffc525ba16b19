"""A Dockerfile: its base image's Python, and what its commands install."""

from __future__ import annotations

import os
import posixpath
import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from envpin.base.paths import shown
from envpin.base.trust import is_within, repository_of
from envpin.knowledge.native import conda_package_for_debian
from envpin.model.errors import InputError
from envpin.sources.draft import Draft
from envpin.sources.lines import plain, quoted
from envpin.sources.readers.docker_syntax import Instruction, instructions, substituted
from envpin.sources.readers.installing import InstallLog
from envpin.sources.readers.options import words
from envpin.sources.readers.shell import Install, commands, installs

_PYTHON_IMAGE = re.compile(r"(?:\S*/)?python:(?:\d-)?([23]\.\d+)|\S*?[:-]py(?:thon)?-?([23]\.\d+)")
_FRAMEWORK_IMAGE = re.compile(r"(?:\S*/)?(tensorflow|pytorch)/\1:(\d+(?:\.\d+)+)")
# Each system's `python3`.
_SYSTEM_PYTHONS = {
    r"ubuntu[:-]?(14\.04|trusty)": "3.4",
    r"ubuntu[:-]?(16\.04|xenial)|debian:(9|stretch)": "3.5",
    r"ubuntu[:-]?(18\.04|bionic)": "3.6",
    r"debian:(10|buster)": "3.7",
    r"ubuntu[:-]?(20\.04|focal)": "3.8",
    r"debian:(11|bullseye)": "3.9",
    r"ubuntu[:-]?(22\.04|jammy)": "3.10",
    r"debian:(12|bookworm)": "3.11",
    r"ubuntu[:-]?(24\.04|noble)": "3.12",
    r"debian:(13|trixie)": "3.13",
}
_BARE_IMAGE = re.compile(
    r"(\S*/)?(python|ubuntu|debian|alpine|centos|scratch|cuda(gl)?|\w*conda\d?)\b"
)
_APT_INSTALL = re.compile(r"\bapt(?:-get)? (?:\S+ +){0,6}?install +(.*)")


@dataclass
class _Stage:
    """What a stage has done so far, with what it inherits."""

    base: Instruction  # the FROM that names an image
    variables: dict[str, str] = field(default_factory=dict)
    folder: str = "/"
    copies: tuple[tuple[str, str], ...] = ()  # each place in the image, and its source
    steps: tuple[_Step, ...] = ()


@dataclass(frozen=True)
class _Step:
    """One command of a RUN."""

    command: str
    where: str
    folder: str
    copies: tuple[tuple[str, str], ...]


def read(draft: Draft, path: Path) -> None:
    stage = _last_stage(plain(draft.read(path)), path)
    installer, debian = InstallLog(draft, path, "the Dockerfile"), []
    if image := _FRAMEWORK_IMAGE.match(stage.base.text):
        name, series = image[1].removeprefix("py"), ".*" * (image[2].count(".") == 1)
        installer.replay(Install("pip", f"{name}=={image[2]}{series}", ""), stage.base.where)
    elif not _BARE_IMAGE.match(stage.base.text):
        message = f"what the image {quoted(stage.base.text)} holds is not known, and is not locked"
        draft.tell("warning", "not-locked", message, stage.base.where, hint="add it with --with")
    for step in stage.steps:
        if apt := _APT_INSTALL.search(step.command):
            debian += [word for word in words(apt[1]) if re.fullmatch(r"[a-z0-9][\w.+=-]+", word)]
        for install in installs(step.command):
            installer.replay(install, step.where, partial(_source, step, path))
    installer.finish()
    _take_python(draft, stage, debian)
    _report_debian(draft, debian, shown(path))
    draft.set(exhaustive=False)


def _last_stage(text: str, path: Path) -> _Stage:
    """Follow the instructions. A stage has the commands of those that it starts or copies from."""
    stages: dict[str, _Stage] = {}
    arguments: dict[str, str] = {}  # those before the first FROM
    stage = None
    for written in instructions(text, path):
        variables = stage.variables if stage and written.keyword != "FROM" else arguments
        each = written._replace(text=substituted(written.text, variables))
        if each.keyword == "FROM":
            image, *rest = each.text.lower().split() or [""]
            parent = stages.get(image) or _Stage(each._replace(text=image))
            stage = replace(parent, variables=dict(parent.variables))
            stages |= dict.fromkeys([str(len({*map(id, stages.values())})), *rest[1:]], stage)
        elif each.keyword in ("ARG", "ENV"):
            variables |= _assigned(each, arguments)
        elif stage:
            _follow(stage, each, stages)
    if not stage:
        raise InputError("a Dockerfile needs a FROM instruction", where=shown(path))
    return stage


def _assigned(instruction: Instruction, arguments: dict[str, str]) -> dict[str, str]:
    names = words(instruction.text)
    if instruction.keyword == "ENV" and names and "=" not in names[0]:
        return {names[0]: " ".join(names[1:])}
    pairs = (word.partition("=") for word in names)
    return {n: v if sign else arguments[n] for n, sign, v in pairs if sign or n in arguments}


def _follow(stage: _Stage, instruction: Instruction, stages: dict[str, _Stage]) -> None:
    keyword, flags, text, where = instruction
    others = [stages[n] for n in re.findall(r"from=([\w.-]+)", flags.lower()) if n in stages]
    for other in others:
        stage.steps = tuple(dict.fromkeys((*stage.steps, *other.steps)))
    if keyword == "WORKDIR":
        stage.folder = _joined(stage.folder, "".join(words(text)[:1]))
    elif keyword in ("COPY", "ADD") and not others and len(names := words(text)) > 1:
        *sources, target = names
        for source in sources:
            place = _joined(stage.folder, target)
            inside = posixpath.join(place, posixpath.basename(source))
            stage.copies += ((place, source), (inside, source))
    elif keyword == "RUN":
        folder = stage.folder
        for command in (each for line in text.split("\n") for each in commands(line)):
            if command.startswith("cd "):
                folder = _joined(folder, "".join(words(command)[1:2]))
            elif re.search("install|conda|mamba|pixi|sync", command):
                stage.steps += (_Step(command, where, folder, stage.copies),)


def _joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def _source(step: _Step, path: Path, name: str) -> str | None:
    """Return where a file or folder of the image lies, relative to the Dockerfile.

    The build's context is taken to be the Dockerfile's folder, or one above it in its repository.
    """
    wanted, home = _joined(step.folder, name), Path(os.path.abspath(path.parent))
    sources = [
        _joined(source.lstrip("/"), posixpath.relpath(wanted, place))
        for place, source in reversed(step.copies)
        if f"{wanted}/".startswith(place.rstrip("/") + "/")
    ]
    if posixpath.splitext(wanted)[1]:  # it may have come by a pattern, a mount or a clone
        sources.append(posixpath.basename(wanted))
    top = repository_of(home) or home
    contexts = [folder for folder in (home, *home.parents[:3]) if folder.is_relative_to(top)]
    for file in (context / source for source in sources for context in contexts):
        is_package = any(os.path.isfile(file / each) for each in ("setup.py", "pyproject.toml"))
        if (is_package or os.path.isfile(file)) and is_within(file, top):
            return "./" + Path(os.path.relpath(file, home)).as_posix()
    return None


def _take_python(draft: Draft, stage: _Stage, debian: list[str]) -> None:
    """Name the Python, unless conda has: the image's, apt's, or else the system's own."""
    image, where = stage.base.text, stage.base.where
    if draft.spec.python:
        return
    if found := _PYTHON_IMAGE.match(image):
        draft.name_python(found[1] or found[2], "the Dockerfile", where)
        return
    named = [name[6:] for name in debian if re.fullmatch(r"python[23]\.\d+(-dev)?", name)]
    if "python3-pip" in debian or "python3" in debian:
        named += [python for sign, python in _SYSTEM_PYTHONS.items() if re.search(sign, image)]
    elif "python-pip" in debian or re.match(r"(\S*/)?python:2\b", image):
        named.append("2.7")
    draft.name_python(next(iter(named), ""), "the Dockerfile", where, "prose")


def _report_debian(draft: Draft, debian: list[str], where: str) -> None:
    """Report apt's packages. Most serve the image's builds, whose needs envpin finds by itself."""
    if names := list(dict.fromkeys(name.partition("=")[0] for name in debian)):
        message = f"the system packages are not locked: {quoted(' '.join(names))}"
        specs = (conda_package_for_debian(name) for name in names if not name.endswith("-dev"))
        known = ", ".join(dict.fromkeys(filter(None, specs)))
        hint = "add any that the code runs with --conda" + (f"; it takes {known}" if known else "")
        draft.tell("note", "not-locked", message, where, hint=hint)
