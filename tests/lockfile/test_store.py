import errno
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envpin.base.locations import absolute, relative
from envpin.lockfile import formats, store
from envpin.model.change import Change
from envpin.model.errors import InputError, SurroundingsError
from envpin.model.finding import Finding
from envpin.model.lock import File, Lock, Options, Package, Request, Resolution
from envpin.model.places import Origin
from envpin.model.system import System
from envpin.model.target import Target
from tests.support.reports import snapshot

TOOL = Package("tool", "1", (File("tool-1-py3-none-any.whl", "a" * 64, 5),), date(2020, 1, 1))
LOCK = Lock(
    "x",
    Request("x.txt", options=Options(rules=False, remedies=(Change("cap", "a<2", "why"),))),
    (
        Resolution(
            Target("3.10"),
            (Package("a", "1", origin=Origin("git", "../a", commit="b" * 40), build=(TOOL,)),),
            system=System(env={"A": "b"}),
        ),
    ),
    findings=(Finding("nightly", "warning", "m", ("a",)),),
)
OLD = {"one": "# by envpin\n1", "gone/two": "# by envpin\n2"}
NEW = {"one": "# by envpin\none", "sub/three": "# by envpin\n3"}


@given(st.text())
def test_any_text_survives_a_round_trip(text):
    lock = replace(LOCK, smoke=text, description=text)
    assert formats.loads(formats.dumps(lock), "f") == lock


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "a" * 64,
            "short",
            "resolutions[0].packages[0].build[0].files[0].sha256: it is malformed",
        ),
        ('"tool-1', '"../tool-1', "name: it is malformed"),
        ("size = 5", 'size = "five"', "size: expected `int`, got `str`"),
        ('"warning"', '"dire"', "severity: invalid enum value 'dire'"),
        ('kind = "git"', 'kind = "svn"', "kind: invalid enum value 'svn'"),
    ],
)
def test_a_bad_value_is_named_with_its_line(old, new, words):
    text = formats.dumps(LOCK).replace(old, new)
    with pytest.raises(InputError) as caught:
        formats.loads(text, "envpin.lock")
    line = int(caught.value.where.partition(":")[2])
    assert words in caught.value.message and new in text.splitlines()[line - 1]


def test_a_lock_cannot_claim_files_outside_its_folder():
    Path("envpin.lock").write_text(formats.dumps(replace(LOCK, rendered={"../x": "0"})))
    with pytest.raises(InputError, match="outside its folder"):
        store.read(Path())


def test_paths_never_spell_out_the_hosts_folders(tmp_path):
    folder = tmp_path / "locks" / "x"
    assert relative(tmp_path / "a b" / "r.txt", folder) == "../../a b/r.txt"
    assert absolute("../../a b/r.txt", folder) == str(tmp_path / "a b" / "r.txt")
    assert relative("/elsewhere/me/r.txt", folder) == "r.txt"


def test_a_checkout_is_not_taken_for_its_package_of_the_same_name(tmp_path):
    Path(tmp_path.name).mkdir()
    assert absolute(tmp_path.name, Path("/elsewhere")) == str(tmp_path / tmp_path.name)
    Path(tmp_path.name, "__init__.py").touch()
    assert absolute(tmp_path.name, Path("/elsewhere")) == str(tmp_path)


@pytest.mark.parametrize("step", range(4))
def test_after_a_cut_write_the_mix_shows_and_any_next_write_is_clean(step, monkeypatch):
    folder = Path("lock")
    store.write(folder, LOCK, lambda _: OLD)
    before, real, calls = snapshot(), Path.replace, iter(range(99))

    def replace_until_killed(path, target):
        if next(calls) == step:
            raise KeyboardInterrupt
        return real(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_killed)
        store.write(folder, LOCK, lambda _: NEW)
    is_mixed = any(snapshot().get(name) != before[name] for name in OLD)
    assert bool(store.altered_files(store.read(folder))) == is_mixed
    store.write(folder, LOCK, lambda _: OLD)
    assert snapshot() == before


def test_a_full_disk_changes_nothing(monkeypatch):
    store.write(Path("lock"), LOCK, lambda _: OLD)
    before, real = snapshot(), Path.write_bytes

    def fill_up(path, content):
        real(path, content[:2] if path.name.endswith("envpin.lock") else content)
        if path.name.endswith("envpin.lock"):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(SurroundingsError, match="No space left"):
        store.write(Path("lock"), LOCK, lambda _: NEW)
    assert snapshot() == before


def test_concurrent_runs_leave_one_whole_lock(index, envpin):
    Path("r.txt").write_text("a")
    for version in "1234":
        index.wheel("a", version)
    command = [sys.executable, "-m", "envpin", "lock", "r.txt", "-q", "--out", "lock"]
    runs = [subprocess.Popen([*command, "--with", f"a=={version}"]) for version in "1234"]
    assert [run.wait() for run in runs] == [0] * 4
    envpin("check", "lock")
    assert not [name for name in snapshot() if name.startswith(".") or name.endswith(".bak")]
