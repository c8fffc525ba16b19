import json
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from packaging.pylock import Pylock
from uv import find_uv_bin

from envpin.commands import pre_commit
from envpin.lockfile import store
from envpin.model.lock import Package
from envpin.model.places import Indexes, Origin
from envpin.model.system import System
from envpin.model.target import Target
from envpin.outputs.folder import render
from envpin.outputs.requirements import standalone_requirements
from tests.environments.stack import committed, held, output_of, source_tree
from tests.outputs.locks import folder, lock_of, repository, resolution, sdist, wheel
from tests.support.programs import needs


@pytest.fixture
def export(envpin):
    return lambda name, *flags, **more: envpin("export", "lock", "--format", name, *flags, **more)


def save(*resolutions, **more):
    lock = lock_of(*resolutions, **more)
    store.write(Path("lock"), lock, render)


def two_platforms():
    a = wheel("a", asked=("a",), extras=("x",))
    linux = resolution(
        a, sdist("b", via=("a",), compiles=True), system=System(apt=("libgl1",), conda=("libgl",))
    )
    save(linux, resolution(a, wheel("win", via=("a",)), platform="windows-x86_64"))


def pins(text):
    return [line.rstrip(" \\") for line in text.splitlines() if line[:1].isalpha()]


def test_one_platform_has_no_markers(export):
    two_platforms()
    assert pins(export("requirements", "--platform", "windows-x86_64").stdout) == [
        "a[x]==1.0",
        "win==1.0",
    ]
    assert pins(export("constraints").stdout) == [
        "a==1.0",
        "b==1.0 ; platform_system == 'Linux'",
        "win==1.0 ; platform_system == 'Windows'",
    ]
    assert "not for macos-arm64" in export("conda", "--platform", "macos-arm64", status=2).stderr
    assert "Linux" in export("dockerfile", "--platform", "windows-x86_64", status=2).stderr


def test_conda_says_when_it_covers_only_one_platform(export):
    two_platforms()
    result = export("conda")
    assert "libgl" in yaml.safe_load(result.stdout)["dependencies"]
    assert "this is for linux-x86_64" in result.stderr


def test_a_requirement_that_cannot_be_hashed_is_not_dropped_silently(export):
    save(resolution(repository("g")))
    result = export("requirements", "-q")
    assert "no hash can pin g" in result.stderr and "--hash" not in result.stdout
    assert any(line.startswith("g @ git+") for line in result.stdout.splitlines())


def test_uv_installs_the_pylock(stack, export):
    stack.lock(stack.wheel("a"), stack.wheel("b"))
    export("pylock", "--out", "out/")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    install = ["pip", "install", "--no-config", "--no-cache", "-p", "env", "-r", "out/pylock.toml"]
    subprocess.run([find_uv_bin(), *install], check=True)
    assert held() == ["a-1.0", "b-1.0"]


def test_pylock_is_valid_for_every_kind_of_package(stack, export):
    stack.lock(stack.sdist("b", []), repository("g", ref="main"), folder("m", "../src"))
    password_url = stack.index.url.replace("//", "//user:hunter2@")
    export("pylock", "--out", "out/pylock.toml", "--index-url", password_url)
    text = Path("out/pylock.toml").read_text()
    b, g, m = Pylock.from_dict(tomllib.loads(text)).packages
    assert b.sdist.url == f"{stack.index.root}/files/b-1.0.tar.gz"
    assert (g.vcs.commit_id, m.directory.path) == ("a" * 40, "../src")
    assert "hunter2" not in text


def test_pylock_names_a_file_that_is_gone(stack, export):
    stack.lock(stack.wheel("a"))
    stack.index.projects["a"].clear()
    assert "a-1.0-py2.py3-none-any.whl" in export("pylock", status=1).stderr


def test_the_bill_of_materials_has_the_graph_and_build_tools(export):
    two_platforms()
    bom = json.loads(export("cyclonedx").stdout)
    scopes = {component["purl"]: component["scope"] for component in bom["components"]}
    assert (scopes["pkg:pypi/b@1.0"], scopes["pkg:pypi/wheel@0.37.1"]) == ("required", "excluded")
    edges = {edge["ref"]: edge["dependsOn"] for edge in bom["dependencies"]}
    assert (edges["environment"], edges["a==1.0"]) == (["a==1.0"], ["b==1.0", "win==1.0"])


def test_the_bill_of_materials_has_the_commit_of_a_local_repository(export):
    save(resolution(repository("g", "../repo")))
    (component, *_) = json.loads(export("cyclonedx").stdout)["components"]
    assert component["pedigree"] == {"commits": [{"uid": "a" * 40}]}


