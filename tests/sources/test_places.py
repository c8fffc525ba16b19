"""A package stays with the source that its project gives it."""

import json
from pathlib import Path

import pytest

from envpin.model.places import Origin
from tests.sources.sources import commit, messages, read, refusal, texts, write
from tests.support.reports import found, locked

PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["inner", "public"]\n'
POETRY = '[tool.poetry]\nname = "app"\n[tool.poetry.dependencies]\npublic = "*"\n'
UV_INDEX = '[[tool.uv.index]]\nname = "corp"\nurl = "CORP"\nexplicit = true\n'
UV_TIE = UV_INDEX + '[tool.uv.sources]\nInner = {index = "corp"}\n'
POETRY_INDEX = '[[tool.poetry.source]]\nname = "corp"\nurl = "CORP"\npriority = "explicit"\n'
PDM_INDEX = '[[tool.pdm.source]]\nname = "corp"\nurl = "CORP"\n'
COMMIT = "c0ffee00" * 5


def package(name, version, source=""):
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\n{source}\n'


def member(name, *needs, more=""):
    return f'[project]\nname = "{name}"\nversion = "0.1"\ndependencies = {list(needs)}\n{more}'


@pytest.fixture
def corp(index, make_index):
    """Both indexes have both names, and the wrong one has the higher version."""
    corp = make_index()
    corp.wheel("inner", "1"), corp.wheel("public", "99")
    index.wheel("inner", "99"), index.wheel("public", "1")
    return corp


@pytest.fixture
def lock_files(envpin, corp, index):
    def run(files, *flags, status=0):
        places = {"CORP": corp.url, "MAIN": index.url}
        for word, url in places.items():
            files = {name: text.replace(word, url) for name, text in files.items()}
        write(files)
        flags += ("--python", "3.11", "--out", "lock", "--json")
        return json.loads(envpin("lock", next(iter(files)), *flags, status=status).stdout)

    return run


TIES = {
    "uv": {"pyproject.toml": PROJECT + UV_TIE},
    "uv.toml": {
        "pyproject.toml": PROJECT + '[tool.uv.sources]\ninner = {index = "corp"}',
        "uv.toml": UV_INDEX.replace("tool.uv.", ""),
    },
    "editable project": {"r.txt": "-e .", "pyproject.toml": PROJECT + UV_TIE},
    "script": {
        "x.py": "# /// script\n"
        + "".join(f"# {x}\n" for x in ['dependencies = ["inner", "public"]', *UV_TIE.splitlines()])
        + "# ///\n"
    },
    "pdm": {
        "pyproject.toml": PROJECT
        + PDM_INDEX
        + 'include_packages = ["inn*"]\nexclude_packages = ["pub*"]'
    },
    "poetry": {"pyproject.toml": POETRY + 'inner = {version="*", source="corp"}\n' + POETRY_INDEX},
    "poetry 2": {"pyproject.toml": PROJECT + POETRY + 'inner = {source = "corp"}\n' + POETRY_INDEX},
    "poetry.lock": {
        "poetry.lock": package("inner", "1", 'source = {type = "legacy", url = "CORP"}')
        + package("public", "1")
    },
    "pipenv": {
        "Pipfile": '[[source]]\nname = "corp"\nurl = "CORP"\n[packages]\n'
        'inner = {version = "*", index = "corp"}\npublic = {version = "*", index = "pypi"}'
    },
    "uv.lock": {
        "uv.lock": package("inner", "1", 'source = {registry = "CORP"}')
        + package("public", "1", 'source = {registry = "MAIN"}'),
        "pyproject.toml": PROJECT,
    },
    "pylock": {
        "pylock.toml": 'lock-version = "1.0"\n[[packages]]\nname = "public"\nversion = "1"\n'
        '[[packages]]\nname = "inner"\nversion = "1"\nindex = "CORP"'
    },
}


@pytest.mark.parametrize("tool", TIES)
def test_a_package_comes_from_its_own_index_and_no_other_does(tool, lock_files, corp, envpin):
    assert lock_files(TIES[tool])["packages"] == {"inner": "1", "public": "1"}
    assert locked("inner").index == corp.url
    assert not any("public" in path for path, _ in corp.requests)
    envpin("check", "lock")


