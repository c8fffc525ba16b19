import re
import shlex
from dataclasses import replace

import pytest
import yaml
from packaging.requirements import Requirement

from envpin.model.lock import Departure, Package
from envpin.model.places import Indexes, Origin
from envpin.model.platforms import PLATFORMS
from envpin.model.system import System
from envpin.model.target import Target
from envpin.outputs.folder import output_findings, render
from tests.outputs.locks import TOOLS, file, folder, lock_of, repository, resolution, sdist, wheel


def entries(text):
    lines = text.replace("\\\n", "").splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()[:1] not in ("", "#")]


def commands(files):
    return re.findall(r"^#\s+(python -m pip .*)", files["requirements.txt"], re.MULTILINE)


def stages(dockerfile):
    return re.split(r"^(?=FROM )", "\n".join(entries(dockerfile)), flags=re.MULTILINE)[1:]


def test_requirements_have_hashes_extras_and_parents():
    a, b = wheel("a", asked=("a",)), wheel("b", via=("a",), extras=("fast",))
    text = render(lock_of(resolution(a, b)))["requirements.txt"]
    assert entries(text) == [
        f"a==1.0 --hash=sha256:{a.files[0].sha256}",
        f"b[fast]==1.0 --hash=sha256:{b.files[0].sha256}",
    ]
    assert text.endswith("    # via a\n")


@pytest.mark.parametrize("python", ["2.7", "3.10"])
def test_markers_give_each_platform_its_own_pins(python):
    resolutions = [
        resolution(
            wheel("common"),
            wheel("own", f"{number}.0"),
            wheel(f"for-{platform.partition('-')[0]}"),
            platform=platform,
            python=python,
        )
        for number, platform in enumerate(PLATFORMS)
    ]
    text = render(lock_of(*resolutions))["requirements.txt"]
    listed = [Requirement(line.partition(" --hash")[0]) for line in entries(text)]
    assert [r.marker for r in listed if r.name == "common"] == [None]
    for each in resolutions:
        environment = each.target.marker_environment()
        chosen = [r for r in listed if not r.marker or r.marker.evaluate(environment)]
        assert sorted(f"{r.name}{r.specifier}" for r in chosen) == sorted(
            package.pin for package in each.packages
        )


def test_sdists_with_equal_tools_share_a_build():
    other = (*TOOLS, wheel("cython", "0.29.36"))
    files = render(lock_of(resolution(sdist("a", build=other), sdist("b"), sdist("c"))))
    assert [command.split()[-1] for command in commands(files)] == [
        *("install/pip.txt", "install/build-1-tools.txt", "install/build-1.txt", "cython"),
        *("install/build-2-tools.txt", "install/build-2.txt", "wheel", "requirements.txt"),
    ]
    assert all("--require-hashes" in c for c in commands(files) if " install " in c)
    assert [line[0] for line in entries(files["install/build-2.txt"])] == ["b", "c"]


def test_direct_requirements_reach_every_file():
    archive = file("u-1.0.tar.gz")
    by_url = Package("u", "1.0", (archive,), origin=Origin("url", "https://h.test/u 1.tar.gz"))
    lock = lock_of(resolution(repository("g", subdirectory="py"), folder("m", "../.."), by_url))
    files = render(lock)
    git, url = (
        f"g @ git+https://git.test/repo.git@{'a' * 40}#subdirectory=py",
        "u @ https://h.test/u%201.tar.gz",
    )
    assert entries(files["requirements-direct.txt"]) == [git, "../.."]
    assert entries(files["requirements.txt"]) == [f"{url} --hash=sha256:{archive.sha256}"]
    conda = yaml.safe_load(files["environment.yml"])["dependencies"]
    assert conda[-2:] == ["git", {"pip": [git, "../..", url]}]
    assert "--build-context local-1=../.." in files["Dockerfile"]
    assert "--no-install-recommends git " in files["Dockerfile"]
    assert "conda-unhashed" in [finding.code for finding in output_findings(lock)]


