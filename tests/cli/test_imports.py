"""What is imported, and when."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import envpin

PACKAGE = Path(envpin.__file__).parent
IMPORTED_BY_THREADS = ("distributions", "index", "net", "resolver")


def modules_after(code):
    code = f"import json, sys\n{code}\nprint(json.dumps(list(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    return set(json.loads(done.stdout.splitlines()[-1]))


def imports_before_their_package(path):
    seen = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in [node.module] if hasattr(node, "module") else [n.name for n in node.names]:
                seen.add(name)
                if "." in name and name.rpartition(".")[0] not in seen:
                    yield name


def test_no_two_threads_can_deadlock_on_an_import():
    """One that imports `a.b` and one that imports `a` do, if `a` itself imports `a.b`."""
    paths = [path for folder in IMPORTED_BY_THREADS for path in (PACKAGE / folder).rglob("*.py")]
    names = {name for path in paths for name in imports_before_their_package(path)}
    names -= {"collections.abc"} | {name for name in names if name.startswith("pip.")}
    packages = {name.rpartition(".")[0] for name in names}
    loaded = {package: modules_after(f"import {package}") for package in packages}
    at_start = modules_after("import envpin.cli.lock, envpin.locking.pipeline")
    assert len(names) > 20
    assert {name for name in names - at_start if name in loaded[name.rpartition(".")[0]]} == set()


@pytest.mark.parametrize(
    ("out", "unwanted"),
    [
        ("first", {"envpin.locking.pipeline", "packaging"}),
        ("second", {"ssl", "urllib3", "rattler", "zipfile"}),
    ],
    ids=["unchanged", "warm"],
)
def test_a_repeated_lock_loads_only_what_it_needs(index, out, unwanted):
    index.wheel("a", "1", ["b; os_name == 'nt'"])
    Path("requirements.in").write_text("a")

    def lock(out):
        arguments = ["lock", "requirements.in", "--python", "3.10", "--as-of", "2021-01-01"]
        arguments += ["--index-url", index.url, "--out", out]
        code = f"from envpin.cli import main\nmain({arguments!r}, standalone_mode=False)"
        return modules_after(code)

    assert {"envpin.locking.pipeline", "urllib3"} <= lock("first")
    assert not unwanted & lock(out)
