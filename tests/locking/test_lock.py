import hashlib
import json
from pathlib import Path

import pytest

from envpin.lockfile import store
from envpin.model.lock import Departure
from tests.support.index import EXTENSION
from tests.support.reports import failure, found, locked, snapshot


def test_a_lock_records_files_dependants_and_extras(index, lock):
    index.wheel("app", "1", ["lib[fast]", "win; sys_platform == 'win32'", "docs; extra == 'docs'"])
    index.wheel("lib", "1", ["speed; extra == 'fast'"]), index.wheel("speed", "1")
    for tag in ("cp310-cp310-manylinux2014_x86_64", "cp310-cp310-win_amd64"):
        index.wheel("speed", "1", tag=tag)
    assert lock("App")["packages"] == {"app": "1", "lib": "1", "speed": "1"}
    assert (locked("app").asked, locked("app").modules) == (("app",), ("app",))
    assert (locked("lib").via, locked("lib").extras) == (("app",), ("fast",))
    files = locked("speed").files
    assert [file.name.split("-")[-1] for file in files] == ["manylinux2014_x86_64.whl", "any.whl"]
    assert files[0].sha256 == hashlib.sha256(index.blobs[files[0].name]).hexdigest()


def test_the_bytes_depend_on_neither_line_order_nor_mirror_nor_host(make_index, lock, tmp_path):
    snapshots = []
    for text, pep658 in (("a\nb>=1\n", False), ("B >= 1\na\n", True)):
        mirror = make_index(pep658=pep658)
        mirror.wheel("a", "1", ["c"]), mirror.wheel("b", "1", ["c"]), mirror.wheel("c", "1")
        lock(text, "--index-url", mirror.url, "--reset")
        snapshots.append(snapshot())
    assert snapshots[0] == snapshots[1]
    everything = b"".join(snapshots[0].values()).decode()
    assert "127.0.0.1" not in everything and str(tmp_path) not in everything


def test_with_replaces_and_without_leaves_out(index, lock):
    index.wheel("a", "1", ["b"]), index.wheel("a", "2", ["b"]), index.wheel("b", "1")
    assert lock("a==2", "--with", "a==1", "--without", "B")["packages"] == {"a": "1"}
    departures = store.read(Path("lock")).lock.resolutions[0].departures
    assert departures == (Departure("a", "b", "left-out"),)


def test_yanked_releases_need_a_pin_and_warn(index, lock):
    index.wheel("a", "1"), index.wheel("a", "2", yanked="broken")
    assert lock("a")["packages"] == {"a": "1"}
    assert "broken" in found(lock("a==2"), "yanked")[0]["message"]


def test_only_binary_and_no_binary(index, lock):
    index.wheel("a", "1"), index.sdist("a", "1"), index.sdist("a", "2")
    assert lock("--only-binary :all:\na")["packages"] == {"a": "1"}
    lock("--no-binary a\na==1")
    assert locked("a").files[0].name == "a-1.tar.gz"


def test_malformed_metadata_is_repaired_and_gets_a_pip_that_accepts_it(index, lock):
    index.wheel("a", "1", ["b (>=5.1.*)"]), index.wheel("b", "5.2")
    index.wheel("pip", "24.0"), index.wheel("pip", "25.2")
    report = lock("a", python="3.13")
    assert report["packages"]["b"] == "5.2" and found(report, "repaired-metadata")
    assert store.read(Path("lock")).lock.resolutions[0].pip.version == "24.0"


def test_a_broken_release_is_passed_over(index, lock):
    index.wheel("a", "1"), index.publish("a", "a-2-py3-none-any.whl", b"not a zip")
    assert lock("a")["packages"] == {"a": "1"}


def test_a_collision_warns_and_strict_writes_nothing(index, lock):
    index.wheel("a", "1", files={"x/__init__.py": "A = 1"})
    index.wheel("b", "1", files={"x/__init__.py": "B = 1"})
    report = lock("a\nb", "--strict", status=1)
    assert found(report, "clobber")[0]["packages"] == ["a", "b"]
    assert report["packages"] == {"a": "1", "b": "1"} and not Path("lock").exists()
    assert found(lock("a\nb"), "clobber")[0]["severity"] == "warning"


def test_a_dependency_by_address_is_never_looked_up_by_name(index, lock):
    index.wheel("a", "1", ["b @ https://example.invalid/b.zip"]), index.wheel("b", "1")
    report = lock("a")
    assert report["packages"] == {"a": "1"} and found(report, "unreachable")


def test_a_lock_never_overwrites_its_source(index, envpin):
    index.wheel("a", "1")
    Path("requirements.txt").write_text("a")
    result = envpin("lock", "requirements.txt", "--out", ".", status=2)
    assert "overwrite its own source" in result.stderr
    assert Path("requirements.txt").read_text() == "a"


