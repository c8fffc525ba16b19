"""install.sh, with a stand-in for envpin's wheel and for each tool that supplies a Python."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it is a POSIX script")
SCRIPT = Path(__file__).parents[2] / "install.sh"
TOOLS = ("sh", "chmod", "dirname", "ln", "ls", "mkdir", "mktemp", "rm")
# Stands in for a Python whose `venv` and `pip` take no time.
PYTHON = """#!/bin/sh
case $2 in
  venv) mkdir -p "$3/bin"; ln -s "$0" "$3/bin/python" ;;
  pip) for source; do :; done; [ -s "$source" ] && ln -s "$source" "${0%/*}/envpin" ;;
esac
"""
FETCH = """#!/bin/sh
mkdir -p "$ENVPIN_HOME/python/bin" && ln -s "$PWD/new" "$ENVPIN_HOME/python/bin/python3"
"""


def program(path, text):
    Path(path).write_text(text)
    Path(path).chmod(0o755)


@pytest.fixture
def install(tmp_path):
    Path("tools").mkdir()
    for name in TOOLS:
        Path("tools", name).symlink_to(shutil.which(name))
    program("new", PYTHON)
    program("a.whl", "#!/bin/sh\necho envpin 1")
    home = tmp_path / "my home"
    variables = {"PATH": tmp_path / "tools", "HOME": home, "ENVPIN_HOME": home / "envpin"}
    variables = {name: str(path) for name, path in variables.items()}
    return lambda source: subprocess.run(
        ["sh", SCRIPT, source], env=variables, capture_output=True, text=True
    )


@pytest.mark.parametrize("tool", ["micromamba", "conda", "uv"])
def test_a_python_is_fetched_and_a_failed_upgrade_loses_nothing(install, tool):
    program(f"tools/{tool}", FETCH)
    program("tools/python3", "#!/bin/sh\nexit 1")
    Path("broken.whl").touch()
    assert [install(each).returncode for each in ("a.whl", "a.whl", "broken.whl")] == [0, 0, 1]
    assert subprocess.check_output(["my home/.local/bin/envpin"]) == b"envpin 1\n"
    assert len(list(Path("my home/envpin").glob("env-*"))) == 1


def test_it_takes_no_name_and_no_folder_of_the_users(install):
    assert "no clone or wheel" in install("envpin").stderr
    Path("my home/envpin/python").mkdir(parents=True)
    assert "holds other things" in install("a.whl").stderr
