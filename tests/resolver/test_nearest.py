from hypothesis import given
from hypothesis import strategies as st

from envpin.resolver.nearest import nearest


@given(st.integers(1, 400), st.data())
def test_the_start_of_any_long_run_is_found_in_few_looks(count, data):
    length = data.draw(st.integers(count // 6 + 1, count))
    start = data.draw(st.integers(0, count - length))
    looks = []

    def holds(release):
        looks.append(release)
        return start <= release < start + length

    assert nearest(range(count), holds) == start
    assert len(looks) <= 16


def test_no_release_may_hold():
    assert nearest(range(50), lambda _: False) is None
    assert nearest([], bool) is None
