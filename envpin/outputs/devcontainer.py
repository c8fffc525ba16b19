"""devcontainer.json, which builds the lock's own Dockerfile."""

import json
import posixpath

from envpin.model.lock import Lock
from envpin.outputs.dockerfile import build_options
from envpin.outputs.folder import DOCKERFILE
from envpin.outputs.image import LINKS, PROJECT, VENV, Image
from envpin.outputs.text import checked, slug


def devcontainer(lock: Lock, parts: Image, from_output: str, from_workspace: str) -> str:
    """Render devcontainer.json, given the lock's folder as seen from it and from the workspace."""
    build: dict[str, object] = {
        "dockerfile": posixpath.join(checked("path", from_output), DOCKERFILE),
        "context": from_output,
    }
    if options := build_options(parts, checked("path", from_workspace)):
        build["options"] = [_in_workspace(option) for option in options]
    editor = {
        "extensions": ["ms-python.python"],
        "settings": {"python.defaultInterpreterPath": f"{VENV}/bin/python"},
    }
    content = {
        "name": slug(lock.name),
        "build": build,
        **(_workspace(parts, from_workspace) if parts.project else {}),
        "remoteUser": "app",
        **({"hostRequirements": {"gpu": "optional"}} if parts.target.gpu else {}),
        "customizations": {"vscode": editor},
    }
    return json.dumps(content, indent=2) + "\n"


def _workspace(parts: Image, lock_folder: str) -> dict[str, str]:
    """Mount the checkout over the image's copy, and give it the files that the build made."""
    assert parts.project
    root = posixpath.normpath(posixpath.join(lock_folder, checked("path", parts.project.root)))
    return {
        "workspaceMount": f"source=${{localWorkspaceFolder}}/{root},target={PROJECT},type=bind",
        "workspaceFolder": PROJECT,
        "postCreateCommand": f"test ! -d {LINKS}/built || cp -R {LINKS}/built/. {PROJECT}",
    }


def _in_workspace(option: str) -> str:
    is_context = option.startswith(("local-", "project=")) and "=/" not in option
    return option.replace("=", "=${localWorkspaceFolder}/", 1) if is_context else option
