from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from envpin.releases.bisection import bisect
from envpin.releases.history import History


def history_of(count):
    project = SimpleNamespace(ordinary=2**count - 1, versions=[f"1.{n}" for n in range(count)])
    return History(project, SimpleNamespace(soon=lambda task: None), None)


@given(st.integers(1, 400), st.data())
def test_the_start_of_any_long_run_is_found_in_few_looks(count, data):
    length = data.draw(st.integers(count // 6 + 1, count))
    start = data.draw(st.integers(0, count - length))
    looks = set()

    def holds(release):
        looks.add(release)
        return start <= release < start + length

    found = history_of(count).boundary(range(count), holds)
    assert found == (start, start - 1 if start else None)
    assert len(looks) <= 16


def test_no_release_may_hold():
    assert history_of(50).nearest(20, lambda _: False) is None


@given(st.integers(1, 50), st.sets(st.integers(1, 49)))
def test_a_bisection_passes_over_what_cannot_be_judged(first_bad, unjudged):
    found = bisect(range(51), lambda at: None if at in unjudged else at < first_bad)
    judged = set(range(51)) - unjudged
    assert found == (
        max(n for n in judged if n < first_bad),
        min(n for n in judged if n >= first_bad),
    )
