from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envpin.distributions.lenient import _is_plain
from envpin.sources.lines import canonical

PIECES = [*"ab1.-_ (),;'\"[]*@\n", ">=", "<", "==", "!=", "~=", "1.0", "extra", "'x'", "é"]
SAMPLES = ["a", "a.b-c (>=1.0, <2)", "a>=1,!=1.2; extra == 'x'", 'a ; os_name == "nt"']


def test_the_usual_requirements_are_plain():
    assert all(map(_is_plain, SAMPLES))


@settings(max_examples=1000)
@given(st.sampled_from(SAMPLES), st.integers(0, 30), st.integers(0, 2), st.sampled_from(PIECES))
def test_whatever_is_plain_packaging_accepts_and_spells_alike(sample, at, removed, piece):
    text = sample[:at] + piece + sample[at + removed :]
    if _is_plain(text):
        parsed = Requirement(text)
        parsed.name = canonicalize_name(parsed.name)
        assert canonical(text) == str(parsed)
