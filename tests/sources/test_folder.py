import json
from datetime import date
from pathlib import Path

import pytest

from envpin.model.errors import InputError
from envpin.sources import limits
from envpin.sources.source import read_source
from tests.sources.sources import accented_folder, commit, git, messages, notebook, texts, write
from tests.support.reports import failure, found, snapshot


def project(files, **selection):
    return read_source(str(write(files, "project")), **selection)


def setup_py(**keywords):
    return f"from setuptools import setup\nsetup(name='demo', **{keywords!r})"


def imported(spec):
    hints = spec.hints
    return [hints.get(i.requirement, i.requirement) or f"?{i.module}" for i in spec.imports]


@pytest.fixture
def lock_folder(envpin):
    def run(*flags, folder="project", status=0):
        flags += ("--platform=linux-x86_64", "--no-rules", "--out=lock", "--json")
        return json.loads(envpin("lock", folder, *flags, status=status).stdout)

    return run


@pytest.mark.parametrize(
    ("files", "chosen", "passed_over"),
    [
        (
            {
                "requirements.txt": "a",
                "setup.py": setup_py(install_requires=["b"]),
                "setup.cfg": "",
            },
            "requirements.txt",
            "setup.py",
        ),
        ({"requirements.txt": "", "setup.py": setup_py(install_requires=["a"])}, "setup.py", ""),
        ({"setup.py": setup_py(), "src/requirements.txt": "a"}, "src/requirements.txt", ""),
        (
            {"docker/conda_env.yml": "dependencies:\n- a", "requirements-dev.txt": "b"},
            "docker/conda_env.yml",
            "requirements-dev.txt",
        ),
        (
            {"requirements/base.txt": "a", "requirements/test.txt": "b", "docs/reqs.txt": "c"},
            "requirements/base.txt",
            "requirements/test.txt",
        ),
        (
            {
                "environment.yml": "dependencies:\n- python=3.6\n- sphinx=2",
                ".readthedocs.yml": "conda:\n  environment: environment.yml",
                "pyproject.toml": "[project]\nname = 'p'\ndependencies = ['a']",
            },
            "pyproject.toml",
            "environment.yml",
        ),
        (
            {"environment.yml": "dependencies:\n- pip:\n  - -r reqs.txt", "reqs.txt": "a"},
            "environment.yml",
            "",
        ),
        (
            {
                "My Run.ipynb": notebook("!pip install a"),
                ".ipynb_checkpoints/A.ipynb": notebook("!pip install b"),
            },
            "My Run.ipynb",
            "",
        ),
    ],
)
def test_one_declaration_is_chosen_and_the_rest_are_named(files, chosen, passed_over):
    spec = project(files)
    assert texts(spec) == ["a"]
    said = f"the requirements were read from {chosen}"
    assert messages(spec, "source") == said + f"; passed over: {passed_over}" * bool(passed_over)


def test_an_extra_chooses_the_file_that_has_it():
    files = {"requirements.txt": "a", "setup.py": setup_py(extras_require={"x": ["b"]})}
    assert texts(project(files, extras=["x"])) == ["b"]


@pytest.mark.parametrize(
    ("files", "python"),
    [
        ({".python-version": "3.6.9\n", "Dockerfile": "FROM python:3.9"}, "3.6"),
        ({"runtime.txt": "python-3.10.4"}, "3.10"),
        ({"Dockerfile": "# python3.5\nFROM python:3.7-slim"}, "3.7"),
        ({"README.md": "conda create -n x python=3.8"}, "3.8"),
        ({"README.md": "Tested with Python 3.5 and 3.6."}, "3.6"),
        ({"README.md": "Needs Python 3.5+"}, ""),
        ({"demo.ipynb": notebook("1", python="3.7.4")}, "3.7"),
        ({"setup.py": setup_py(classifiers=["Programming Language :: Python :: 3.6"])}, "3.6"),
        ({"run.py": "print 'hello'"}, "2.7"),
        ({"run.py": "import cPickle"}, "2.7"),
        ({"run.py": "print(f'{1}')", "README.md": "Python 2.7"}, ""),
        ({"requirements.txt": "funcsigs==1.0\nfutures==3.1\nipaddress==1.0"}, "2.7"),
        ({"requirements.txt": "enum34==1.1"}, ""),
    ],
)
def test_the_python_comes_from_the_best_evidence(files, python):
    assert project({"requirements.txt": "a", **files}).python == python


