import shlex

from tests.support.reports import failure


def test_a_conflict_says_who_needs_what(index, lock):
    index.wheel("a", "1", ["c<2"]), index.wheel("b", "1", ["c>=2"]), index.wheel("b", "2", ["c>=2"])
    index.wheel("c", "1"), index.wheel("c", "2")
    assert failure(lock("a==1\nb", status=1)).splitlines() == [
        "no solution for Python 3.10 on linux-x86_64",
        "you need a==1",
        "you need b",
        "a 1 needs c<2",
        "b 1, 2 needs c>=2",
        "try --with a to loosen it, or --without c to leave it out",
    ]


def test_every_unlisted_pin_comes_at_once_with_flags_that_work(index, lock):
    for version in ("1.0", "1.2", "2.0"):
        index.wheel("a", version), index.wheel("b", version)
    text = failure(lock("a==1.1\nb==3\nghost", status=1))
    assert "nearest usable: 1.0, 1.2" in text and "ghost is not on the index" in text
    flags = shlex.split(text.splitlines()[-1].removeprefix("try "))
    assert lock("a==1.1\nb==3\nghost", *flags)["packages"] == {"a": "1.2", "b": "2.0"}


def test_the_nearest_pin_is_one_that_the_other_pins_and_their_rules_allow(index, lock):
    index.wheel("jax", "0.4.14"), index.wheel("jaxlib", "0.4.13"), index.wheel("jaxlib", "0.4.18")
    text = failure(lock("jax==0.4.14\njaxlib==0.4.14", status=1))
    assert text.endswith("try --with jaxlib==0.4.13")


def test_a_later_owner_of_a_name_is_not_offered_for_a_lost_pin(index, lock):
    index.wheel("a", "0.2", date="2025-08-02")
    text = failure(lock("a==0.5+cpu", "--as-of", "2019-11-01", status=1))
    assert "another project's since 2025-08-02" in text and text.endswith("try --without a")
    assert failure(lock("a==0.5", "--as-of", "2026-01-01", status=1)).endswith("--with a==0.2")


def test_dropped_candidates_have_their_reasons(index, lock):
    index.wheel("app", "1", ["lib"])
    index.wheel("lib", "1", tag="cp37-cp37m-manylinux1_x86_64")
    index.wheel("lib", "2", yanked="broken"), index.wheel("lib", "3", python=">=3.13")
    text = failure(lock("app", status=1))
    assert "3: needs Python >=3.13; 2: yanked (broken); 1: no sdist, and no wheel for" in text
    assert "try --python 3." in text


def test_a_wheel_for_another_platform_suggests_that_platform(index, lock):
    index.wheel("a", "1", tag="py3-none-win_amd64")
    assert "--platform windows-x86_64" in failure(lock("a", status=1))


def test_a_wheel_for_no_platform_can_only_be_left_out(index, lock):
    index.wheel("a", "1", tag="py3-other-any")
    assert failure(lock("a", status=1)).endswith("try --without a")


def test_a_constraint_is_named(index, lock, tmp_path):
    index.wheel("a", "1", ["b>=2"]), index.wheel("b", "1"), index.wheel("b", "2")
    (tmp_path / "limits.txt").write_text("b<2")
    assert "you limit b<2" in failure(lock("-c limits.txt\na", status=1))


def test_requires_python_that_only_the_metadata_states(index, lock):
    index.wheel("a", "1")
    index.wheel("a", "2", python=">=3.12")["requires-python"] = None
    assert lock("a")["packages"] == {"a": "1"}
    assert "a 2: needs Python >=3.12" in failure(lock("a==2", status=1))


def test_the_search_has_a_time_limit(index, lock, monkeypatch):
    monkeypatch.setattr("envpin.resolver.search.SEARCH_SECONDS", -1)
    index.wheel("a", "1", ["ghost"])
    assert "gave up searching" in failure(lock("a", status=1))