def test_a_tied_package_that_its_index_lacks_is_not_taken_from_another(lock_files, corp):
    del corp.projects["inner"]
    lock_files(TIES["uv"], status=1)


def test_a_supplemental_index_serves_only_what_the_main_one_lacks(lock_files, index):
    del index.projects["inner"]
    text = POETRY + 'inner = "*"\n' + POETRY_INDEX.replace("explicit", "supplemental")
    assert lock_files({"pyproject.toml": text})["packages"] == {"inner": "1", "public": "1"}


def test_check_notices_that_a_package_was_tied(lock_files, envpin, corp):
    lock_files({"pyproject.toml": PROJECT + UV_INDEX})
    write({"pyproject.toml": PROJECT + UV_TIE.replace("CORP", corp.url)})
    assert "takes inner from another index" in envpin("check", "lock", status=1).stderr


def test_an_index_that_is_not_declared_is_an_error():
    error = refusal(PROJECT + '[tool.uv.sources]\ninner = {index = "corp"}', "pyproject.toml")
    assert error.where == "pyproject.toml:6" and "not declared" in error.message


def test_the_mirror_of_a_locks_author_is_reported_and_not_used(lock_files, corp):
    entries = (
        package(*pin, 'source = {registry = "CORP"}') for pin in [("inner", 99), ("public", 1)]
    )
    report = lock_files({"uv.lock": "".join(entries)})
    assert corp.url in found(report, "ignored")[0]["message"] and not corp.requests


@pytest.mark.parametrize("source", ["pyproject.toml", "libs/top/pyproject.toml"])
def test_workspace_members_are_local_however_deep(source, lock_files):
    sources = "[tool.uv.sources]\ntop = {workspace = true}\ninner = {workspace = true}\n"
    files = {
        "pyproject.toml": member("app", "top", more=sources)
        + '[tool.uv.workspace]\nmembers = ["libs/*"]',
        "libs/top/pyproject.toml": member("top", "inner", "public"),
        "libs/inner/pyproject.toml": member("inner"),
        "libs/unused/pyproject.toml": member("unused"),
    }
    packages = lock_files({source: files[source], **files})["packages"]
    assert (packages["inner"], packages["public"], "unused" in packages) == ("0.1", "1", False)
    assert locked("inner").origin.location == "../libs/inner"


def test_a_poetry_packages_own_path_dependency_stays_local(lock_files):
    def poetry(name, line):
        return (
            f'[tool.poetry]\nname = "{name}"\nversion = "0.1"\n[tool.poetry.dependencies]\n{line}'
        )

    files = {
        "pyproject.toml": poetry("app", 'top = {path = "top", develop = true}'),
        "top/pyproject.toml": poetry("top", 'inner = {path = "../inner"}'),
        "inner/pyproject.toml": poetry("inner", ""),
    }
    report = lock_files(files)
    assert report["packages"] == {"inner": "0.1", "top": "0.1"} and found(report, "editable")