def test_the_workflow_covers_each_platform(export):
    two_platforms()
    Path(".git").mkdir()
    job = yaml.safe_load(export("github-actions").stdout)["jobs"]["verify"]
    matrix = [(row["runner"][:3], row["apt"]) for row in job["strategy"]["matrix"]["include"]]
    assert (matrix, job["env"]["LOCK"]) == ([("ubu", "libgl1"), ("win", "")], "lock")
    assert [step["run"].split()[1] for step in job["steps"][-2:]] == ["check", "verify"]


@pytest.mark.parametrize("source", ["", "envpin"])
def test_the_workflow_never_installs_envpin_by_name(export, source):
    save(resolution(), indexes=Indexes("https://u:${TOKEN}@h.test/simple"))
    job = yaml.safe_load(export("github-actions").stdout)["jobs"]["verify"]
    assert job["env"]["TOKEN"] == "${{ secrets.TOKEN }}"
    script = f"PATH=; ENVPIN_SOURCE={source}\n{job['steps'][2]['run']}"
    needs("sh")
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:9]) == (1, "::error::")


def test_the_dev_container_finds_the_dockerfile(export):
    save(resolution(folder("m", "..")))
    export("devcontainer", "--out", ".devcontainer/devcontainer.json")
    build = json.loads(Path(".devcontainer/devcontainer.json").read_text())["build"]
    assert Path(".devcontainer", build["dockerfile"]).samefile("lock/Dockerfile")
    assert build["options"] == ["--build-context", "local-1=${localWorkspaceFolder}/."]


def test_apptainer_copies_what_it_installs_and_keeps_no_compiler(export):
    two_platforms()
    text = export("apptainer").stdout
    copied = re.findall(r'^    "(\S+)" "', text, re.MULTILINE)
    assert copied == re.findall(r" -r (\S+)", text)
    assert all(Path("lock", path).is_file() for path in copied)
    building, final = text.split("Stage: final")
    assert ("build-essential" in building, "build-essential" in final) == (True, False)


def test_the_locks_own_files_are_not_overwritten(export):
    two_platforms()
    assert "lock's own files" in export("requirements", "--out", "lock", status=2).stderr


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_local_repository_is_found_from_the_locks_folder(stack, envpin, tmp_path):
    commit = committed(source_tree(tmp_path / "my repo", "g"))
    origin = Origin("git", "../my repo", commit=commit)
    stack.lock(Package("g", "1.0", origin=origin, build=(stack.maker(),)))
    envpin("sync", "lock", "--venv", "env")
    assert held() == ["g-1.0"]
    line = Path("lock/requirements-direct.txt").read_text().splitlines()[1]
    assert line == f"git+file://${{PWD}}/../my%20repo@{commit}#egg=g"
    assert "--build-context 'local-1=../my repo'" in Path("lock/Dockerfile").read_text()


@pytest.mark.parametrize("platform", ["linux-x86_64", "windows-x86_64"])
def test_only_windows_is_told_to_set_the_variable_of_a_local_repository(stack, platform):
    package = Package("g", "1.0", origin=Origin("git", "../repo", commit="a" * 40))
    lock = stack.lock(package).lock
    resolution = replace(lock.resolution(), target=Target("3.10", platform))
    text = standalone_requirements(replace(lock, resolutions=(resolution,)))
    assert ("$env:PWD = " in text) == (platform == "windows-x86_64")


def test_the_commands_in_requirements_txt_install_it(stack):
    old, new = stack.sdist("old", [stack.maker("1.0")]), stack.sdist("new", [stack.maker("2.0")])
    stack.lock(stack.wheel("a", requires=["left-out"]), new, old)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    text = Path("lock/requirements.txt").read_text()
    for arguments in re.findall(r"^# +python -m pip (.*)", text, re.MULTILINE):
        pip = [sys.executable, "-m", "pip", "--python", "../env", *arguments.split()]
        subprocess.run(pip, cwd="lock", check=True)
    assert held() == ["a-1.0", "new-1.0", "old-1.0"]
    assert output_of("import old, new; print(old.built_by, new.built_by)") == "1.0 2.0"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_hook_checks_every_tracked_lock(index, lock):
    index.wheel("a", "1.0")
    lock("a\n")
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "lock"], check=True)
    assert pre_commit.main([]) == 0
    Path("lock/requirements.txt").write_text("edited")
    assert pre_commit.main([]) == 1