def test_the_date_is_a_persons_last_change_to_the_declaration_or_work_on_the_code():
    code = "".join(f"setting_{number} = compute_something({number})\n" for number in range(200))
    commit("project", {"requirements.txt": "a==1"}, day="2018-03-04")
    commit("project", {"run.py": code}, day="2019-05-06")
    commit("project", {"run.py": code + "# a typo was here\n"}, day="2021-01-01")
    commit("project", {"requirements.txt": "a==2"}, day="2022-01-01", author="dependabot[bot]")
    assert read_source("project").committed == date(2019, 5, 6)
    assert read_source("project/requirements.txt").committed == date(2018, 3, 4)


def test_with_no_declaration_the_date_is_the_codes():
    commit("project", {"run.py": "import numpy"}, day="2017-03-04")
    commit("project", {"README.md": "Archived."}, day="2023-01-01")
    assert read_source("project").committed == date(2017, 3, 4)


def test_a_shallow_clone_is_pointed_out():
    commit("project", {"requirements.txt": "a"}, day="2018-03-04")
    commit("project", {"README.md": "x"}, day="2023-01-01")
    git(".", "clone", "-q", "--depth=1", Path("project").resolve().as_uri(), "shallow")
    assert "shallow" in messages(read_source("shallow"), "shallow-clone")


@pytest.mark.parametrize(("author", "status"), [("dependabot[bot]", 0), ("Ada", 1)])
def test_only_a_bots_pin_gives_way_in_a_conflict(index, lock_folder, author, status):
    index.wheel("app", "1", ["low"])
    index.wheel("app", "2", ["low>=2"])
    index.wheel("low", "1")
    commit("project", {"requirements.txt": "app==1\nlow==1\n"})
    commit("project", {"requirements.txt": "app==2\nlow==1\n"}, author=author)
    report = lock_folder("--python=3.7", status=status)
    if status:
        assert "app 2 needs low>=2" in failure(report)
    else:
        assert report["packages"] == {"app": "1", "low": "1"}
        assert "app==2 (raised by a bot)" in found(report, "guess")[0]["message"]


def test_imports_leave_out_the_standard_library_and_the_projects_own():
    code = """\
        import os, constants, cv2, mystery
        from . import sibling
        from helpers.io import load
        from datasets.cifar import images
        from google.protobuf import message
        try:
            import pygame
        except ImportError:
            pass
        def later():
            import flask
    """
    own = dict.fromkeys(("constants.py", "lib/helpers/io.py", "datasets/cifar.py"), "")
    aside = {"tests/check.py": "import pytest", "env/pyvenv.cfg": "", "env/x.py": "import django"}
    spec = project({"run.py": code, **own, **aside})
    assert imported(spec) == ["opencv-python", "protobuf", "?mystery"]
    assert spec.imports[0].where == str(Path("project/run.py:1"))
    assert "flask, pygame" in messages(spec, "optional-import")


def test_a_folder_named_after_a_framework_does_not_hide_it():
    assert imported(project({"torch/utils.py": "from torch.utils import data"})) == ["torch"]


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("try:\n import ujson\nexcept ImportError:\n import simplejson", ["simplejson"]),
        ("try:\n import ujson\nexcept ImportError:\n raise SystemExit('install it')", ["ujson"]),
        ("try:\n import ujson\nexcept ImportError:\n from inhouse import ujson", ["ujson"]),
        ("try:\n import json\nexcept ImportError:\n import simplejson", []),
        ("import keras", ["keras", "tensorflow"]),
        ("import keras, theano", ["keras", "theano"]),
    ],
)
def test_what_the_code_cannot_run_without(code, needed):
    assert imported(project({"run.py": code})) == needed