def test_a_group_may_name_the_projects_own_extra():
    text = member("app") + '[project.optional-dependencies]\ntest = ["a"]\n'
    text += '[dependency-groups]\ndev = ["app[test]"]\n[tool.uv]\ndev-dependencies = ["b"]'
    assert texts(read(text, "pyproject.toml", groups=["dev"])) == ["a", "b"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", {"lib": "2"}),
        ('[tool.uv]\noverride-dependencies = ["lib>=3"]', {"lib": "3"}),
        ('[tool.pdm.resolution.overrides]\nlib = "3"', {"lib": "3"}),
        ('[tool.uv]\nconstraint-dependencies = ["lib<2", "absent<1"]', {"lib": "1"}),
        ("[tool.uv]\noverride-dependencies = [\"lib; sys_platform == 'never'\"]", {}),
        ('[tool.uv]\nexclude-dependencies = ["lib"]', {}),
        ('[tool.pdm.resolution]\nexcludes = ["lib"]', {}),
        ('[tool.uv]\nexclude-newer = "2021-06-01T00:00:00Z"', {"lib": "1"}),
    ],
)
def test_settings_that_steer_a_resolution(settings, expected, lock_files, index):
    index.wheel("top", "1", ["lib<3"])
    for version in (1, 2, 3):
        index.wheel("lib", str(version), date=f"202{version}-01-01")
    report = lock_files({"pyproject.toml": member("app", "top", more=settings)})
    assert report["packages"] == {"top": "1", **expected}


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        ("pyproject.toml", PROJECT + '[tool.uv]\nresolution = "lowest"', "resolution"),
        ("pyproject.toml", PROJECT + '[[tool.uv.dependency-metadata]]\nname = "a"', "metadata"),
        ("pyproject.toml", PROJECT + "[tool.pdm.resolution]\nnovel = 1", "novel"),
        ("pyproject.toml", POETRY + "a = {version = '*', allow-prereleases = true}", "prerel"),
        (
            "pyproject.toml",
            PROJECT + UV_TIE.replace('"corp"}', '"corp", marker = "os_name == \'nt\'"}'),
            "some platforms",
        ),
    ],
)
def test_a_key_that_is_not_followed_is_reported(name, text, word):
    assert word in messages(read(text, name), "ignored")


def test_another_version_control_system_never_becomes_the_indexs_package():
    spec = read('[packages]\na = {hg = "https://example.org/a"}', "Pipfile")
    assert texts(spec) == [] and "not hg" in messages(spec, "not-locked")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "uv.lock",
            f'source = {{git = "https://example.org/a?subdirectory=x%2Fy&rev=v#{COMMIT}"}}',
        ),
        ("pdm.lock", f'git = "https://example.org/a"\nrevision = "{COMMIT}"\nsubdirectory = "x/y"'),
    ],
)
def test_a_locks_commit_and_subdirectory_are_kept(name, source):
    origin = read(package("a", "1", source), name).requirements[0].origin
    assert origin == Origin("git", "https://example.org/a", origin.ref, "x/y", COMMIT)


def test_a_locked_commit_wins_over_its_branch_even_for_a_dependency(lock_files, index, envpin):
    first, second = (
        commit("repo", {"pyproject.toml": member("inner").replace("0.1", v)}) for v in "12"
    )
    index.wheel("top", "1", ["inner"])
    git = f'git = "{Path("repo").absolute().as_uri()}"\nref = "main"\nrevision = "{first}"'
    text = package("top", "1", 'dependencies = ["inner"]') + package("inner", "1", git)
    text += package("for-tests", "1", 'git = "file:///nowhere"')
    report = lock_files({"pdm.lock": text, "pyproject.toml": member("app", "top")})
    assert report["packages"]["inner"] == "1" and not found(report, "unreachable")
    write({"pdm.lock": text.replace(first, second)})
    assert "another commit of inner" in envpin("check", "lock", status=1).stderr


def test_a_version_written_as_a_number_keeps_its_digits():
    spec = read("[packages]\nalpha = 1.10\n[requires]\npython_version = 3.10", "Pipfile")
    assert (texts(spec), spec.python) == (["alpha==1.10"], "3.10")


def test_a_description_may_hold_any_ordinary_text():
    text = (
        'format = 1\ndescription = "10\u00a0GB \U0001f469\u200d\U0001f52c"\n[requirements]\na = "x"'
    )
    assert read(text, "p.toml").description.startswith("10\u00a0GB")
    assert "one line" in refusal(text.replace("GB", "\\u2028"), "p.toml").message


@pytest.mark.parametrize("constraint", ["./inner", "inner @ ./inner"])
def test_a_constraint_may_give_a_dependency_its_place(constraint, lock_files, index):
    index.wheel("top", "1", ["inner"])
    files = {"r.txt": "-c c.txt\ntop", "c.txt": constraint, "inner/pyproject.toml": member("inner")}
    assert lock_files(files)["packages"] == {"inner": "0.1", "top": "1"}