def test_two_sources_do_not_share_a_default_folder_unasked(index, envpin):
    index.wheel("a", "1")
    for folder in ("one", "two"):
        Path(folder).mkdir()
        Path(folder, "requirements.txt").write_text("a")
    envpin("lock", "one/requirements.txt")
    assert "another source" in envpin("lock", "two/requirements.txt", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--python", "3"], "X.Y"),
        (["--python", "3.70"], "no Python 3.70 yet"),
        (["--platform", "linux-x86-64"], "did you mean `linux-x86_64`"),
        (["--platform", "linux-x86_64@new"], "not a floor"),
        (["--as-of", "2020-13-01"], "not a date"),
        (["--base-image", "x\nRUN id"], "not an image"),
        (["--without", "a b"], "not a distribution's name"),
        (["--with", "a", "--without", "a"], "both name a"),
    ],
)
def test_bad_options(envpin, flags, words):
    Path("r.txt").write_text("a")
    assert words in failure(json.loads(envpin("lock", "r.txt", "--json", *flags, status=2).stdout))


class TestChoosingPython:
    def test_the_newest_of_the_era(self, index, lock):
        index.wheel("a", "1", date="2020-06-01")
        assert lock("a==1", python=None)["python"] == "3.8"

    def test_the_pins_must_have_wheels(self, index, lock):
        index.sdist("a", "1", date="2021-01-01")
        for abi in ("cp27-cp27mu", "cp36-cp36m", "cp37-cp37m"):
            index.wheel("a", "1", tag=f"{abi}-manylinux1_x86_64", date="2021-01-01")
        assert lock("a==1", python=None)["python"] == "3.7"

    def test_a_missing_wheel_that_needs_no_compiler_weighs_less(self, index, lock):
        index.sdist("plots", "1", date="2017-05-01", files={"setup.py": EXTENSION})
        index.wheel("plots", "1", tag="cp36-cp36m-manylinux1_x86_64", date="2017-05-01")
        index.sdist("logs", "1", date="2019-01-01")
        index.sdist("logs", "2", date="2023-01-01", python=">=3.7")
        index.wheel("logs", "2", tag="cp37-cp37m-manylinux1_x86_64", date="2023-01-01")
        index.wheel("app", "1", date="2019-06-01")
        assert lock("app==1\nplots<=1\nlogs", python=None)["python"] == "3.6"

    def test_the_next_is_tried_when_a_dependency_has_no_release(self, index, lock):
        index.wheel("a", "1", ["b"], date="2020-06-01")
        index.wheel("b", "1", tag="cp37-cp37m-manylinux1_x86_64")
        assert lock("a==1", python=None)["python"] == "3.7"

    def test_the_choice_is_kept_until_reset(self, index, lock):
        index.wheel("a", "1", date="2020-06-01"), index.wheel("a", "2", date="2023-06-01")
        lock("a==1", python=None)
        assert lock("a==2", python=None)["python"] == "3.8"
        assert lock("a==2", "--reset", python=None)["python"] == "3.11"


class TestPlatforms:
    BOTH = ("--platform", "linux-x86_64", "--platform", "windows-x86_64")

    def test_each_reads_its_own_wheel(self, index, lock):
        index.wheel("tf", "1", tag="py3-none-manylinux1_x86_64")
        index.wheel("tf", "1", ["tf-intel"], tag="py3-none-win_amd64"), index.wheel("tf-intel", "1")
        assert lock("tf", *self.BOTH)["platforms"] == {
            "linux-x86_64": {"tf": "1"},
            "windows-x86_64": {"tf": "1", "tf-intel": "1"},
        }

    def test_versions_are_shared_even_if_the_first_must_give_way(self, index, lock):
        index.wheel("a", "1"), index.wheel("a", "2", tag="py3-none-manylinux1_x86_64")
        assert list(lock("a", *self.BOTH)["platforms"].values()) == [{"a": "1"}] * 2

    def test_a_later_run_keeps_them(self, index, lock, envpin):
        index.wheel("a", "1")
        lock("a", *self.BOTH)
        assert len(json.loads(envpin("lock", "lock", "--json").stdout)["platforms"]) == 2

    def test_the_hosts_joins_unless_it_has_no_solution(self, index, envpin, monkeypatch):
        monkeypatch.setattr("envpin.locking.platforms.host_platform", lambda: "macos-arm64")
        index.wheel("a", "1"), index.wheel("b", "1", tag="py3-none-manylinux1_x86_64")
        for name, count in (("a", 2), ("b", 1)):
            Path(f"{name}.txt").write_text(name)
            report = json.loads(envpin("lock", f"{name}.txt", "--json").stdout)
            assert (len(report["platforms"]), len(found(report, "platform"))) == (count, 2 - count)


@pytest.mark.parametrize("name", ["requirements-dev.txt", "absent.txt", "helper.py", "tool"])
def test_the_name_of_a_file_or_a_package_here_is_not_sought_on_the_index(index, lock, name):
    Path("tool").mkdir()
    for path in ("requirements-dev.txt", "helper.py", "tool/setup.py"):
        Path(path).write_text("")
    assert f"`{name}` is the name of a" in failure(lock("", "--with", name, status=2))
    assert not index.requests


def test_a_dotted_name_that_is_no_file_here_is_a_package(index, lock):
    index.wheel("web.py", "1")
    assert lock("", "--with", "web.py")["packages"] == {"web-py": "1"}
