import json

import pytest

from envpin.model.errors import InputError
from envpin.model.places import Origin
from envpin.sources.source import read_source
from tests.sources.sources import messages, notebook, read, refusal, texts, told, write

COMMIT = "c0ffee00" * 5


def conda(*lines):
    items = "".join(f"  - {line}\n" for line in lines)
    return read(f"name: demo\nprefix: /home/x/env\ndependencies:\n{items}", "environment.yml")


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("a=1.2", "a==1.2.*"),
        ("a==1.2", "a==1.2"),
        ("a=10.", "a==10.*"),
        ("a=1.10", "a==1.10.*"),
        ("a=1.2.3=py36h1234567_0", "a==1.2.3"),
        ("conda-forge::a >=1.2, <2", "a<2,>=1.2"),
        ("a>=1,,<2", "a<2,>=1"),
        ("a[version='>=1.2']", "a>=1.2"),
        ("pytorch=1.3.1=py3.6_0", "torch==1.3.1"),
        ("opencv=3.4.2=py36_0", "opencv-python==3.4.2.*"),
        ("pytables", "tables"),
        ("pyqt", "pyqt5"),
        ("numpy-base=1.16.4=py36_0", "numpy==1.16.4"),
        ("tensorflow-base=1.14.0=mkl_py36_0", "tensorflow==1.14.0"),
        ("librosa", "librosa"),
    ],
)
def test_conda_specs(line, meaning):
    assert texts(conda(line)) == [meaning]


def test_conda_keeps_python_and_cuda_as_hints():
    spec = conda("python=3.10", "cudatoolkit=10.0", "a")
    assert (spec.python, texts(spec)) == ("3.10", ["a"])
    assert "cudatoolkit==10.0" in messages(spec, "cuda")


def test_condas_pip_section_is_a_requirements_file_and_wins():
    write({"more.txt": "b==2"})
    pip = (
        "a==3",
        "-r ./more.txt",
        "-f https://example.org/x",
        "-e git+https://example.org/c#egg=c",
    )
    spec = conda("a=1", "pip:" + "".join(f"\n    - {line}" for line in pip))
    assert texts(spec) == ["a==3", "b==2", "c"]
    assert spec.indexes.find_links == ("https://example.org/x",)


def test_a_conda_version_that_the_index_lacks_never_brings_in_a_stranger(index, envpin):
    index.wheel("torch", "1.0")
    index.wheel("obscure", "0.0.1")
    conda("pytorch=0.4.1", "obscure=7.1")
    report = json.loads(envpin("lock", "environment.yml", "--python=3.7", "--json").stdout)
    assert report["packages"] == {"torch": "1.0"}
    assert [f["packages"] for f in report["findings"] if f["code"] == "guess"] == [
        ["obscure"],
        ["torch"],
    ]


PEP_621 = """\
    [project]
    name = "Demo"
    requires-python = ">=3.9"
    dependencies = ["a>=1"]
    [project.optional-dependencies]
    Plot = ["b"]
    gpu = ["c"]
    all = ["demo[plot,gpu]"]
    [dependency-groups]
    test = ["d"]
    dev = ["e", {include-group = "test"}]
"""


@pytest.mark.parametrize(
    ("selection", "more"),
    [
        ({}, []),
        ({"extras": ["plot"]}, ["b"]),
        ({"extras": ["all"]}, ["b", "c"]),
        ({"groups": ["dev"]}, ["d", "e"]),
    ],
)
def test_extras_and_groups_are_selected(selection, more):
    spec = read(PEP_621, "pyproject.toml", **selection)
    assert (spec.name, spec.requires_python, texts(spec)) == ("demo", ">=3.9", ["a>=1", *more])
    assert spec.requirements[0].where == "pyproject.toml:4"


def test_flits_own_table_declares_as_pep_621_does():
    text = """\
        [tool.flit.metadata]
        module = "demo"
        requires = ["a >=1,<=2", "b (>=3)"]
        requires-python = ">=3.6"
        [tool.flit.metadata.requires-extra]
        test = ["c"]
        doc = ["d"]
    """
    spec = read(text, "pyproject.toml", extras=["test"])
    assert (spec.name, spec.requires_python) == ("demo", ">=3.6")
    assert texts(spec) == ["a<=2,>=1", "b>=3", "c"]


