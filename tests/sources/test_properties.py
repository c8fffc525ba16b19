import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from envpin.base.text import decode
from envpin.distributions.lenient import mend_requirement
from envpin.distributions.poetry import poetry_specifier
from envpin.model.errors import InputError
from envpin.sources.lines import parse_need
from envpin.sources.source import read_source
from tests.sources import fuzzing
from tests.sources.sources import read, texts, write

quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])

releases = st.lists(st.integers(0, 12), min_size=1, max_size=3).map(tuple)
versions = releases.map(lambda numbers: ".".join(map(str, numbers)))
clauses = st.builds(str.__add__, st.sampled_from(["==", ">=", "<", "!=", "<="]), versions)
requirements = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["alpha", "Beta_Two", "g.3"]),
    st.sampled_from(["", "[x]", "[x,y]"]),
    st.lists(clauses, max_size=3).map(",".join),
    st.sampled_from(["", '; python_version < "3.8"', "; os_name == 'nt' or os_name == 'java'"]),
)
noise = st.text("ab1.*=<>~^,;[]()'\" #@/-+\\", max_size=20)


@quick
@given(st.lists(requirements, min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_valid_lines_mean_what_packaging_says_in_any_order_and_layout(lines, chance):
    spec = read("\n".join(lines))
    assert set(map(Requirement, texts(spec))) == set(map(Requirement, lines))
    assert not spec.findings
    chance.shuffle(lines)
    assert texts(read("".join(f"\n \\\n  {line}\t# note\n" for line in lines))) == texts(spec)


@quick
@given(noise.map("a".__add__) | requirements)
def test_a_repair_is_valid_and_final(text):
    mended = mend_requirement(text)
    assert mended is None or (Requirement(mended) and mend_requirement(mended) == mended)


@quick
@given(noise | st.text(max_size=20))
def test_a_typed_requirement_is_named_or_refused(text):
    with suppress(InputError):
        need = parse_need(text, "--with")
        assert need.origin or Requirement(need.text).name == need.name


@quick
@given(releases.filter(any), releases)
def test_a_caret_keeps_the_first_number_that_is_not_zero(floor, candidate):
    low, other = ((*numbers, 0, 0)[:3] for numbers in (floor, candidate))
    kept = next(position for position, number in enumerate(low) if number) + 1
    specifier = SpecifierSet(poetry_specifier("^" + ".".join(map(str, floor))))
    expected = other >= low and other[:kept] == low[:kept]
    assert specifier.contains(".".join(map(str, candidate))) == expected


@quick
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_text_survives_every_way_of_saving_it(text, encoding, ending):
    assert decode(text.replace("\n", ending).encode(encoding)) == text


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("first", [0, 250])
def test_damaged_files_are_read_or_refused_quickly(first, tmp_path):
    outcomes = {fuzzing.try_one(seed, tmp_path) for seed in range(first, first + 250)}
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("name", "start", "unit"),
    [
        ("requirements.txt", "a", " "),
        ("requirements.txt", "a", "@"),
        ("requirements.txt", "a", "python"),
        ("environment.yml", "dependencies:\n", "#"),
        ("README.md", "pip install python", " "),
    ],
)
def test_a_long_run_of_one_thing_is_no_slower_than_its_length(name, start, unit):
    write({name: start + unit * (90_000 // len(unit)) + "!", "run.py": "import numpy"})
    started = time.process_time()
    with suppress(InputError):
        read_source(".")
    assert time.process_time() - started < 2
