"""The script that tests a lock: the user's, the lock's own, or one that imports what was asked."""

from __future__ import annotations

import json
from pathlib import Path

from envpin.base.text import decode
from envpin.environments.process import SCRIPTS
from envpin.model.lock import Lock, Resolution


def default_test(lock: Lock, resolution: Resolution, *, has_project: bool) -> tuple[str, str]:
    """Its code, and what it does in words. Both are empty if there is nothing to run."""
    if lock.smoke:
        return lock.smoke, "the smoke test"
    modules = sorted({module for package in resolution.packages for module in package.modules})
    modules += lock.project.modules if lock.project and has_project else ()
    code = "".join(f"__import__({module!a})\n" for module in modules)
    return code, f"importing {', '.join(modules)}" if modules else ""


def as_script(path: Path, scratch: Path) -> Path:
    """A notebook becomes a script in `scratch` that runs its cells in order."""
    if path.suffix.lower() != ".ipynb":
        return path.absolute()
    from envpin.sources.readers.notebook import Notebook

    cells = list(Notebook(path, decode(path.read_bytes())).cells())
    runner = (SCRIPTS / "run_cells.py").read_text(encoding="utf-8")
    arguments = ", ".join(map(json.dumps, (str(path.absolute().parent), json.dumps(cells))))
    script = scratch / "envpin_notebook.py"
    script.write_text(f"{runner}\n\nrun({arguments})\n", encoding="utf-8")
    return script
