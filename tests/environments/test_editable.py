"""A folder's own project, and the tests that try it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.environments.stack import PYTHON, output_of
from tests.sources.sources import write

SETUP = """from setuptools import setup
setup(name="labkit", version="1", package_dir={"": "src"}, packages=["labkit"],
      install_requires=["a"], entry_points={"console_scripts": ["labkit = labkit:main"]})
"""


@pytest.fixture
def project(index, envpin):
    index.wheel("a", "1")

    def make(files):
        write(files, "project")
        envpin("lock", "./project", "--python", PYTHON, "--out", "lock")

    return make


def test_the_package_and_its_scripts_work_from_anywhere_and_edits_show(project, envpin):
    project({"setup.py": SETUP, "src/labkit/__init__.py": "def main(): print('old')"})
    python = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)["interpreter"]
    Path("project/src/labkit/__init__.py").write_text("def main(): print('newer')")
    script = shutil.which("labkit", path=Path(python).parent)
    assert subprocess.check_output([script], text=True).strip() == "newer"
    assert output_of("import importlib.metadata as m; print(m.version('labkit'))") == "1"
    envpin("check", "lock", "--offline")
    assert "(0 installed" in envpin("sync", "lock", "--venv", "env").stderr
    assert 'PYTHONPATH="/home/app/src"' in Path("lock/Dockerfile").read_text()


def test_loose_modules_are_importable_too(project, envpin):
    project({"requirements.txt": "a", "models.py": "size = 3"})
    envpin("sync", "lock", "--venv", "env")
    assert output_of("import models; print(models.size)") == "3"
    shutil.move("project", "gone")
    envpin("sync", "lock", "--venv", "env")
    assert "No module named 'models'" in output_of("import models")


def test_the_default_test_imports_the_project(project, envpin):
    project({"setup.py": SETUP, "src/labkit/__init__.py": "raise OSError('no data')"})
    assert "OSError: no data" in envpin("verify", "lock", status=1).stderr


def test_a_notebook_or_a_command_can_be_the_test(project, envpin):
    project({"requirements.txt": "a"})
    sources = [
        "!pip install other\nimport a",
        "raise KeyError(open('data').read() + a.__version__)  # données",
    ]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    write({"t.ipynb": json.dumps({"cells": cells}), "data": "v"}, "notes")
    assert "KeyError: 'v1'" in envpin("verify", "lock", "--smoke", "notes/t.ipynb", status=1).stderr
    envpin("verify", "lock", "--", "python", "-c", "import a; open('notes/t.ipynb')")
    envpin("verify", "lock", "--", "python", "-c", "import absent", status=1)
