"""A folder's own project, and the tests that try it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.environments.stack import PYTHON, held, output_of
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
    assert '"roots": [\n    "src"' in Path("lock/install/project.json").read_text()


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


def setup_py(arguments):
    return f"from setuptools import *\nsetup(version='1', {arguments})"


PROJECT = '[project]\nname = "kit"\nversion = "1"\n'
LAYOUTS = {
    "renamed": {"setup.py": setup_py("name='k', package_dir={'kit': 'src'}, packages=['kit']")},
    "setup.cfg": {
        "setup.cfg": "[metadata]\nname = k\n[options]\npackages = kit\npackage_dir =\n  kit = src"
    },
    "pyproject": {"pyproject.toml": PROJECT + '[tool.setuptools]\npackage-dir = {kit = "src"}'},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_package_is_imported_from_a_folder_of_another_name(project, envpin, layout):
    project({**LAYOUTS[layout], "src/__init__.py": "from .inner import n", "src/inner.py": "n = 3"})
    envpin("sync", "lock", "--venv", "env")
    assert output_of("import kit; print(kit.n)") == "3"


@pytest.mark.parametrize(
    "declared",
    [
        PROJECT + '[tool.setuptools.packages.find]\nwhere = ["lib"]',
        PROJECT + '[tool.hatch.build.targets.wheel]\npackages = ["lib/kit"]',
        PROJECT + '[tool.pdm.build]\npackage-dir = "lib"',
        '[tool.poetry]\nname = "k"\nversion = "1"\npackages = [{include = "kit", from = "lib"}]',
    ],
)
def test_each_backend_may_keep_its_packages_elsewhere(project, envpin, declared):
    project({"pyproject.toml": declared, "lib/kit/__init__.py": "n = 3"})
    envpin("sync", "lock", "--venv", "env")
    assert output_of("import kit; print(kit.n)") == "3"


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        ("package_dir={'': 'lib'}, packages=find_namespace_packages('lib')", "lib/space/kit"),
        ("package_dir={'space.kit': 'code'}, packages=['space.kit']", "code"),
    ],
)
@pytest.mark.parametrize("sibling", [{}, {"space/__init__.py": ""}])
def test_a_package_shares_its_namespace(index, project, envpin, arguments, folder, sibling):
    index.wheel("other", "1", files={"space/other.py": "n = 4", **sibling})
    setup = setup_py(f"name='kit', install_requires=['other'], {arguments}")
    project({"setup.py": setup, f"{folder}/__init__.py": "n = 3"})
    envpin("sync", "lock", "--venv", "env")
    assert output_of("from space import kit, other; print(kit.n, other.n)") == "3 4"


def test_the_metadata_is_read_without_running_the_project(project, envpin):
    pyproject = """
        [build-system]
        requires = ["flit_core"]
        build-backend = "flit_core.buildapi"
        [project]
        name = "kit"
        dynamic = ["version"]
        dependencies = ["a>=1"]
        entry-points.pytest11.kit = "kit"
    """
    project({"pyproject.toml": pyproject, "kit.py": "__version__ = '2.5'\nraise SystemExit"})
    envpin("sync", "lock", "--venv", "env")
    code = "import importlib.metadata as m; d = m.distribution('kit'); "
    code += "print(d.version, d.requires, [e.group for e in d.entry_points])"
    assert output_of(code) == "2.5 ['a>=1'] ['pytest11']"


MEMBERS = {
    "core/setup.py": setup_py("name='core', packages=['kit'], install_requires=['a']"),
    "core/kit/__init__.py": "import a",
    "addon/setup.py": setup_py("name='addon', py_modules=['more'], install_requires=['core', 'b']"),
    "addon/more.py": "import b, kit",
    "core/template/setup.py": setup_py("name='new', install_requires=['b']"),
    "examples/demo/setup.py": setup_py("name='demo', install_requires=['absent']"),
}


@pytest.mark.parametrize(
    "root",
    [
        {},
        {"setup.py": setup_py("name='all', install_requires=computed()")},
        {"requirements.txt": "addon"},
        {"requirements.txt": "a", "main.py": "import more"},
    ],
)
def test_the_packages_of_a_repository_come_from_its_tree(index, project, envpin, root):
    for name in ("b", "core", "addon"):
        index.wheel(name, "1")
    project({**MEMBERS, **root})
    envpin("sync", "lock", "--venv", "env")
    assert Path(output_of("import more; print(more.kit.__file__)")).match("core/kit/__init__.py")
    assert [name for name in held() if name.startswith(("new", "demo"))] == []
    assert "core==" not in Path("lock/requirements.txt").read_text()
    envpin("check", "lock", "--offline")


def test_a_maintainers_list_is_not_the_declaration_of_a_package_that_needs_nothing(project):
    setup = setup_py("name='kit', packages=['kit']")
    project({"setup.py": setup, "kit/__init__.py": "", "maint/requirements.txt": "a==1"})
    assert "a==1" not in Path("lock/requirements.txt").read_text()


def test_sync_does_not_report_a_project_that_cannot_be_imported(project, envpin):
    project({"setup.py": setup_py("name='kit', packages=['absent']")})
    report = json.loads(envpin("sync", "lock", "--venv", "env", "--json").stdout)
    assert "kit" not in report["installed"]
    assert "not-importable" in [each["code"] for each in report["findings"]]


@pytest.mark.parametrize("root", [{}, {"requirements.txt": "a", "main.py": "import kit"}])
def test_a_member_that_declares_nothing_gets_what_it_imports(index, project, envpin, root):
    index.wheel("six", "1")
    setup = setup_py("name='core', packages=['kit']")
    project({"core/setup.py": setup, "core/kit/__init__.py": "import six", **root})
    envpin("sync", "lock", "--venv", "env")
    assert output_of("import kit; print(kit.six.__version__)") == "1"