@pytest.mark.parametrize(
    ("day", "python", "requirement"),
    [(date(2018, 1, 1), "3.6", "tensorflow"), (date(2023, 1, 1), "", "tensorflow<2")],
)
def test_the_date_weighs_the_hints_and_a_recorded_one_replaces_gits(day, python, requirement):
    files = {"run.py": "import tensorflow as tf\ntf.Session()", "a.ipynb": notebook(python="3.6.1")}
    commit("project", files, day="2020-06-01")
    spec = read_source("project", committed=day)
    assert (spec.committed, spec.python, imported(spec)) == (day, python, [requirement])


@pytest.mark.parametrize(
    ("name", "text", "requirement"),
    [
        ("README.md", "It needs TensorFlow r1.0.", "tensorflow==1.0.*"),
        ("README.md", "supports Tensorflow from version 1.4 to 1.14", "tensorflow==1.14.*"),
        ("README.md", "`pip install tensorflow-gpu==1.13.1`", "tensorflow==1.13.1"),
        ("README.md", "TensorFlow 1.2 or later", "tensorflow>=1.2"),
        ("Dockerfile.cpu", "FROM tensorflow/tensorflow:1.12.0-py3", "tensorflow==1.12.0"),
        ("other.py", "x = tf.placeholder(1)", "tensorflow<2"),
        ("other.py", "from tensorflow.contrib import slim", "tensorflow<2"),
        ("other.py", "if old:\n    from tensorflow.contrib import slim", "tensorflow"),
        ("other.py", "import tensorflow.compat.v1 as tf\ntf.Session()", "tensorflow"),
        ("other.py", "'Once a tf.Session'  # and tf.contrib", "tensorflow"),
    ],
)
def test_an_import_takes_its_version_from_a_hint(name, text, requirement):
    assert imported(project({"run.py": "import tensorflow", name: text})) == [requirement]


def test_a_hint_dates_an_open_declaration_and_only_limits_another():
    readme = {"README.md": "pip install a==2.1.0 b==1.0 c==1.0 other==1.0"}
    spec = project({"requirements.txt": "a\nb==3\nc>=2", **readme})
    assert [(claim.kind, claim.allows) for claim in spec.claims] == [
        ("hint", "a==2.1.0"),
        ("limit", "b==1.0.*"),
        ("limit", "c==1.0.*"),
    ]


def test_an_unknown_module_is_sought_only_under_a_name_that_the_project_gives():
    readme = "```\npip install -U odd-tool\npip install -e local_thing\n```"
    spec = project({"run.py": "import odd_tool, local_thing, other", "README.md": readme})
    assert imported(spec) == ["?local_thing", "odd-tool", "?other"]


def test_extras_and_stray_imports_of_hard_packages_are_only_mentioned():
    files = {f"demo/m{n}.py": "" for n in range(12)} | {"demo/x.py": "import mpi4py, pandas, tqdm"}
    files["setup.py"] = setup_py(install_requires=["a"], extras_require={"plot": ["pandas"]})
    spec = project(files)
    assert imported(spec) == ["tqdm"]
    assert {f.hint for f in spec.findings if f.code == "optional-import"} == {
        "to lock it, add --with mpi4py",
        "to lock it, add --with pandas",
    }


def test_imports_are_added_only_if_missing_and_confirmed_by_the_wheel(index, lock_folder):
    index.wheel("app", "1", ["numpy"])
    index.wheel("numpy", "1")
    index.wheel("pyyaml", "1", files={"yaml/__init__.py": ""})
    index.wheel("tqdm", "1", files={"something_else.py": ""})
    index.wheel("mystery", "1")
    write(
        {"requirements.txt": "app", "run.py": "import numpy, yaml\nimport tqdm, mystery"}, "project"
    )
    report = lock_folder("--python=3.7")
    assert set(report["packages"]) == {"app", "numpy", "pyyaml"}
    assert [finding["packages"] for finding in found(report, "import")] == [["pyyaml"]]
    assert [f["message"].split()[3] for f in found(report, "unresolved-import")] == [
        "mystery,",
        "tqdm,",
    ]
    assert not any("mystery" in path for path, _ in index.requests)
    assert "pyyaml" not in lock_folder("--without=pyyaml")["packages"]


