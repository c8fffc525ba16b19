import pytest
from packaging.requirements import Requirement

from envpin.distributions.core import read_core_metadata
from envpin.distributions.files import FolderTree
from envpin.distributions.syntax import parse
from envpin.distributions.tree import read_source_tree
from envpin.model.target import Target
from tests.sources.sources import write

IMPORTS = "import os, platform, re, sys, setuptools\nfrom setuptools import setup, Extension\n"


def reading(script, **files):
    files = {name.replace("__", "/").replace("_dot_", "."): text for name, text in files.items()}
    return read_source_tree(FolderTree(write({"setup.py": IMPORTS + script, **files}, "tree")))


def on(metadata, python="3.8", platform="linux-x86_64", extra=""):
    environment = {**Target(python, platform).marker_environment(), "extra": extra}
    parsed = map(Requirement, metadata.requires)
    return sorted(r.name for r in parsed if not r.marker or r.marker.evaluate(environment))


@pytest.mark.parametrize(
    "script",
    [
        "setup(install_requires=('a', 'b'))",
        "needs = ['a']\nneeds += ['b']\nsetup(install_requires=needs)",
        "setup(install_requires='a\\nb  # why')",
        "options = dict(install_requires=['a'])\noptions['install_requires'].append('b')\n"
        "setup(**options)",
        "needs = []\nfor name in 'a b'.split():\n    needs.append(name)\n"
        "setup(install_requires=needs)",
        "here = os.path.dirname(__file__)\nwith open(os.path.join(here, 'needs.txt')) as f:\n"
        "    setup(install_requires=[l.strip() for l in f if not l.startswith('#')])",
        "exec(open('about.py').read())\nsetup(install_requires=NEEDS)",
        "d = {}\nexec(os.popen('x').read(), d)\nsetup(version=d['v'], install_requires=['a', 'b'])",
        "import about\ndef main():\n    setup(install_requires=about.NEEDS)\n"
        "if __name__ == '__main__':\n    main()",
        "needs = []\nif setuptools is not None:\n    needs = ['a', 'b']\n"
        "setup(install_requires=needs)",
        "print 'building'\nsetup(install_requires=['a', 'b'])",
        "setup(install_requires=['a', 'b'])\nimport tensorflow\nassert tensorflow.__version__",
        "needs = ['a']\nif int(setuptools.__version__.split('.')[0]) >= 36:\n"
        "    needs.append('b')\nsetup(install_requires=needs)",
    ],
)
def test_the_usual_ways_of_writing_setup_py_are_read_with_certainty(script):
    metadata = reading(script, needs_dot_txt="# ours\na\nb\n", about_dot_py="NEEDS = ['a', 'b']")
    assert (on(metadata), metadata.uncertain) == (["a", "b"], "")


def test_tests_of_the_machine_become_markers():
    metadata = reading(
        "needs = ['a']\nif sys.version_info < (3, 4):\n    needs.append('old')\n"
        "if platform.system() == 'Windows':\n    needs.append('win')\nsetup(install_requires=needs)"
    )
    assert on(metadata) == ["a"]
    assert on(metadata, "2.7") == ["a", "old"]
    assert on(metadata, "3.8", "windows-x86_64") == ["a", "win"]


def test_extras_built_in_a_loop():
    metadata = reading(
        "extras = {'x': ['a'], 'y': ['b']}\nevery = []\nfor name in extras:\n"
        "    every += extras[name]\nextras['all'] = every\nsetup(extras_require=extras)"
    )
    assert (on(metadata), on(metadata, extra="all")) == ([], ["a", "b"])


@pytest.mark.parametrize(
    "script",
    [
        "import helper\nsetup(install_requires=helper.needs())",
        "setup(install_requires=['a'] if os.system('nvidia-smi') else ['b'])",
        "while True:\n    pass\nsetup(install_requires=os.listdir('.'))",
        "x = 'a'\nfor _ in range(99):\n    x += x\nsetup(install_requires=[x])",
        "def f():\n    return f() + f()\nsetup(install_requires=f())",
        "setup(install_requires=['a' * 9 ** 9 ** 9])",
        "setup(install_requires=re.findall('(a+)+$', 'a' * 99 + 'b'))",
        "setup(install_requires=open('../outside.txt').read())",
    ],
)
def test_what_cannot_be_known_is_uncertain_and_not_empty(script):
    write({"outside.txt": "secret"})
    metadata = reading(script)
    assert metadata.uncertain
    assert "secret" not in metadata.requires


