"""A list that installs the project too may be older than the project's own requirements."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(("pin", "locked", "codes"), [("3", "2", ["stale-pin"]), ("1", "1", [])])
def test_a_pin_that_the_project_rules_out_gives_way(index, lock, pin, locked, codes):
    for version in "123":
        index.wheel("lib", version)
    script = "from setuptools import setup\nsetup(name='own', install_requires=['lib<3'])"
    Path("setup.py").write_text(script)
    report = lock(f"-e .\nlib=={pin}")
    assert report["packages"]["lib"] == locked
    assert [f["code"] for f in report["findings"] if f["severity"] == "warning"] == codes
