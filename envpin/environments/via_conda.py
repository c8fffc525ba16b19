"""Builds a lock's environment.yml with micromamba, mamba or conda."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from envpin.base.pip_config import default_index_url, pip_setting
from envpin.base.secrets import filled
from envpin.conda.channel import channel_site
from envpin.environments.host import InstallChoice, host_resolution, project_folder
from envpin.environments.process import call, isolated_variables
from envpin.environments.project_sources import ProjectSources
from envpin.environments.sandbox import Sandbox, failure, local_runner, rendered_file
from envpin.environments.venv import Venv
from envpin.model.errors import SurroundingsError
from envpin.model.lock import StoredLock
from envpin.model.settings import Settings
from envpin.net.client import Http
from envpin.net.credentials import with_login
from envpin.net.programs import authorities_file, proxy_variables
from envpin.net.tls import pip_path
from envpin.outputs.conda import environment_names
from envpin.outputs.plan import plan
from envpin.outputs.requirements import project_commands

_SHOW_VARIABLES = "import json, os; print(json.dumps(dict(os.environ)))"


@contextmanager
def conda_sandbox(
    stored: StoredLock, choice: InstallChoice, scratch: Path, settings: Settings
) -> Iterator[Sandbox]:
    resolution = host_resolution(stored.lock, choice)
    names = environment_names(stored.lock)
    name = next(name for name, group in names.items() if resolution in group)
    file = rendered_file(stored, name, settings)
    tool = _tool()
    variables = isolated_variables() | {
        "PIP_INDEX_URL": _index_for_pip(settings),
        "PWD": file.parent.as_uri().removeprefix("file://"),  # of a local git repository's URL
        "CONDA_ALWAYS_YES": "true",
        "CONDA_REGISTER_ENVS": "false",
        "MAMBA_REGISTER_ENVS": "false",
    }
    variables |= proxy_variables(channel_site())
    if bundle := authorities_file(scratch):
        variables = {"CONDA_SSL_VERIFY": bundle, "MAMBA_SSL_VERIFY": bundle} | variables
    for option in ("cert", "client-cert", "proxy", "no-proxy-env", "trusted-host", "timeout"):
        if value := (pip_path if option.endswith("cert") else pip_setting)(option):
            variables[f"PIP_{option.upper().replace('-', '_')}"] = value
    if any(member.departures for member in names[name]):
        variables["PIP_NO_DEPS"] = "1"
    prefix = scratch / "env"
    is_conda = Path(tool).stem == "conda"
    settings.progress.step(f"Creating {name} with {Path(tool).stem}")
    command: list[str | Path] = [tool, "env", "create", "-p", prefix, "-f", file]
    command += [] if is_conda else ["--yes"]
    outcome = call(command, settings.progress, variables=variables, cwd=file.parent)
    if outcome.status:
        raise failure(f"creating {name}", outcome)

    # The tool only activates the environment: conda itself runs on a Python of the host.
    shown = call([tool, "run", "-p", prefix, "python", "-c", _SHOW_VARIABLES], settings.progress)
    if not (found := re.search(r"(?m)^\{.*\}$", shown.log)):
        raise failure(f"activating {name}", shown)
    activated = {k: v for k, v in json.loads(found[0]).items() if k != "PWD"}
    venv = Venv(prefix, resolution.target.minor)
    commands = _project_commands(stored, scratch)
    for words in commands:
        pip = [str(venv.python), "-m", "pip", "install", *words]
        outcome = call(pip, settings.progress, variables=variables | activated, cwd=file.parent)
        if outcome.status:
            raise failure("installing the project", outcome)
    run = local_runner(venv, activated, scratch, settings)
    yield Sandbox(resolution, run, has_project=bool(commands), venv=venv, variables=activated)


def _project_commands(stored: StoredLock, scratch: Path) -> list[list[str]]:
    """Return the commands in the file's header, for a copy, since they build in place."""
    lock, folder = stored.lock, project_folder(stored)
    steps = plan(lock.resolutions)
    is_rendered = all(step.path in lock.rendered for step in steps.project_tools)
    if not (lock.project and folder and steps.project_tools and is_rendered):
        return []
    if not folder.is_relative_to(scratch):
        sources = ProjectSources(folder)
        sources.copy_to(scratch / "project")
        folder = scratch / "project" / sources.folder.relative_to(sources.top)
    return project_commands(replace(lock, project=replace(lock.project, path=str(folder))), steps)


def _index_for_pip(settings: Settings) -> str:
    """Return the user's index, with keyring's login if it needs that: this pip has no keyring."""
    index, http = default_index_url(settings), Http(settings)
    url = f"{http.admit(index).rstrip('/')}/pip/"
    if url.startswith("http") and not settings.offline:
        given = http.credentials.login_for(url)
        http.get(url, lambda response: None)
        if (login := http.credentials.login_for(url)) and login is not given:
            return with_login(filled(index).reveal(), login).reveal()
    return filled(index).reveal()


def _tool() -> str:
    # An activated shell has these tools as functions, and their paths only in variables.
    names = ("micromamba", os.environ.get("MAMBA_EXE"), "mamba", "conda", os.getenv("CONDA_EXE"))
    for name in filter(None, names):
        if found := shutil.which(name):
            return found
    raise SurroundingsError(
        "--via conda needs micromamba, mamba or conda, and none is on PATH",
        hint="install one, or use --via venv",
    )
