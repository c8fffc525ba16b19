import json
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.knowledge.stdlib import python_key
from envpin.knowledge.stdlib_names import SINCE, UNTIL, pythons_with

PYTHONS = sorted({Path(sys.executable), *Path.home().glob(".pyenv/versions/*/bin/python")})
PROBE = """
import json, sys
def has(dotted):
    module, name = dotted.rsplit(".", 1)
    try:
        return hasattr(__import__(module, fromlist=[name]), name)
    except ImportError:
        return False
print(json.dumps([sys.version_info[:2], [name for name in sys.argv[1:] if has(name)]]))
"""


@pytest.mark.parametrize("python", PYTHONS, ids=lambda path: path.parent.parent.name)
def test_the_table_agrees_with_each_installed_python(python):
    command = [python, "-S", "-W", "ignore", "-c", PROBE, *UNTIL, *SINCE]
    version, present = json.loads(subprocess.check_output(command))
    gone = {name for name, until in UNTIL.items() if tuple(version) >= python_key(until)}
    to_come = {name for name, since in SINCE.items() if tuple(version) < python_key(since)}
    assert (gone | to_come) & set(present) == set()
    if sys.platform != "win32":  # which lacks the names that only Unix has
        assert SINCE.keys() - to_come <= set(present)


@pytest.mark.parametrize(
    ("name", "specifier"),
    [
        ("inspect.getargspec", "<3.11"),
        ("distutils.core.setup", "<3.12"),
        ("urllib2", "<3"),
        ("dataclasses", ">=3.7"),
        ("asyncio.coroutine", ">=3,<3.11"),
        ("os.path", ""),
    ],
)
def test_the_pythons_that_have_a_name(name, specifier):
    assert pythons_with(name) == specifier
