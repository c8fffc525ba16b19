"""The files of pixi, conda-lock, tox, Docker and Binder."""

from pathlib import Path

import pytest

from envpin.model.requirement import parse
from envpin.model.target import Target
from envpin.sources.source import read_source
from tests.sources.sources import commit, messages, read, refusal, texts, told, write

FORGE, FILES = "https://conda.example/conda-forge", "https://files.example/packages"


def on(spec, platform="linux-x86_64"):
    wanted = (parse(need.text) for need in spec.requirements)
    return [each.name + each.specifier for each in wanted if each.applies(Target("3.9", platform))]


def native(spec):
    return [entry.spec for entry in spec.conda.entries if not entry.distribution]


PIXI = """
    [workspace]
    channels = ["conda-forge", {channel = "seqtools", priority = 1}]
    [dependencies]
    python = "3.9.*"
    alpha = "1.*"
    ffmpeg = "*"
    aligner = {version = ">=2", channel = "seqtools"}
    [target.win.dependencies]
    alpha = "==2.0"
    [pypi-dependencies]
    beta = {version = ">=2", extras = ["fast"]}
    [feature.plot.dependencies]
    matplotlib-base = "*"
    [feature.lint.pypi-dependencies]
    gamma = "*"
    [environments]
    default = ["plot"]
    style = {features = ["lint"], no-default-feature = true}
"""


def test_a_pixi_manifest():
    spec = read(PIXI, "pixi.toml")
    assert on(spec) == ["alpha==1.*", "beta>=2", "matplotlib"]
    assert on(spec, "windows-x86_64")[0] == "alpha==2.0"
    assert (spec.python, native(spec)) == ("3.9", ["ffmpeg", "aligner >=2"])
    assert spec.conda.channels == {"seqtools": "pixi.toml:3"}


def test_pixis_features_and_environments_are_groups():
    assert on(read(PIXI, "pixi.toml", groups=["style"])) == ["gamma"]
    assert on(read(PIXI, "pixi.toml", groups=["lint"]))[1:] == ["beta>=2", "gamma", "matplotlib"]


def test_pixis_tables_in_pyproject():
    text = """
        [project]
        name = "pond"
        dependencies = ["alpha"]
        [dependency-groups]
        test = ["gamma"]
        [tool.pixi.dependencies]
        beta = "<3"
        [tool.pixi.pypi-dependencies]
        pond = {path = ".", editable = true}
        [tool.pixi.environments]
        ci = ["test"]
    """
    assert on(read(text, "pyproject.toml")) == ["alpha", "beta<3"]
    assert on(read(text, "pyproject.toml", groups=["ci"])) == ["alpha", "beta<3", "gamma"]


def pixi_lock(*more):
    conda = {
        "linux-64/python-3.9.1-h1_0": "[libffi]",
        "linux-64/alpha-1.0-py39_0": "[python >=3.9, libjpeg, sox]",
        "linux-64/libjpeg-9-h1_0": "[]",
        "linux-64/sox-14-h1_0": "[]",
        "linux-64/aligner-2.0-0": "[]",
        "win-64/alpha-1.1-py39_0": "[python]",
    }
    addresses = {f"conda: {FORGE}/{file}.conda": f"depends: {v}" for file, v in conda.items()}
    addresses |= {f"pypi: {url}": f"name: {name}\n  version: '2.0'" for name, url in more}

    def listed(subdir):
        return "".join(f"      - {a}\n" for a in addresses if subdir in a or "pypi" in a)

    return (
        "version: 6\nenvironments:\n  default:\n    packages:\n"
        f"      linux-64:\n{listed('linux-64')}      win-64:\n{listed('win-64')}packages:\n"
        + "".join(f"- {address}\n  {rest}\n" for address, rest in addresses.items())
    )


def test_a_pixi_lock_keeps_the_libraries_that_were_asked_for():
    spec = read(pixi_lock(("beta", f"{FILES}/beta-2.0-py3-none-any.whl")), "pixi.lock")
    assert on(spec) == on(spec, "macos-arm64") == ["alpha==1.0", "beta==2.0"]
    assert on(spec, "windows-x86_64") == ["alpha==1.1", "beta==2.0"]
    assert (spec.python, native(spec)) == ("3.9", ["aligner ==2.0"])
    write({"pixi.toml": '[dependencies]\nsox = "*"\n'})
    assert native(read_source("pixi.lock")) == ["sox ==14", "aligner ==2.0"]


def test_a_locked_package_from_elsewhere_keeps_its_address():
    private = ("beta", "https://wheels.example/beta-2.0-py3-none-any.whl")
    cloned = ("gamma", f"git+https://git.example/gamma.git?rev=main#{'a' * 40}")
    origins = {n.name: n.origin for n in read(pixi_lock(private, cloned), "pixi.lock").requirements}
    assert origins["beta"].location == private[1]
    assert (origins["gamma"].location, origins["gamma"].ref) == (cloned[1][4:33], "a" * 40)


def test_conda_locks_categories_are_groups():
    text = """\
        version: 1
        metadata: {}
        package:
        - {name: alpha, version: '1.10', manager: conda, platform: osx-64, category: main}
        - {name: beta, version: '2.0', manager: pip, platform: osx-64, category: dev}
    """
    assert on(read(text, "frozen.yml")) == ["alpha==1.10"]
    assert on(read(text, "conda-lock.yml", groups=["dev"])) == ["alpha==1.10", "beta==2.0"]