def test_a_misspelt_extra_is_refused():
    assert refusal(PEP_621, "pyproject.toml", extras=["plto"]).hint == "did you mean `plot`?"


POETRY = """\
    [tool.poetry]
    name = "demo"
    [tool.poetry.dependencies]
    python = ">=3.7.1,<3.10"
    a = "^0.21.0"
    b = "0.12.1"
    c = {version = "~1.2", optional = true}
    d = [{version = "<2", python = "<3.8"}, {version = "^2", python = ">=3.8"}]
    e = {git = "https://example.org/e.git", branch = "next"}
    [tool.poetry.extras]
    more = ["c"]
    [tool.poetry.dev-dependencies]
    f = "*"
"""
POETRY_LOCK = f"""\
    [[package]]
    name = "a"
    version = "0.21.4"
    [[package]]
    name = "b"
    version = "0.11"
    [[package]]
    name = "below"
    version = "3"
    [[package]]
    name = "e"
    version = "1"
    source = {{type = "git", url = "https://example.org/e.git", resolved_reference = "{COMMIT}"}}
    [metadata]
    lock-version = "1.1"
    [metadata.files]
    a = [{{file = "a-0.21.4.tar.gz", hash = "sha256:00"}}]
"""


def test_poetry():
    spec = read(POETRY, "pyproject.toml")
    assert texts(spec) == [
        "a<0.22,>=0.21.0",
        "b==0.12.1",
        'd<2; python_version < "3.8"',
        'd<3,>=2; python_version >= "3.8"',
        "e",
    ]
    assert spec.requirements[-1].origin == Origin("git", "https://example.org/e.git", "next")
    more = read(POETRY, "pyproject.toml", extras=["more"], groups=["dev"])
    assert set(texts(more)) - set(texts(spec)) == {"c<1.3,>=1.2", "f"}


def test_poetrys_lock_gives_the_versions_unless_it_is_stale():
    write({"pyproject.toml": POETRY})
    spec = read(POETRY_LOCK, "poetry.lock")
    assert texts(spec)[:2] == ["a==0.21.4", "b==0.12.1"]
    assert [need.text for need in spec.constraints] == ["below==3"]
    assert spec.requirements[-1].origin.commit == COMMIT
    assert told(spec) == [("warning", "stale-pin", "poetry.lock:5")]


def test_pipfile():
    text = """\
        [packages]
        a = "*"
        b = {version = ">=2", extras = ["x"], sys_platform = "== 'linux'"}
        c = {git = "https://example.org/c.git", ref = "v1", editable = true}
        [dev-packages]
        d = "==1"
        [requires]
        python_version = "3.7"
    """
    spec = read(text, "Pipfile")
    assert (spec.python, texts(spec)) == ("3.7", ["a", 'b[x]>=2; sys_platform == "linux"', "c"])
    assert spec.requirements[2].origin == Origin("git", "https://example.org/c.git", "v1")
    assert texts(read(text, "Pipfile", groups=["dev"]))[-1] == "d==1"


def test_pylock():
    text = f"""\
        lock-version = "1.0"
        extras = ["plot"]
        [[packages]]
        name = "a"
        version = "1"
        marker = "sys_platform == 'linux'"
        [[packages]]
        name = "b"
        version = "2"
        marker = "'plot' in extras"
        [[packages]]
        name = "c"
        vcs = {{type = "git", url = "https://example.org/c", commit-id = "{COMMIT}"}}
    """
    spec = read(text, "pylock.py36.toml")
    assert texts(spec) == ['a==1; sys_platform == "linux"', "c"]
    assert spec.requirements[1].origin.commit == COMMIT
    assert "b==2" in texts(read(text, "pylock.toml", extras=["plot"]))


def test_setup_py_is_read_and_never_run(tmp_path):
    text = """\
        import os
        from distutils.core import setup
        os.mkdir("ran")
        setup(name="demo", install_requires=("a>=1.5, <2", os.popen("cat x").read()))
    """
    spec = read(text, "setup.py")
    assert texts(spec) == ["a<2,>=1.5"]
    assert told(spec) == [("warning", "incomplete", "setup.py")]
    assert not (tmp_path / "ran").exists()