def test_the_authors_record_stands_in_for_a_computed_list():
    record = {"demo.egg-info/PKG-INFO": "Name: demo", "PKG-INFO": "Name: demo"}
    record["demo.egg-info/requires.txt"] = 'a\n[:python_version<"3"]\nold\n[x]\nb\n'
    metadata = reading("import helper\nsetup(install_requires=helper.needs())", **record)
    assert (on(metadata), on(metadata, "2.7", extra="x")) == (["a"], ["a", "b", "old"])


def test_a_record_that_shows_the_reading_wrong_is_taken_whole_less_its_backports():
    record = {"demo.egg-info/PKG-INFO": "Name: demo", "PKG-INFO": "Name: demo"}
    record["demo.egg-info/requires.txt"] = "numpy\nsix\nfunctools32\n"
    metadata = reading("# numpy is found by a helper\nsetup()", **record)
    assert (on(metadata), bool(metadata.uncertain)) == (["numpy", "six"], True)
    assert "functools32" in on(metadata, "2.7")


def test_what_a_helper_of_setup_py_imports_may_be_needed_to_build():
    metadata = reading("import helper\nsetup()", helper_dot_py="def include():\n    import numpy")
    assert metadata.setup_imports == ("numpy", "setuptools")


@pytest.mark.parametrize(
    ("script", "files", "needed"),
    [
        ("import imp", {}, {"imp"}),
        ("import helper", {"helper.py": "import imp"}, {"imp"}),
        ("try:\n    import imp\nexcept ImportError:\n    pass", {}, set()),
        ("", {"pkg/fast.pyx": ""}, {"Cython"}),
        ("", {"pkg/fast.pyx": "", "pkg/fast.cpp": "", "docs/other.pyx": ""}, set()),
    ],
)
def test_imp_and_cython_are_needed_only_where_the_build_would_fail(script, files, needed):
    assert {*reading(f"{script}\nsetup()", **files).setup_needs} - {"setuptools"} == needed


def test_an_extension_that_only_python_2_builds_needs_a_compiler():
    script = "import sys\nmade = [Extension('x', ['x.c'])] if sys.version_info[0] == 2 else []\n"
    assert reading(f"{script}setup(ext_modules=made)").needs_compiler


def test_what_a_build_needs_is_noticed():
    metadata = reading(
        "import numpy\nsetup(setup_requires=['cython'], ext_modules=[Extension('x', ['x.c'])])"
    )
    assert (metadata.build_requires, metadata.needs_compiler) == (("cython",), True)
    assert "numpy" in metadata.setup_needs


@pytest.mark.parametrize(
    ("attempt", "needs_compiler"),
    [("run_setup(with_binary=True)", False), ("compiler.compile(['probe.c'])", True)],
)
def test_a_feature_test_that_may_fail_is_no_pure_fallback(attempt, needs_compiler):
    script = f"try:\n    {attempt}\nexcept CompileError:\n    pass\n"
    script += "setup(ext_modules=[Extension('x', ['x.c'])])"
    assert reading(script).needs_compiler == needs_compiler


@pytest.mark.parametrize(
    ("written", "meaning"),
    [
        ("PyYAML (>=5.1.*)", "PyYAML>=5.1"),
        ("opencv-python>=3.", "opencv-python>=3"),
        ("pytz>dev", "pytz"),
        ("pytz (>=2011k)", "pytz>=2011"),
    ],
)
def test_malformed_metadata_is_mended_and_each_slip_is_told_once(written, meaning):
    lines = [f"Requires-Dist: {written}{marker}" for marker in ("", "; extra == 'all'")]
    metadata = read_core_metadata("\n".join(["Name: a", *lines]).encode())
    assert Requirement(metadata.requires[0]) == Requirement(meaning)
    assert (len(metadata.requires), len(metadata.repairs), metadata.uncertain) == (2, 1, "")


@pytest.mark.parametrize(
    "line",
    [
        "print 'a', 1",
        "print x,",
        "exec code in scope",
        "raise E, 'x'",
        "x = 0777 + 1L",
        "a <> b",
        "raise Error(a, (b, c)), None, sys.exc_info()[2]",
        "raise info[0], info[1], info[2]",
        "raise 'Text', 'why'",
        "def f((a, b), c, (d, e)): pass",
    ],
)
def test_python_2_is_parsed_with_its_lines_in_place(line):
    tree, is_python2 = parse(f'"""print x\n"""\n{line}\nimport a')
    assert (is_python2, tree.body[-1].lineno) == (True, 4)