def test_every_pip_step_knows_the_indexes():
    indexes = Indexes(extra_urls=("https://u:${TOKEN}@h.test/s",), find_links=("../my wheels",))
    package = wheel("a", index="https://cuda.test/cu110")
    files = render(lock_of(resolution(package, sdist("b")), indexes=indexes))
    for name in ("requirements.txt", "install/pip.txt", "install/build-1-tools.txt"):
        assert [shlex.split(line) for line in entries(files[name])[:3]] == [
            ["--extra-index-url", "https://u:${TOKEN}@h.test/s"],
            ["--find-links", "../my wheels"],
            ["--extra-index-url", "https://cuda.test/cu110"],
        ]
    assert "--mount=type=secret,id=TOKEN" in files["Dockerfile"]
    assert not re.search(r"(ARG|ENV) .*TOKEN", files["Dockerfile"])


@pytest.mark.parametrize(
    ("locked", "built_with", "spec"),
    [("44.1.1", "", "<60"), ("44.1.1", "44.1.1", "<58"), ("", "65.5.0", "<66"), ("70.0", "", "")],
)
def test_condas_setuptools_suits_the_lock(locked, built_with, spec):
    packages = [wheel("setuptools", locked)] if locked else []
    packages += [sdist("a", build=(wheel("setuptools", built_with),))] if built_with else []
    listed = yaml.safe_load(render(lock_of(resolution(*packages)))["environment.yml"])
    found = [item for item in listed["dependencies"] if str(item).startswith("setuptools")]
    assert found == [f"setuptools{spec}"] * bool(spec)


def test_a_departure_gives_the_command_that_keeps_it():
    lock = lock_of(resolution(wheel("a"), departures=(Departure("a", "b", "left-out"),)))
    (finding,) = output_findings(lock)
    assert finding.hint == "PIP_NO_DEPS=1 conda env create -f environment.yml"
    assert finding.hint in render(lock)["environment.yml"]


def test_a_platform_with_other_conda_packages_gets_its_own_file():
    linux = resolution(wheel("a"), system=System(conda=("libgl",)))
    files = render(lock_of(linux, resolution(wheel("a"), platform="macos-arm64")))
    assert "libgl" in files["environment.yml"]
    assert "libgl" not in files["environment-macos-arm64.yml"]


@pytest.mark.parametrize(
    ("python", "chosen", "base", "from_conda"),
    [
        ("3.10", None, "python:3.10-slim-bookworm", False),
        ("3.7", None, "python:3.7-slim-bookworm", False),
        ("3.10.4", None, "mambaorg/micromamba:2.3.2-debian12-slim", True),
        ("3.6", None, "mambaorg/micromamba:2.3.2-debian12-slim", True),
        ("3.6", "h.test:5000/python@sha256:ab", "h.test:5000/python@sha256:ab", False),
        ("3.10", "ubuntu:24.04", "ubuntu:24.04", True),
    ],
)
def test_the_base_image(python, chosen, base, from_conda):
    text = render(lock_of(resolution(python=python), base_image=chosen))["Dockerfile"]
    assert f"FROM --platform=linux/amd64 {base} AS base\n" in text
    assert ("micromamba create" in text) == from_conda


def test_the_final_image_has_libraries_but_no_compiler_or_root():
    system = System(apt=("libgl1",), build_apt=("swig",))
    parts = stages(render(lock_of(resolution(sdist("a"), system=system)))["Dockerfile"])
    final = parts[0] + parts[-1]
    assert parts[-1].startswith("FROM base\n")
    assert "libgl1" in final
    assert re.findall(r"^USER (.*)", final, re.MULTILINE)[-1] == "app"
    assert not re.search("swig|build-essential|ARG", final)
    assert "build-essential swig" in "".join(parts)


def test_cuda_is_installed_and_on_the_library_path():
    files = render(lock_of(resolution(system=System(cuda=("cudatoolkit=10.1", "cudnn>=7.6")))))
    environment = yaml.safe_load(files["environment.yml"])
    assert "cudnn>=7.6" in environment["dependencies"]
    assert environment["variables"] == {"LD_LIBRARY_PATH": "$ORIGIN/../lib"}
    assert "cudatoolkit=10.1 'cudnn>=7.6'" in files["Dockerfile"]
    assert 'ENV LD_LIBRARY_PATH="/opt/cuda/lib"' in files["Dockerfile"]


def test_platform_is_fixed_only_for_one_linux_and_needs_one():
    linux = resolution()
    both = lock_of(linux, replace(linux, target=Target("3.10", "linux-aarch64")))
    assert "--platform" not in render(both)["Dockerfile"]
    windows = lock_of(resolution(platform="windows-x86_64"))
    assert "Dockerfile" not in render(windows)
    assert [finding.code for finding in output_findings(windows)] == ["no-dockerfile"]
