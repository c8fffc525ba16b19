"""Errors that no rule knows, warnings, and what `--search` learns from the index."""

import json
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from tests.doctor.mangling import MANGLINGS
from tests.doctor.test_text import ERRORS, RULES, examine_text, traceback, written_out
from tests.environments.stack import PYTHON


@pytest.mark.parametrize("mangle", MANGLINGS.values(), ids=MANGLINGS)
def test_an_error_is_known_by_its_shape(mangle):
    for case in ERRORS["families"]:
        (finding,) = examine_text(mangle(written_out(case)), RULES).findings
        assert finding.code == case["code"], case["error"]
        assert case["says"] in f"{finding.message} {finding.hint}", case["error"]


def test_a_missing_file_is_no_fault_of_the_environment():
    text = traceback("FileNotFoundError: [Errno 2] No such file or directory: 'x.csv'")
    assert not examine_text(text, RULES).faulty


def test_only_the_last_error_counts():
    handled = traceback("ModuleNotFoundError: No module named 'ujson'")
    text = f"{handled}falling back\n{traceback('ZeroDivisionError: division by zero')}"
    assert [finding.code for finding in examine_text(text, RULES).findings] == ["undiagnosed"]


WARNINGS = [
    "/env/lib/python3.8/site-packages/torch/_tensor.py:9: UserWarning: Failed to initialize NumPy:"
    " _ARRAY_API not found\n  device = torch.device('cpu')\n",
    "2021-03-01 10:00:00.1: W tensorflow/stream_executor/dso_loader.cc:60] Could not load dynamic"
    " library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file\n",
    "WARNING:root:No module named 'imp', so plugins are off\n",
    "  /env/lib/python3.5/importlib/_bootstrap.py:222: RuntimeWarning: numpy.ufunc size changed,"
    " may indicate binary incompatibility.\n    return f(*args, **kwds)\n",
]


@pytest.mark.parametrize("warning", WARNINGS)
def test_a_warning_is_not_an_error(warning):
    assert not examine_text(f"{warning}Epoch 1: loss 0.3\n", RULES).faulty
    assert not examine_text(warning + traceback("KeyError: 'price'"), RULES).faulty
    error = traceback("ModuleNotFoundError: No module named 'six'")
    findings = examine_text(warning + error, RULES).findings
    assert [f.code for f in findings if f.severity == "error"] == ["missing-module"]


@pytest.fixture
def search(index, envpin):
    for version in ("1.0", "2.0", "2.5", "3.0", "3.1", "4.0"):
        files = {"labkit/__init__.py": "def old(): pass" if "2" < version < "3" else "# old"}
        files |= {"labkit/young.py": ""} if version > "3.0" else {}
        files |= {"labkit/job.py": ""} if version < "2.5" else {}
        files["labkit/__init__.py"] += "\ndef job(): pass"
        news = "it is deprecated" if version < "3.1" else "it was removed"
        files["labkit/lazy.py"] = f"def __getattr__(name):\n if name == 'fading': say({news!r})"
        index.wheel("labkit", version, files=files)

    def run(error, listing="", status=1):
        text = traceback(error) + listing
        result = envpin("doctor", "-", "--search", "--json", stdin=text, status=status)
        (finding,) = json.loads(result.stdout)["findings"]
        return finding

    return run


@pytest.mark.parametrize(
    ("error", "listing", "bound"),
    [
        ("AttributeError: module 'labkit' has no attribute 'old'", "", "labkit<3.0"),
        ("ImportError: cannot import name 'old' from 'labkit'", "labkit==4.0", "labkit<3.0"),
        ("ImportError: cannot import name 'old' from 'labkit'", "labkit==1.0", "labkit>=2.0"),
        ("AttributeError: module 'labkit.lazy' has no attribute 'fading'", "", "labkit<3.1"),
        ("ModuleNotFoundError: No module named 'labkit.young'", "", "labkit>=3.1"),
        ("ModuleNotFoundError: No module named 'labkit.job'", "", "labkit<2.5"),
    ],
)
def test_the_index_gives_the_bound(search, error, listing, bound):
    finding = search(error, listing)
    assert (finding["hint"], finding["packages"]) == (f"run `pip install '{bound}'`", ["labkit"])


def test_a_bound_comes_with_what_the_rules_hold_back_for_that_release(index, envpin):
    old, new = {"labkit.py": "def old(): pass"}, {"labkit.py": ""}
    index.wheel("labkit", "1", ["base"], files=old), index.wheel("labkit", "2", ["base"], files=new)
    index.wheel("base", "4"), index.wheel("base", "5")
    rule = "id = 'r'\nreason = 'Why.'\nmatch = 'labkit<2'\ncap = ['base<5', 'unused<1']"
    Path("rules.toml").write_text(f"format = 1\n[[rule]]\n{rule}")
    text = traceback("ImportError: cannot import name 'old' from 'labkit'")
    result = envpin("doctor", "-", "--search", "--rule-file", "rules.toml", stdin=text, status=1)
    assert "`pip install 'labkit<2' 'base<5'`" in result.stdout


def test_a_name_that_no_release_has(search):
    finding = search("AttributeError: module 'labkit' has no attribute 'odl'", "labkit==4.0")
    assert "check its spelling" in finding["hint"]


def test_without_search_the_index_is_not_asked(index, envpin):
    envpin("doctor", "-", stdin=traceback("ImportError: No module named 'six.gone'"), status=1)
    assert not index.requests


def test_an_environment_of_envpins_is_mended_through_its_lock(index, lock, envpin, tmp_path):
    index.wheel("labkit", "1.0", files={"labkit.py": ""})
    lock("labkit", "--platform", host_platform(), python=PYTHON)
    envpin("sync", "lock", "--venv", "env")
    (module,) = tmp_path.glob("env/**/labkit.py")
    text = f"File \"{module}\", line 1\nModuleNotFoundError: No module named 'six'"
    assert "`envpin lock lock --with six`" in envpin("doctor", "-", stdin=text, status=1).stdout

    module.unlink()
    (command,) = json.loads(envpin("doctor", "env", "--json", status=1).stdout)["commands"]
    assert command.startswith("envpin sync lock --venv ")
    envpin("sync", "lock", "--venv", "env")
    envpin("doctor", "env")


@pytest.mark.parametrize("module", ["args", "labkit.young"])
def test_nothing_is_advised_for_a_module_of_the_projects_own(search, tmp_path, module):
    (tmp_path / "train.py").write_text(f"import {module}")
    (tmp_path / ".gitignore").write_text("args.py\nlabkit/")
    finding = search(f"ModuleNotFoundError: No module named '{module}'", status=0)
    assert "install nothing" in finding["hint"]


def test_advice_on_another_machines_traceback_says_that_a_plain_name_may_be_its_own():
    (finding,) = examine_text(traceback("ImportError: No module named args"), RULES).findings
    assert finding.hint.startswith("unless the module is the project's own")
