"""Wheels from setup.py files that were written before wheels."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from envpin.environments.process import SCRIPTS

SETUP = """
from distutils.core import setup
setup(name="old", version="1", packages=["old"], data_files=[("old/pages", ["page.html"])])
"""
BESIDE_CODE = """
from distutils.command.install import INSTALL_SCHEMES
for scheme in INSTALL_SCHEMES.values():
    scheme["data"] = scheme["purelib"]
"""
REFUSAL = "import sys\nif 'bdist_wheel' in sys.argv: raise RuntimeError('no wheels')\n"


def build(script):
    Path("old").mkdir()
    for name in ("old/__init__.py", "page.html"):
        Path(name).touch()
    Path("setup.py").write_text(script)
    command = [sys.executable, SCRIPTS / "run_setup.py", "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    files = []
    for wheel in Path().glob("out/*.whl"):
        with ZipFile(wheel) as archive:
            files += [name for name in archive.namelist() if ".dist-info/" not in name]
    return sorted(files), done


def test_data_goes_under_the_prefix_as_usual():
    assert build(SETUP)[0] == ["old-1.data/data/old/pages/page.html", "old/__init__.py"]


def test_data_goes_beside_the_code_where_the_script_asks_for_that():
    assert build(BESIDE_CODE + SETUP)[0] == ["old/__init__.py", "old/pages/page.html"]


def test_a_script_that_refuses_to_make_a_wheel_makes_one():
    assert "old/__init__.py" in build(REFUSAL + SETUP)[0]


def test_a_build_that_has_started_is_not_tried_again():
    files, done = build("print('ran')  # bdist_wheel" + SETUP.replace("page.html", "lost.html"))
    assert (files, done.returncode, done.stdout.split().count("ran")) == ([], 1, 1)
