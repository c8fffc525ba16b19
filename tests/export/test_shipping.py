"""What the Dockerfile, the other images and the workflow do with a project."""

import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from envpin.base.paths import profiles_folder
from envpin.knowledge.debian import portable
from envpin.lockfile import store
from envpin.model.lock import Package
from envpin.model.places import Indexes, Origin
from envpin.model.system import System
from envpin.outputs.folder import render
from envpin.outputs.layer import ACTIVATE, PREFIX, layer_files
from tests.environments.stack import PYTHON, source_tree
from tests.outputs.locks import folder, lock_of, resolution, sdist
from tests.outputs.test_project_script import lock_with
from tests.outputs.test_render import stages
from tests.sources.sources import write
from tests.support.programs import needs

PROJECT = {
    "setup.py": 'from setuptools import setup\nsetup(name="kit", version="1", packages=["kit"])',
    "kit/__init__.py": "answer = 42",
    "tests/test_kit.py": "import kit\nassert kit.answer == 42",
}


@pytest.fixture
def project(index, envpin, monkeypatch):
    for name in ("setuptools", "wheel"):
        index.wheel(name, "60.0")
    index.wheel("pytest", "7", files={"pytest.py": "exec(open('tests/test_kit.py').read())"})
    write(PROJECT, "my project")
    monkeypatch.chdir("my project")
    return lambda *words: envpin("lock", ".", "--python", PYTHON, "--out", "lock", *words)


def exported(envpin, name, *flags):
    return envpin("export", "lock", "--format", name, *flags).stdout


def test_the_project_comes_after_its_dependencies_and_is_never_copied_whole(project):
    project("--", "python", "tests/test_kit.py", "--token", "hunter2")
    text = Path("lock/Dockerfile").read_text()
    *_, dependencies, building, final = stages(text)
    assert "project" not in dependencies and final.startswith("FROM dependencies\n")
    assert "--build-context project=.. " in text and "--from=project " not in text
    assert "install/project-tools.txt" in building and "apt-get" not in text
    assert "setuptools==60.0" in Path("lock/install/project-tools.txt").read_text()
    command = json.loads(final.rpartition("CMD ")[2])
    assert command == ["sh", "-c", 'exec python tests/test_kit.py --token "${TOKEN?}"']
    assert "--no-build-isolation -e ..\n" in Path("lock/environment.yml").read_text()


def test_the_other_images_follow(project, envpin):
    project("--", "python", "-c", "print(1)\n#\n%post")
    container = json.loads(exported(envpin, "devcontainer"))
    assert "project=${localWorkspaceFolder}/." in container["build"]["options"]
    assert f"target={container['workspaceFolder']}," in container["workspaceMount"]
    text = exported(envpin, "apptainer")
    final = text.partition("Stage: final")[2]
    assert "/out/project /opt/project" in final and "/mnt/source" not in final
    needs("sh")
    script = final.partition("%runscript")[2].replace("/opt/project", ".")
    assert "%post" not in script
    path = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    done = subprocess.run(["sh", "-c", script], capture_output=True, env=path)
    assert b'"<string>", line 3' in done.stderr


def test_an_earlier_lock_still_exports_without_the_project(envpin):
    lock = lock_with("..", "..")
    store.write(Path("lock"), lock, lambda _: {"Dockerfile": "# envpin"})
    result = envpin("export", "lock", "--format", "dockerfile")
    assert "project.py" not in result.stdout and "gets no project" in result.stderr


@pytest.mark.parametrize("compiles", [False, True])
def test_only_an_sdist_that_compiles_brings_a_compiler(compiles):
    text = render(lock_of(resolution(sdist("a", compiles=compiles))))["Dockerfile"]
    assert ("apt-get" in text, "build-essential" in text) == (compiles, compiles)


def test_a_local_package_is_filtered_in_its_own_stage():
    files = render(lock_of(resolution(folder("m", "../my lib"))))
    (using,) = [stage for stage in stages(files["Dockerfile"]) if "local-1" in stage]
    assert using.startswith("FROM toolchain AS build-1") and "COPY --from=local-1" not in using
    assert "project.py copy /mnt/source '../my lib'" in using and "install/project.py" in files


