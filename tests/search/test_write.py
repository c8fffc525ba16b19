"""`upgrade --write` edits the source so that plain pip passes, or else leaves it whole."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from envpin.model.platforms import host_platform
from envpin.sources.editing.files import SourceFile
from tests.environments.stack import PYTHON
from tests.search.world import finding, remedies, snapshot


@pytest.fixture
def project(world, envpin):
    """Write files and lock one. app needs a name that lib 2.0 dropped."""
    world.release("app", "1.0", "2020-01-15", "from lib import old", ["lib"])
    world.release("app", "1.1", "2020-03-15", "from lib import old", ["lib", "quiet"])
    world.series("lib", "1.0 1.1 2.0 2.1", "2.0", good="old = 1")
    world.series("calm", "1.0 2.0 3.0")
    world.series("quiet", "1.0 2.0")

    def lock(source, files, *flags):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())
        flags += ("--python", PYTHON, "--platform", host_platform(), "--as-of", "2020-01-20")
        envpin("lock", source, "--out", "lock", "--no-rules", *flags)

    return lock


def text_of(name):
    return Path(name).read_bytes().decode()


def assert_plain_pip_passes(name):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--target", "plain", "-r", name]
    subprocess.run([*pip, "--no-cache-dir", "--disable-pip-version-check"], check=True)
    variables = {**os.environ, "PYTHONPATH": "plain"}
    subprocess.run([sys.executable, "-S", "probe.py"], env=variables, check=True)


def test_included_files_are_edited_and_what_breaks_is_held(world, project):
    files = {"r.txt": "# ours\r\n-r more/base.txt\r\napp==1.0  # why\r\n-c limits.txt\r\n"}
    files |= {"more/base.txt": "calm<2\ncalm==0.1; python_version < '3'\n", "limits.txt": "gone==1"}
    project("r.txt", files)
    Path("r.txt").chmod(0o750)
    mode = Path("r.txt").stat().st_mode
    answer = world.upgrade("import app, calm", "--write")
    assert answer["written"] == ["r.txt", os.path.join("more", "base.txt")]
    assert text_of("r.txt").startswith(files["r.txt"].replace("1.0", "1.1") + "lib<2.0  # held")
    assert text_of("more/base.txt") == files["more/base.txt"].replace("<2", "<4")
    assert Path("r.txt").stat().st_mode == mode
    assert {"name": "calm", "old": "1.0", "new": "3.0", "platforms": []} in answer["changes"]
    assert [each for each in remedies() if not each.startswith("date")] == []
    assert_plain_pip_passes("r.txt")
    world.assert_settled()
    before = text_of("r.txt")
    assert world.upgrade("import app, calm", "--write")["written"] == []
    assert text_of("r.txt") == before


def test_an_earlier_upgrade_is_written_later(world, project):
    project("r.txt", {"r.txt": "calm==1.0\nlib\napp\n"})
    world.upgrade("import app")
    assert text_of("r.txt") == "calm==1.0\nlib\napp\n"
    world.upgrade("import app", "--write")
    assert text_of("r.txt") == "calm==3.0\nlib<2.0\napp\n"
    world.assert_settled()


def test_a_hashed_file_gets_new_hashes_and_its_new_dependencies(world, project):
    def hashed(name):
        digest = world.index.projects[name][0]["hashes"]["sha256"]
        return f"{name}==1.0 \\\n    --hash=sha256:{digest}\n"

    other = world.index.wheel("lib", "1.1", tag="cp27-cp27m-win32", date="2020-02-01")
    project("r.txt", {"r.txt": hashed("app") + hashed("lib") + "    # via app\n"})
    world.upgrade("import app", "--write")
    assert other["hashes"]["sha256"] in text_of("r.txt") and "quiet==2.0 \\" in text_of("r.txt")
    assert_plain_pip_passes("r.txt")
    world.assert_settled()


@pytest.mark.parametrize("script", ["import calm", "import calm, setuptools"])
def test_what_only_the_lock_had_is_added_if_it_is_needed(world, project, script):
    world.series("setuptools", "50")
    project("r.txt", {"r.txt": "calm"}, "--with", "quiet==1.0")
    world.upgrade(script, "--write")
    lines = [line.partition(" ")[0] for line in text_of("r.txt").splitlines()]
    assert lines == ["calm", "quiet<2.0", *["setuptools"] * ("setuptools" in script)]


def test_the_pins_of_a_group_move_and_stay_in_the_group(world, project, envpin):
    world.series("pytest", "1.0 2.0")
    files = {"p/requirements.txt": "calm==1.0\n", "p/test_a.py": "import quiet"}
    files["p/requirements-test.txt"] = "-r requirements.txt\nquiet==1.0\npytest<2\n"
    project("p", files)
    assert world.upgrade("import quiet")["packages"] == {
        "calm": "3.0",
        "quiet": "2.0",
        "pytest": "2.0",
    }
    world.assert_settled()
    required = json.loads(envpin("sync", "lock", "--required-only", "--json").stdout)
    assert list(required["packages"]) == ["calm"]
    world.upgrade("import quiet", "--write")
    assert text_of("p/requirements-test.txt") == "-r requirements.txt\nquiet==2.0\npytest<3\n"
    assert text_of("p/requirements.txt") == "calm==3.0\n"
    world.assert_settled()


def test_a_moved_pin_of_a_group_lapses_when_its_list_changes(world, project, envpin):
    world.series("pytest", "1.0")
    project("p", {"p/test_a.py": "import calm", "p/requirements-test.txt": "calm==1.0\n"})
    assert world.upgrade("import calm")["packages"]["calm"] == "3.0"
    Path("p/requirements-test.txt").write_text("calm==2.0\n")
    assert json.loads(envpin("lock", "lock", "--json").stdout)["packages"]["calm"] == "2.0"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "[project]\nname = 'p'\ndependencies = ['app==1.0', 'calm~=1.0']\n"
            "optional-dependencies.old = ['calm==1.0']\n",
            "[project]\nname = 'p'\ndependencies = ['app==1.1', 'calm~=3.0', \"lib<2.0\"]\n"
            "optional-dependencies.old = ['calm==1.0']\n",
        ),
        (
            "[tool.poetry.dependencies]\npython = '^3.6'\napp = '1.0'  # why\ncalm = '^1.0'\n",
            "[tool.poetry.dependencies]\npython = '^3.6'\napp = '1.1'  # why\ncalm = '^3.0'\n"
            'lib = "<2.0"\n',
        ),
    ],
)
def test_a_pyproject_is_edited_but_not_an_extra_that_was_not_tested(world, project, old, new):
    project("pyproject.toml", {"pyproject.toml": old})
    world.upgrade("import app", "--write")
    assert text_of("pyproject.toml") == new
    world.assert_settled()


def test_a_source_that_cannot_be_edited_is_refused_before_any_trial(world, project):
    project(
        "setup.py", {"setup.py": "import setuptools\nsetuptools.setup(install_requires=['calm'])"}
    )
    before = snapshot()
    assert "setup.py has no writable" in str(world.upgrade("import calm", "--write", status=2))
    assert snapshot() == before


def test_a_line_or_a_file_that_cannot_be_edited_is_named(world, project, monkeypatch):
    monkeypatch.setenv("QUIET", "1.0")
    project(
        "r.txt", {"r.txt": "-r fixed.txt\napp==1.0\nquiet==${QUIET}\n", "fixed.txt": "calm==1.0"}
    )
    Path("fixed.txt").chmod(0o444)
    answer = world.upgrade("import app", "--write")
    said = [each["message"] for each in answer["findings"] if each["code"] == "not-written"]
    assert [(each.split()[0], each.split()[-1]) for each in said] == [
        ("fixed.txt", "calm==3.0"),
        ("r.txt", "quiet==2.0"),
    ]
    assert "app==1.1\nquiet==${QUIET}\n" in text_of("r.txt") and text_of("fixed.txt") == "calm==1.0"
    world.assert_settled()


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(28, "No space"), 3), (KeyboardInterrupt, 130)]
)
def test_a_failed_write_leaves_every_file_as_it_was(world, project, monkeypatch, error, status):
    def write(file, raw, written=[], real=SourceFile.write):  # noqa: B006
        if written and raw != file.raw:
            raise error
        written.append(real(file, raw))

    files = {"r.txt": "-r base.txt\ncalm==1.0\n", "base.txt": "quiet==1.0\n"}
    project("r.txt", files)
    monkeypatch.setattr(SourceFile, "write", write)
    world.upgrade("import calm", "--write", status=status)
    assert {name: text_of(name) for name in files} == files
    world.assert_settled()


def test_one_package_moves_and_the_rest_stay(world, project):
    project("r.txt", {"r.txt": "calm==1.0\nquiet\nlib==1.0\napp==1.0\n"})
    answer = world.upgrade("import app", "--upgrade-package", "LIB", "--write")
    assert answer["packages"] == {"app": "1.0", "calm": "1.0", "lib": "1.1", "quiet": "1.0"}
    assert finding(answer, "held-by-test")["packages"] == ["lib"]
    assert "not-upgraded" not in {each["code"] for each in answer["findings"]}
    assert text_of("r.txt") == "calm==1.0\nquiet\nlib==1.1\napp==1.0\n"
    world.assert_settled()
    assert "not in the lock" in str(world.upgrade("", "--upgrade-package", "lip", status=2))


def test_a_line_that_only_envpin_could_read_gives_way_to_one_for_pip(world, project):
    world.index.wheel("scikit-learn", "1.0", files={"sklearn.py": ""})
    project("r.txt", {"r.txt": "pkg-resources==0.0.0\nsklearn==0.0\ncalm=1.0\n"})
    world.upgrade("import calm, sklearn", "--write")
    assert text_of("r.txt").startswith("# pkg-resources==0.0.0\n# sklearn==0.0\ncalm==3.0\nscikit")
    assert_plain_pip_passes("r.txt")
    world.assert_settled()
