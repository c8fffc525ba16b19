"""The search goes where the error points, whether or not a frame or a date does."""

import pytest

from tests.search.world import remedies

VERSIONS = "1.0 1.1 1.2 1.3 2.0 2.1 2.2 3.0"


@pytest.mark.parametrize(
    ("good", "bad", "script"),
    [
        ("def f(old=0): pass", "def f(): pass", "lib.f(old=1)"),
        ("class C:\n def __init__(s, a): pass", "class C:\n def __init__(s): pass", "lib.C(a=1)"),
        ("class C:\n def old(s): pass", "class C: pass", "lib.C().old()"),
    ],
)
def test_a_changed_keyword_or_attribute_takes_one_more_trial(world, good, bad, script):
    world.series("lib", VERSIONS, "1.3", good=good, bad=bad)
    answer = world.revive("lib", f"import lib\n{script}", "--as-of", "now")
    assert (answer["trials"], remedies()) == (2, ["cap lib<=1.2"])


@pytest.mark.parametrize("script", ["assert lib.SIZE == 1", "lib.check()"])
def test_with_no_dates_the_only_suspect_still_moves(world, script):
    check = "\ndef check():\n if SIZE != 1: raise ValueError"
    world.series("lib", VERSIONS, "2.0", good="SIZE = 1" + check, bad="SIZE = 2" + check)
    for entry in world.index.projects["lib"]:
        del entry["upload-time"]
    world.lock("lib")
    assert world.repair(f"import lib\n{script}")["packages"]["lib"] == "1.3"


def test_a_pickle_finds_the_release_with_its_class(world):
    world.series("lib", VERSIONS, "2.0", good="class Old: pass")
    script = "import pickle; pickle.loads(b'clib\\nOld\\n.')"
    answer = world.revive("lib", script, "--as-of", "now")
    assert (answer["trials"], answer["packages"]["lib"]) == (2, "1.3")


def test_a_warning_that_names_the_release_which_saved_a_model_is_followed(world):
    warn = "import warnings\nwarnings.warn('Trying to unpickle estimator SVC from version 1.1')"
    for version in VERSIONS.split():
        code = "" if version == "1.1" else f"{warn}\n[].index(0)"
        world.index.wheel("scikit-learn", version, files={"sklearn/__init__.py": code})
    answer = world.revive("scikit-learn", "import sklearn", "--as-of", "now")
    assert (answer["trials"], answer["packages"]["scikit-learn"]) == (2, "1.1")


@pytest.mark.parametrize(
    ("said", "plugin"),
    [
        ("E       fixture 'mocker' not found", "pytest-mock"),
        ("pytest: error: unrecognized arguments: -Z --cov=app\n  inifile: tox.ini", "pytest-cov"),
        ("ERROR: Unknown config option: asyncio_mode", "pytest-asyncio"),
    ],
)
def test_what_the_runner_does_not_know_brings_its_plugin(world, said, plugin):
    world.release("lib", "1.0", "2020-01-01"), world.index.wheel(plugin, "1.0")
    module = plugin.replace("-", "_")
    script = f"import importlib.util as u\nif not u.find_spec({module!r}): exit({said!r})"
    answer = world.revive("lib", script)
    assert (answer["trials"], remedies()) == (2, [f"add {plugin}"])


@pytest.mark.parametrize(
    "said",
    [
        "unknown hook 'pytest_old' in plugin <module 'conftest'>",
        "Plugin 'c' for hook 'pytest_kept'\nArgument(s) {'path'} are declared in the hookimpl",
    ],
)
def test_a_plugins_hook_finds_the_runner_that_has_it(world, said):
    for version in VERSIONS.split():
        old = "def pytest_old(): pass\ndef pytest_kept(path): pass"
        hooks = old if version < "1.3" else "def pytest_kept(): pass"
        files = {"_pytest/__init__.py": "", "_pytest/hookspec.py": hooks}
        world.index.wheel("pytest", version, files=files)
    script = f"import _pytest.hookspec as h\nif 'pytest_old' not in dir(h): raise OSError({said!r})"
    answer = world.revive("pytest", script, "--as-of", "now")
    assert (answer["trials"], answer["packages"]["pytest"]) == (2, "1.2")


def test_build_tools_are_not_varied_for_an_error_that_names_another_cause(world):
    for year, version in enumerate(("1.0", "2.0", "3.0"), 2017):
        world.maker(version, f"{year}-06-01")
    world.sdist("app", "1.0", "2020-01-01", "import a_private_helper")
    world.lock("app")
    assert world.repair("import app", status=1)["trials"] == 1


def test_what_an_extra_brings_and_cannot_be_built_is_left_out_first(world):
    world.maker("1.0", "2019-01-01")
    world.sdist("sim", "1.0", "2020-01-01", "raise OSError('no licence')")
    world.release("app", "1.0", "2020-02-01", requires=["sim; extra == 'sim'"])
    answer = world.revive("app[sim]", "import app")
    assert (answer["trials"], remedies()) == (2, ["drop sim"])
