"""What `--search` advises for keywords, attributes and callers, and that its hints are solved."""

import json

import pytest

SITE = "/env/lib/python3.11/site-packages"
OWN = ("/home/u/train.py", "main()")


@pytest.fixture
def hints(envpin):
    def run(error, *frames, more=""):
        lines = [f'  File "{path}", line 3, in f\n    {code}' for path, code in frames]
        text = "\n".join([more, "Traceback (most recent call last):", *lines, error])
        result = envpin("doctor", "-", "--search", "--json", stdin=text, status=1)
        return [each["hint"] for each in json.loads(result.stdout)["findings"]]

    return run


@pytest.fixture
def labkit(index):
    """`relays` and `dump` go in 3, as `old` does."""
    for version in "1234":
        keyword, method, name = ("relays", "dump", "old") if version < "3" else "abc"
        impl = (
            f"class Base:\n def {method}(self): pass\n"
            f"class Client(Base):\n def __init__(self, {keyword}=None): pass\n"
            f" @checked\n def get(self, *, {keyword}): pass\n"
        )
        init = f"from ._impl import *\n{name} = 1"
        index.wheel("labkit", version, files={"labkit/__init__.py": init, "labkit/_impl.py": impl})


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("Client(relays=1)", "TypeError: __init__() got an unexpected keyword argument 'relays'"),
        ("Client(", "TypeError: Client.__init__() got an unexpected keyword argument 'relays'"),
        ("c.get(**more)", "TypeError: Client.get() got an unexpected keyword argument 'relays'"),
        ("c.dump()", "AttributeError: 'Client' object has no attribute 'dump'"),
    ],
)
def test_a_keyword_or_an_attribute_is_found_through_the_reports_imports(labkit, hints, code, error):
    more = "labkit==4.0\nfrom labkit import Client"
    assert hints(error, ("/home/u/train.py", code), more=more) == ["run `pip install 'labkit<3'`"]


def test_a_packages_call_is_followed_through_its_own_imports(index, labkit, hints):
    for version, call in (("1", "relays=1"), ("2", "relays=1"), ("3", "a=1")):
        code = f"import labkit as lk\ndef f():\n    lk.Client({call})"
        index.wheel("app", version, ["labkit"], files={"app/__init__.py": code})
    error = "TypeError: __init__() got an unexpected keyword argument 'relays'"
    frame = (f"{SITE}/app/__init__.py", "lk.Client(relays=1)")
    assert hints(error, OWN, frame, more="labkit==4.0") == [
        "run `pip install 'labkit<3' app`",
        "run `pip install 'app>=3'`",
    ]


def test_a_package_in_the_traceback_is_named_so_that_pip_heeds_its_bounds(index, labkit, hints):
    index.wheel("frame", "1", ["labkit"]), index.wheel("frame", "2", ["labkit>=3"])
    frames = (f"{SITE}/frame/__init__.py", "load()"), ("/home/u/app.py", "from labkit import old")
    error = "ImportError: cannot import name 'old' from 'labkit'"
    assert hints(error, *frames) == ["run `pip install 'labkit<3' frame`"]


@pytest.mark.parametrize(
    ("old", "python"),
    [
        ({"tag": "cp38-cp38-manylinux1_x86_64", "files": {"labkit.py": "old = 1"}}, "3.8"),
        ({"files": {"labkit.py": "from collections import Mapping\nold = 1"}}, "3.9"),
    ],
)
def test_a_bound_that_this_python_cannot_have_names_one_that_can(index, hints, old, python):
    index.wheel("labkit", "1", **old), index.wheel("labkit", "2", files={"labkit.py": ""})
    for version, code in (("1", "from labkit import old"), ("2", "import labkit")):
        index.wheel("app", version, ["labkit"], files={"app.py": code})
    error = "ImportError: cannot import name 'old' from 'labkit'"
    assert hints(error, (f"{SITE}/app.py", "from labkit import old")) == [
        "run `pip install 'app>=2'`",
        f"that needs another Python: on Python {python}, run `pip install 'labkit<2' app`",
    ]


def test_a_caller_that_still_passes_the_keyword_goes_back(index, hints):
    for version, more in (("1", ""), ("2", "quiet=1"), ("3", "quiet=1, more=2")):
        index.wheel("app", version, files={"app.py": f"def run(plugin):\n    plugin({more})"})
    error = "TypeError: plugin() got an unexpected keyword argument 'quiet'"
    assert hints(error, (f"{SITE}/app.py", "plugin(quiet=1)"))[0] == "run `pip install 'app<=1'`"


def test_a_name_that_may_be_the_projects_own_keeps_its_plain_advice(index, envpin):
    index.wheel("args", "1", files={"other.py": ""})
    index.wheel("args", "2", files={"args.py": ""})
    text = "ModuleNotFoundError: No module named 'args'"
    plain = envpin("doctor", "-", stdin=text, status=1).stdout
    assert envpin("doctor", "-", "--search", stdin=text, status=1).stdout == plain