@pytest.mark.parametrize(("numpy", "kept"), [("1.9.3", ""), ("1.15.4", ""), ("1.16.0", "-Lx")])
def test_old_numpy_gets_the_link_flags_in_ldshared(numpy, kept):
    needs("bash")
    write({"bin/gcc": "", f"lib/python3.6/site-packages/numpy-{numpy}.dist-info/A": ""}, "prefix")
    Path("prefix/bin/gcc").chmod(0o755)
    script = layer_files([])[ACTIVATE].replace(PREFIX, "prefix")
    command = ["bash", "-c", script, "-", "sh", "-c", 'echo "$LDFLAGS|$LDSHARED"']
    flags, shared = subprocess.check_output(command, env={"LDFLAGS": "-Lx"}, text=True).split("|")
    assert (flags, "-Lx" in shared) == (kept, not kept)


def test_a_download_has_a_dockerfile_that_names_only_its_own_files(stack, channel, envpin):
    from envpin.distributions.shipped import folder_digest

    pin = folder_digest(source_tree(Path("my lib"), "m"))
    local = Package(
        "m", "1.0", origin=Origin("path", "../my lib", sha256=pin), build=(stack.maker(),)
    )
    stack.lock(stack.wheel("a"), local, indexes=Indexes(extra_urls=(stack.index.url,)))
    if sys.platform != "linux":
        pytest.skip("the lock has no Linux platform")
    said = envpin("download", "lock", "saved").output
    assert "--network none --build-context saved=saved -t demo saved/image-demo" in said
    texts = {p.name: p.read_text() for p in Path("saved/image-demo").rglob("*") if p.is_file()}
    assert not re.search(r"http|apt-get|type=secret", "".join(texts.values()))
    (tree,) = re.findall(r'COPY --from=saved \["([^"]+)"', texts["Dockerfile"])
    assert (
        Path("saved", tree, "build.py").is_file()
        and f"../{tree}" in texts["requirements-direct.txt"]
    )
    assert all(
        "--find-links /saved" in run for run in re.findall(r"pip .* -r .*", texts["Dockerfile"])
    )


@pytest.mark.parametrize("words", [(), ("--", "python", "tests/test_kit.py")])
def test_the_workflow_fails_when_a_test_is_broken(project, envpin, words):
    needs("bash")
    project(*words)
    job = yaml.safe_load(exported(envpin, "github-actions"))["jobs"]["verify"]
    (row,), step = job["strategy"]["matrix"]["include"], job["steps"][-1]
    variables = os.environ | job["env"] | step.get("env", {}) | {"LOCK_PYTHON": row["python"]}
    script = f'envpin() {{ {shlex.quote(sys.executable)} -m envpin "$@"; }}\n{step["run"]}'
    assert subprocess.run(["bash", "-ec", script], env=variables).returncode == 0
    write({"kit/__init__.py": "answer = 'wrong'"})
    assert subprocess.run(["bash", "-ec", script], env=variables).returncode == 1


def test_the_workflow_installs_no_name_that_its_runner_lacks(envpin):
    needs("bash")
    system = System(apt=("libjpeg62-turbo", "libasound2", "only-on-debian"))
    store.write(Path("lock"), lock_of(resolution(system=system)), render)
    job = yaml.safe_load(exported(envpin, "github-actions"))["jobs"]["verify"]
    (step,) = [each for each in job["steps"] if "apt-get" in each.get("run", "")]
    runner = 'sudo() { echo "$@"; }; apt-get() { [[ $3 = libjpeg-dev || $3 = libasound2t64 ]]; }'
    variables = {"PACKAGES": job["strategy"]["matrix"]["include"][0]["apt"]}
    said = subprocess.check_output(["bash", "-ec", f"{runner}\n{step['run']}"], env=variables)
    assert said.endswith(b"recommends libasound2t64 libjpeg-dev\n")
    assert b"::warning::This runner has no package only-on-debian" in said


@pytest.mark.parametrize(
    ("base", "name"),
    [(None, "libgdal32"), ("ubuntu:24.04", "libgdal-dev"), ("python:3.10-trixie", "libgdal-dev")],
)
def test_an_image_gets_the_names_of_its_own_system(base, name):
    lock = lock_of(replace(resolution(), system=System(apt=("libgdal32",))), base_image=base)
    assert f"--no-install-recommends {name} " in render(lock)["Dockerfile"]


def test_the_rules_libraries_that_debian_13_renamed_have_a_lasting_name():
    rules = "".join(path.read_text("utf-8") for path in profiles_folder().rglob("*.toml"))
    moving = "cholmod|gdal|hdf5|icu|jpeg|ldap|magickwand|netcdf|poppler-cpp|proj|spatialindex"
    names = set(re.findall(rf"'(lib(?:{moving})[\w.-]*)'", "".join(re.findall("apt = .*", rules))))
    assert len(names) > 10 and all(name.endswith("-dev") for name in portable(names))