def test_a_metapackage_does_not_take_its_distribution_to_the_native_layer():
    spec = read("# platform: linux-64\nal-pha=1.0=hd8ed1ab_0\nal_pha=1.0=pyha770c72_0\n")
    assert (texts(spec), native(spec)) == (["al-pha==1.0"], [])


TOX = """
    [tox]
    envlist = py{27,38}-web{1,2}, docs
    [base]
    deps = alpha>={env:ALPHA:1.0}  # everywhere
    [testenv]
    deps =
        {[base]deps}
        -r{toxinidir}/more.txt
        web1: beta<2
        web2: beta>=2
        py27-!web2,docs: gamma
    [testenv:docs]
    deps = delta
"""


@pytest.mark.parametrize(
    ("selection", "python", "expected"),
    [
        ({}, "3.8", "alpha>=1.0 beta<2 more"),
        ({"python": "2.7"}, "2.7", "alpha>=1.0 beta<2 gamma more"),
        ({"groups": ["py27-web2"]}, "2.7", "alpha>=1.0 beta>=2 more"),
        ({"groups": ["docs"]}, "", "delta"),
    ],
)
def test_one_environment_of_tox(selection, python, expected):
    write({"more.txt": "more\n"})
    spec = read(TOX, "tox.ini", **selection)
    assert (spec.python, texts(spec)) == (python, expected.split())


def test_a_dockerfiles_commands_are_replayed():
    text = """\
        ARG PYTHON=3.7
        FROM golang AS unused
        RUN pip install unused
        FROM --platform=linux/amd64 python:${PYTHON}-slim AS builder
        ENV BETA 2.0
        run apt-get install -y ffmpeg && pip install alpha==0.9 \\
            # a comment
            "beta==$BETA" gone gamma==$UNSET
        RUN ["pip", "uninstall", "-y", "gone"]
        FROM python:$PYTHON
        COPY --from=builder /usr/local /usr/local
        RUN --mount=type=cache,target=/root <<END
        pip install alpha==1.0
        END
    """
    spec = read(text, "Dockerfile")
    assert (spec.python, texts(spec)) == ("3.7", ["alpha==1.0", "beta==2.0"])
    assert ("warning", "not-locked", "Dockerfile:6") in told(spec)
    assert "`ffmpeg`" in messages(spec, "not-locked")


@pytest.mark.parametrize(
    "steps",
    [
        "COPY lists/web.txt /tmp/r.txt\nRUN pip install -r /tmp/r.txt",
        "WORKDIR /app\nCOPY . .\nRUN cd lists && pip install -r web.txt",
        "COPY lists /lists/\nRUN conda env update -n base -f /lists/env.yml",
        "COPY lists/ /src\nWORKDIR /src\nRUN pip install -e .",
    ],
)
def test_a_dockerfile_finds_the_files_that_it_copied(steps):
    files = {
        "lists/web.txt": "alpha==1.0\n",
        "lists/env.yml": "dependencies: [alpha==1.0]\n",
        "docker/Dockerfile": f"FROM python:3.8\n{steps}\n",
        "lists/setup.py": "from setuptools import setup\nsetup(name='alpha')\n",
    }
    commit(".", files)
    (need,) = read_source("docker/Dockerfile").requirements
    assert need.origin.location.endswith("lists") if "-e ." in steps else need.text == "alpha==1.0"


def test_what_a_base_image_brings():
    assert texts(read("FROM pytorch/pytorch:1.7.1-cuda11.0\n", "Dockerfile")) == ["torch==1.7.1"]
    assert read("FROM ubuntu:18.04\nRUN apt-get install python3-pip", "Dockerfile").python == "3.6"
    assert "is not known" in messages(read("FROM pond/base\n", "Dockerfile"), "not-locked")


@pytest.mark.parametrize(
    ("name", "text", "where"),
    [
        ("Dockerfile", "FROM python\nRUN pip install a\n  b\n", "Dockerfile:3"),
        ("tox.ini", "[tox]\nenvlist\n", "tox.ini:2"),
        ("pixi.toml", "[dependencies]\na = '>>>'\n", "pixi.toml:2"),
        ("pixi.lock", "version: 5\npackages:\n- kind: conda\n", "pixi.lock:3"),
        ("apt.txt", "ffmpeg\n--force\n", "apt.txt:2"),
    ],
)
def test_a_fault_names_its_line(name, text, where):
    assert refusal(text, name).where == where


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Dockerfile", "FROM python\nRUN pip install alpha\n"),
        ("tox.ini", "[testenv]\ndeps=alpha\n"),
    ],
)
def test_a_folder_takes_these_only_for_want_of_another_file(name, text):
    write({name: text})
    assert texts(read_source(".")) == ["alpha"]
    write({"requirements.txt": "beta\n"})
    assert texts(read_source(".")) == ["beta"]


def test_binders_files():
    files = {"requirements.txt": "alpha\n", "postBuild": "pip install beta\n"}
    write({**files, "apt.txt": "# tools\nffmpeg\nlibgl1-mesa-glx\ntexlive-base\n"}, "binder")
    spec = read_source(".")
    assert [need.spec for need in spec.system.needs] == ["ffmpeg", "libgl"]
    assert spec.system.apt == ("texlive-base",)
    assert ("warning", "post-build", str(Path("binder/postBuild"))) in told(spec)