def test_a_notebooks_commands_are_replayed():
    log = {"output_type": "stream", "text": ["!pip install from-output\n"]}
    cells = (
        "%tensorflow_version 1.x\n!pip install a==1 \\\n    b>=2 -q\n# !pip install commented",
        "%pip install --upgrade 'a==3' c > /dev/null\n!pip install b d && pip uninstall -y d",
        "!{sys.executable} -m pip install e\n!pip install {computed}",
        "%%bash\napt-get install -y swig\npip3 install f",
    )
    spec = read(notebook(*cells, outputs=[log]), "My Notebook.ipynb")
    assert texts(spec) == ["a==3", "b>=2", "c", "e", "f", "tensorflow==1.*"]
    assert spec.python == "3.7"
    assert "{computed}" in messages(spec, "not-locked")


def test_a_script_has_its_metadata_or_else_its_imports():
    block = '# /// script\n# requires-python = ">=3.9"\n# dependencies = ["a"]\n# ///\n'
    spec = read(block + "import numpy", "tool.py")
    assert (texts(spec), spec.requires_python, spec.imports) == (["a"], ">=3.9", ())
    assert [i.requirement for i in read("import os, cv2", "tool.py").imports] == ["opencv-python"]


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("environment.yml", "dependencies:\n  - a\n - b", 3, "not valid YAML"),
        ("environment.yml", "dependencies:\n  - pip: a", 2, "expected a list"),
        ("environment.yml", "name: x", 0, "needs a `dependencies:` list"),
        ("pyproject.toml", "[project]\nname = ", 2, "not valid TOML"),
        ("pyproject.toml", '[project]\ndependencies = "a"', 2, "must be a list"),
        ("pyproject.toml", '[project]\ndependencies = [\n"a",\n"b c"]', 4, "not a requirement"),
        ("pyproject.toml", '[dependency-groups]\na = [{include-group = "a"}]', 2, "itself"),
        ("Pipfile", '[packages]\n\na = "newest"', 3, "not a requirement"),
        ("Pipfile.lock", '{\n"default": }', 2, "not valid JSON"),
        ("pylock.toml", 'lock-version = "2.0"', 1, "not one that envpin reads"),
        ("setup.cfg", "install_requires = a", 1, "not a valid setup.cfg"),
        ("setup.py", "print 'old'\nsetup(", 2, "never closed"),
        ("setup.PY", "setup()", 0, "only as setup.py"),
        ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nversion = "1"', 2, "no `name`"),
        ("x.ipynb", "[]", 1, "expected a JSON object"),
        ("x.py", "\n# /// script\n# dependencies = []", 2, "no closing"),
        ("x.toml", "format = 1\npython = 3.10", 2, "must be a string"),
        ("x.toml", "format = 1\n\nrequirments = {}", 3, "unknown key"),
        ("x.toml", 'format = 1\nextends = "x.toml"', 2, "in a circle"),
        ("x.toml", "format = 2", 1, "newer than this envpin"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(name, text, line, cause):
    error = refusal(text, name)
    assert error.where == (f"{name}:{line}" if line else name)
    assert cause in error.message


def test_a_profile_overrides_the_one_that_it_extends():
    base = 'format = 1\npython = "3.7"\n[requirements]\n"a<2" = "old"\nb = "plots"\nc = "logs"'
    write({"base.toml": base, "check.py": "import a"})
    own = 'format = 1\nextends = "base.toml"\nsmoke = "check.py"\nwithout = ["b"]\n'
    spec = read(own + '[requirements]\n"a==3" = "new"', "mine.toml")
    assert [(n.text, n.reason) for n in spec.requirements] == [("a==3", "new"), ("c", "logs")]
    assert (spec.python, spec.without, spec.smoke) == ("3.7", ("b",), "import a")


def test_a_misspelt_source_gets_a_suggestion():
    write({"requirements.txt": "a"})
    with pytest.raises(InputError) as caught:
        read_source("requirments.txt")
    assert caught.value.hint == "did you mean `requirements.txt`?"


def test_a_profile_says_why_it_is_not_for_a_platform():
    write({"base.toml": 'format = 1\n[not-for]\nmacos-arm64 = "no wheel"'})
    text = 'format = 1\nextends = "base.toml"\n[not-for]\nwindows-x86_64 = "no fork"'
    assert read(text, "p.toml").not_for == {"macos-arm64": "no wheel", "windows-x86_64": "no fork"}
    assert read("format = 1", "p.toml").not_for == {}
    assert refusal(text.replace("x86_64", "x"), "p.toml").where == "p.toml:4"
