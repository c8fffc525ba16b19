"""What a conda file says besides distributions."""

import pytest

from envpin.model.errors import InputError
from tests.sources.sources import read, texts, told


def conda(*lines, rest=""):
    items = "".join(f"  - {line}\n" for line in lines)
    return read(f"dependencies:\n{items}{rest}", "environment.yml")


@pytest.mark.parametrize(
    "line", ["_libgcc_mutex=0.1=main", "blas=1.0=mkl", "anaconda", "openssl=1"]
)
def test_only_condas_plumbing_is_dropped(line):
    spec = conda("a", line)
    assert (texts(spec), told(spec)) == (["a"], [("note", "dropped", "environment.yml:3")])
    assert spec.conda.meaning == ()


@pytest.mark.parametrize(
    ("line", "spec"),
    [
        ("ffmpeg", "ffmpeg"),
        ("conda-forge::jpeg=9b", "jpeg 9b.*"),
        ("glib=2.58.3=py38h73cb85d_1004", "glib ==2.58.3"),
        ("unheard-of=1.0=h7b6447c_0", "unheard-of ==1.0"),
        ("sel(win): swig", "swig windows-x86_64"),
        ("swig  # [unix and not linux and x86_64]", "swig macos-x86_64"),
    ],
)
def test_programs_and_libraries_are_kept_for_the_channel(line, spec):
    found = conda("a", line)
    assert (texts(found), found.conda.meaning) == (["a"], (spec,))


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("numpy>=1.8[build=py3*]", "numpy>=1.8"),
        ("docker-py", "docker"),
        ("pytorch_geometric", "torch-geometric"),
        ("ignite", "pytorch-ignite"),
        ("sel(win): a", 'a; platform_system == "Windows" and platform_machine == "AMD64"'),
    ],
)
def test_distributions(line, meaning):
    assert texts(conda(line)) == [meaning]


def test_variables_stay_text():
    assert conda("a", rest="variables:\n  LEVEL: 1.10\n").conda.variables == {"LEVEL": "1.10"}


@pytest.mark.parametrize(
    ("rest", "line", "words"),
    [
        ("  - pip\n    - b==1\n", 3, "a list starts here"),
        ("pip:\n  - b==1\n", 3, "conda reads no `pip:` here"),
        ("dependencies:\n  - b\n", 3, "is here twice"),
        ("  - sel(py2k): b\n", 3, "not a selector"),
        ("variables:\n  a b: 1\n", 4, "a variable's name"),
    ],
)
def test_a_malformed_file_is_an_error_with_its_line(rest, line, words):
    with pytest.raises(InputError, match=f"environment.yml:{line}: .*{words}"):
        conda("a", rest=rest)


def test_an_unknown_key_is_reported():
    assert told(conda("a", rest="variable:\n  A: b\n")) == [
        ("warning", "ignored", "environment.yml:3")
    ]