@pytest.mark.parametrize(("python", "added"), [("3.6", {"dataclasses"}), ("3.7", set())])
def test_the_standard_library_is_the_targets(index, lock_folder, python, added):
    index.wheel("dataclasses", "1")
    index.wheel("six", "1")
    write({"run.py": "import dataclasses, six"}, "project")
    assert set(lock_folder(f"--python={python}")["packages"]) == {"six"} | added


def test_a_project_that_declares_nothing_gets_the_versions_of_its_day(index, lock_folder):
    for version, day in (("1.0.1", "2017-03-08"), ("1.1.0", "2017-04-21")):
        index.wheel("tensorflow", version, ["numpy"], date=day)
    for version, day in (("1.12", "2017-01-15"), ("1.19", "2020-06-20")):
        index.wheel("numpy", version, date=day)
    write({"net.py": "import tensorflow as tf\nprint 1", "README.md": "TensorFlow r1.0"}, "project")
    report = lock_folder()
    assert (report["python"], report["packages"]) == (
        "2.7",
        {"numpy": "1.12", "tensorflow": "1.0.1"},
    )


def test_a_hint_that_cannot_be_met_is_loosened(index, lock_folder):
    index.wheel("torch", "1.0")
    write({"run.py": "import torch", "README.md": "PyTorch 0.4.1"}, "project")
    report = lock_folder("--python=3.7")
    assert report["packages"] == {"torch": "1.0"}
    assert "torch==0.4.1 (README.md) has no usable release" in found(report, "guess")[0]["message"]
    assert "torch==0.4.1" not in found(report, "import")[0]["message"]


def test_a_folder_gives_the_same_lock_wherever_and_however_it_is_saved(
    index, lock_folder, tmp_path, monkeypatch
):
    index.wheel("a", "1")
    index.wheel("numpy", "1.2.0")
    files = {"requirements.txt": "a\n", "run.py": "import numpy\nimport odd\n"}
    files |= {"README.md": "pip install numpy==1.2.0\n", ".python-version": "3.7\n"}
    locks = []
    for place, encoding in (("a", "utf-8"), (accented_folder(), "utf-8-sig"), ("b", "utf-16")):
        ending = "\n" if place == "a" else "\r\n"
        saved = {name: text.replace("\n", ending).encode(encoding) for name, text in files.items()}
        monkeypatch.chdir(write(saved, tmp_path / place))
        assert lock_folder(folder=".")["packages"] == {"a": "1", "numpy": "1.2.0"}
        assert not lock_folder(folder=".")["changed"]
        locks.append(snapshot())
    assert locks[0] == locks[1] == locks[2]


def test_a_folder_with_nothing_or_too_much_is_refused(monkeypatch):
    with pytest.raises(InputError, match="no dependency file and no Python code"):
        project({"notes.txt": "hello"})
    monkeypatch.setattr(limits, "CODE_FILES", 2)
    with pytest.raises(InputError, match="more than 2 Python files"):
        project({f"{name}.py": "" for name in "abc"})


def test_a_shallow_clone_finds_its_lock_current(index, lock_folder, envpin, monkeypatch):
    index.wheel("tensorflow", "1.8", date="2018-04-01")
    code = "import tensorflow as tf\ntf.Session()"
    commit("project", {"run.py": code, "a.ipynb": notebook(python="3.6.1")}, day="2018-05-01")
    monkeypatch.chdir("project")
    lock_folder(folder=".")
    commit(".", {}, day="2024-01-01")
    git(".", "clone", "-q", "--depth=1", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    envpin("check", "lock")
    assert not lock_folder(folder=".")["changed"]
