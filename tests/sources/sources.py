"""Writing sources, and reading what envpin makes of them."""

import json
import os
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from envpin.model.errors import InputError
from envpin.sources.source import read_source
from tests.support.programs import needs


def write(files, folder="."):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return Path(folder)


def accented_folder():
    """A name with spaces, and with accents unless, as under Wine in the C locale, none can be."""
    try:
        Path("mes données").mkdir()
    except FileNotFoundError:
        return "mes donnees"
    return "mes données"


def read(content, name="requirements.txt", **selection):
    write({name: content})
    return read_source(name, **selection)


def refusal(content, name="requirements.txt", **selection):
    with pytest.raises(InputError) as caught:
        read(content, name, **selection)
    return caught.value


def texts(spec):
    return [need.text for need in spec.requirements]


def told(spec):
    return [
        (finding.severity, finding.code, finding.where) for finding in spec.findings + spec.remarks
    ]


def messages(spec, code):
    return "\n".join(
        finding.message for finding in spec.findings + spec.remarks if finding.code == code
    )


def notebook(*cells, python="3.7.4", outputs=()):
    made = [
        {"cell_type": "code", "source": cell.splitlines(True), "outputs": list(outputs)}
        for cell in cells
    ]
    document = {"cells": made, "metadata": {"language_info": {"version": python}}, "nbformat": 4}
    return json.dumps(document, indent=1)


def git(folder, *arguments, day="2020-01-01", author="Ada"):
    needs("git")
    variables = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        variables[f"GIT_{role}_NAME"], variables[f"GIT_{role}_EMAIL"] = author, "a@example.org"
        variables[f"GIT_{role}_DATE"] = f"{day}T12:00:00Z"
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True).strip()


def commit(folder, files, **who):
    """Write and commit, making the repository if need be. Returns the commit."""
    write(files, folder)
    if not Path(folder, ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "change", **who)
    return git(folder, "rev-parse", "HEAD")
