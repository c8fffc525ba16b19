"""Lines that parse, and are not what their author meant."""

import pytest

from envpin.model.places import Origin
from tests.sources.sources import messages, read, texts, told, write
from tests.support.reports import failure, found, snapshot

COMMIT = "0123456789abcdef" * 2 + "01234567"


@pytest.mark.parametrize(
    "line",
    [
        *("pkg-resources==0.0.0", "pkg_resources==0.0.0", "pickle", "cPickle", "os", "sys"),
        *("conda==4.9.2", "pycosat==0.6.3", "mkl-fft==1.2.0", "mkl-service==2.3.0"),
        *("language-selector==0.1", "louis==3.5.0", "distro-info===0.18ubuntu0.18.04.1"),
    ],
)
def test_what_no_index_should_be_asked_for_is_dropped(line):
    spec = read(f"a\n{line}")
    assert (texts(spec), told(spec)) == (["a"], [("note", "dropped", "requirements.txt:2")])


def test_a_real_distribution_is_dropped_only_from_a_systems_freeze():
    assert texts(read("pycairo==1.16")) == ["pycairo==1.16"]
    assert texts(read("pycairo==1.16\nufw==0.36\na")) == ["a"]


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("sklearn", "scikit-learn"),
        ("sklearn==0.0", "scikit-learn"),
        ("sklearn==0.0.post1", "scikit-learn"),
        ("pytorch==1.3.1", "torch==1.3.1"),
        ("msgpack-python==1.0.2", "msgpack==1.0.2"),
        ("cv2", "opencv-python"),
        ("PIL==1.1.7", "pillow"),
        ("yaml", "pyyaml"),
        ("skimage", "scikit-image"),
        ("zmq==0.0.0", "pyzmq"),
        ("setuptools==52.0.0.post20210125", "setuptools==52.0.0"),
        ("a==4.4.5+dfsg", "a==4.4.5"),
    ],
)
def test_wrong_names_and_repackaged_versions_are_mended_with_a_warning(line, meaning):
    spec = read(line)
    assert texts(spec) == [meaning]
    assert [(f.severity, f.where) for f in spec.findings] == [("warning", "requirements.txt:1")]


def test_msgpack_keeps_the_name_that_it_had_then():
    assert texts(read("msgpack-python==0.4.8")) == ["msgpack-python==0.4.8"]


def test_a_pin_of_python_names_the_target():
    spec = read("python==3.6.12\na")
    assert (texts(spec), spec.python) == (["a"], "3.6")


@pytest.mark.parametrize(
    ("python", "kept"),
    [("2.7", {"enum34", "futures", "dataclasses"}), ("3.6", {"dataclasses"}), ("3.7", set())],
)
def test_backports_are_kept_only_where_needed(index, lock, python, kept):
    names = {"enum34", "futures", "dataclasses"}
    for name in (*names, "a"):
        index.wheel(name, "1")
    report = lock("\n".join(["a", *names]), "--no-rules", python=python)
    assert set(report["packages"]) == kept | {"a"}
    assert {finding["packages"][0] for finding in found(report, "dropped")} == names - kept


def test_packages_of_one_system_are_locked_only_for_it(index, lock):
    names = ("pywin32", "pywinpty", "wincertstore", "appnope", "a")
    for name in names:
        index.wheel(name, "1")
    systems = ("linux-x86_64", "macos-arm64", "windows-x86_64")
    report = lock("\n".join(names), *(word for s in systems for word in ("--platform", s)))
    assert [set(report["platforms"][system]) - {"a"} for system in systems] == [
        set(),
        {"appnope"},
        {"pywin32", "pywinpty", "wincertstore"},
    ]


def test_the_standard_library_is_never_looked_up(index, lock):
    index.wheel("a", "1")
    index.wheel("pickle", "1")
    assert lock("a\npickle")["packages"] == {"a": "1"}
    assert not any("pickle" in path for path, _ in index.requests)


def test_a_conda_build_folder_keeps_its_name_and_any_version():
    spec = read("""\
        a @ file:///tmp/build/80754af9/a_1602866521163/work
        b @ file:///tmp/build/b_1602866521163/work/dist/b-2.1-py3-none-any.whl
        c @ file:///C:/ci/c_1602866521163/work
    """)
    assert texts(spec) == ["a", "b==2.1", "c"]
    assert not any(need.origin for need in spec.requirements)
    assert "Windows" in messages(spec, "platform")


def test_a_cuda_build_is_looked_for_at_its_makers_site():
    spec = read("torch==1.7.1+cu110")
    assert texts(spec) == ["torch==1.7.1+cu110"]
    assert spec.indexes.find_links == ("https://download.pytorch.org/whl/torch_stable.html",)
    assert "--with 'torch==1.7.1'" in spec.findings[0].hint
    named = read("torch==1.7.1+cu110 -f https://example.org/torch.html")
    assert named.indexes.find_links == ("https://example.org/torch.html",)


def test_a_local_build_on_offer_wins(index, lock):
    index.wheel("a", "1.2")
    index.wheel("a", "1.2+cu110")
    assert lock("a==1.2")["packages"] == {"a": "1.2+cu110"}


@pytest.mark.parametrize(
    ("line", "name", "origin"),
    [
        (
            f"-e git+https://example.org/o/r.git@{COMMIT}#egg=Some_Name",
            "some-name",
            Origin("git", "https://example.org/o/r.git", COMMIT, "", COMMIT),
        ),
        (
            "a @ git+https://example.org/r@feature/x#egg=a&subdirectory=py/a",
            "a",
            Origin("git", "https://example.org/r", "feature/x", "py/a"),
        ),
        ("git+https://example.org/r.git", "", Origin("git", "https://example.org/r.git")),
        ("git+git://github.com/o/r#egg=r-1.0", "r", Origin("git", "https://github.com/o/r")),
        ("git://github.com/o/r@v1", "", Origin("git", "https://github.com/o/r", "v1")),
        ("git+git@example.org:o/r.git", "", Origin("git", "ssh://git@example.org/o/r.git")),
        (
            "https://example.org/a-1-py3-none-any.whl",
            "a",
            Origin("url", "https://example.org/a-1-py3-none-any.whl"),
        ),
    ],
)
def test_addresses_keep_their_name_place_and_commit(line, name, origin):
    (need,) = read(line).requirements
    assert (need.name, need.origin) == (name, origin)


def test_the_project_itself_gives_its_requirements_and_is_not_pinned():
    setup = "from setuptools import setup\nsetup(name='me', install_requires=['a<2'], "
    write({"setup.py": setup + "extras_require={'x': ['b'], 'y': ['c']})"})
    assert texts(read("-e .[x]")) == ["a<2", "b"]
    assert texts(read('[packages]\nme = {path = ".", editable = true}', "Pipfile")) == ["a<2"]


def test_an_editable_on_its_authors_machine_is_reported_by_the_name_in_its_comment():
    spec = read("a\n# Editable install with no version control (pkg==1.1.9.dev0)\n-e /no/such/src")
    assert texts(spec) == ["a"]
    assert told(spec) == [("warning", "not-locked", "requirements.txt:3")]
    assert spec.findings[0].packages == ("pkg",)


def test_one_name_twice_is_intersected(index, lock):
    for version in "123":
        index.wheel("a", version)
    assert lock("a>=1\nA<3")["packages"] == {"a": "2"}


def test_one_name_twice_in_conflict_shows_both_lines(index, lock):
    for version in "12":
        index.wheel("a", version)
    report = lock("a==1\n\na==2", status=1)
    said = " ".join(f"{f['where']} {f['message']}" for f in report["findings"])
    assert all(part in said for part in ("a==1", "a==2", "requirements.in:1", "requirements.in:3"))


def test_an_unknown_extra_is_only_a_warning(index, lock):
    index.wheel("a", "1")
    report = lock("a[nope]")
    assert report["packages"] == {"a": "1"}
    assert [f["severity"] for f in report["findings"] if "nope" in f["message"]] == ["warning"]


def test_yanked_and_pre_release_pins_are_honoured_and_reported(index, lock):
    index.wheel("a", "1", yanked="broken")
    index.wheel("b", "2rc1")
    report = lock("a==1\nb==2rc1")
    assert report["packages"] == {"a": "1", "b": "2rc1"}
    assert {finding["packages"][0] for finding in report["findings"]} == {"a", "b"}


@pytest.mark.parametrize("line", ["tensorflow-gpu", "tensorflow-gpu>=1.15"])
@pytest.mark.parametrize("date", ["auto", "now"])
def test_tensorflow_gpu_avoids_its_failing_stub(index, lock, line, date):
    for name in ("setuptools", "wheel", "numpy", "protobuf"):
        index.wheel(name, "1")
    index.wheel("tensorflow-gpu", "2.11.0", date="2022-11-18")
    index.sdist(
        "tensorflow-gpu", "2.12.0", files={"setup.py": "raise Exception"}, date="2023-01-24"
    )
    assert lock(line, "--as-of", date)["packages"]["tensorflow-gpu"] == "2.11.0"


def test_a_variables_value_is_never_written(index, make_index, lock, monkeypatch):
    private = make_index()
    private.wheel("a", "1")
    monkeypatch.setenv("ENVPIN_ALLOW_HOSTS", "127.0.0.1")
    monkeypatch.setenv("TOKEN", "hunter2")
    url = private.url.replace("://", "://me:${TOKEN}@")
    assert lock(f"--extra-index-url {url}\na")["packages"] == {"a": "1"}
    assert not any(b"hunter2" in content for content in snapshot().values())
    assert "is not on the index" in failure(lock("a", "--reset", status=1))
