from pathlib import Path

import pytest

from envpin.sources import limits
from tests.sources.sources import messages, read, refusal, texts, told, write

SHA = "ab" * 32


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("a >= 1.0", "a>=1.0"),
        ("a (==1.0)", "a==1.0"),
        ("Some_Name.Here[An_Extra]==1.0", "some-name-here[an-extra]==1.0"),
        ("a==1.0,", "a==1.0"),
        ("a==1.0  # note", "a==1.0"),
        ("a===1.0-custom", "a===1.0-custom"),
        (f"a==1.0 \\\n  --hash=sha256:{SHA} \\\n  --hash sha256:{SHA}\n  # via b", "a==1.0"),
        ("a \\\n >=1.0", "a>=1.0"),
    ],
)
def test_valid_forms_are_normalised_in_silence(line, meaning):
    spec = read(line)
    assert (texts(spec), told(spec)) == ([meaning], [])


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("a>=1.*", "a>=1"),
        ("a>=1.", "a>=1"),
        ("a>=1.0<2", "a<2,>=1.0"),
        ("a>=1.2+cu110", "a>=1.2"),
        ("a=1.0", "a==1.0"),
        ("a=>1.0", "a>=1.0"),
        ("a^1.0", "a<2,>=1.0"),
        ("a~=1", "a<2,>=1"),
        ("a>=1.0[x]", "a[x]>=1.0"),
        ('"a==1.0",', "a==1.0"),
        ("a==1.0#note", "a==1.0"),
        ("pip install a", "a"),
        ("!pip install -U a==1.0", "a==1.0"),
        ("- a==1.0", "a==1.0"),
        ("a (1.0)", "a==1.0"),
        ("a 1.0", "a==1.0"),
        ("a==1.x", "a==1.*"),
        ("a; python_version<3.8", 'a; python_version < "3.8"'),
    ],
)
def test_a_line_with_one_reading_is_repaired_with_a_warning(line, meaning):
    spec = read(f"# first\n{line}\n")
    assert texts(spec) == [meaning]
    assert told(spec) == [("warning", "repaired", "requirements.txt:2")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a b", "a line of its own"),
        ("a==1.0 b==2.0", "a line of its own"),
        ("a 1.0, 2.0", "not a requirement"),
        ("a_==1.0", "not a requirement"),
        ("a==1." + "9" * 200, "not a requirement"),
        (r"a; os_name == '\ud800'", "not a requirement"),
        ("a==", "not a requirement"),
        ("==1.0", "not a requirement"),
        ("a==latest", "not a requirement"),
        ("<<<<<<< HEAD", "finish the merge"),
        ("--fnid-links x", "did you mean `--find-links`"),
        ("--index-url", "needs a value"),
        ("-r absent.txt", "cannot read absent.txt"),
        ("-r requirements.txt", "includes itself"),
        ("a==${UNSET_IN_THIS_TEST}", "is not set"),
    ],
)
def test_an_ambiguous_line_is_an_error_with_its_place(line, cause):
    error = refusal(f"good\n{line}\n")
    assert error.where == "requirements.txt:2"
    assert cause in f"{error.message} {error.hint}"


def test_every_bad_line_is_reported_in_one_run():
    error = refusal("a b\ngood\nc d\n")
    assert [*(f.where for f in error.findings), error.where] == [
        "requirements.txt:1",
        "requirements.txt:3",
    ]


def test_pip_list_is_read_as_pins():
    table = "Package    Version\n---------- -------\nA          1.0\nb_c        2.0\n"
    assert texts(read(table + "WARNING: You are using pip version 20.1")) == ["a==1.0", "b-c==2.0"]


def test_conda_list_is_read_as_pins():
    spec = read("""\
        # packages in environment at /opt/env:
        #
        # Name     Version   Build            Channel
        jpeg       9b        h024ee3a_2
        python     3.6.12    hcff3b4d_2
        pytorch    1.3.1     py3.6_cuda10.1   pytorch
        tqdm       4.0       pypi_0           pypi
    """)
    assert (texts(spec), spec.python) == (["torch==1.3.1", "tqdm==4.0"], "3.6")


def test_a_conda_export_gives_its_platform_and_keeps_pip_names():
    spec = read("# platform: win-64\na=1.0=py36_0\npyqt=5.9=py36_0\nblosc=1.9=pypi_0\nb==2.0==main")
    assert texts(spec) == ["a==1.0", "b==2.0", "blosc==1.9", "pyqt5==5.9.*"]
    assert spec.platforms == ("windows-x86_64",)


@pytest.mark.parametrize("line", ["a=1.0=py36_0", "a==1.0==main"])
def test_a_conda_spec_needs_no_header(line):
    assert texts(read(line)) == ["a==1.0"]


def test_index_options_apply_to_the_whole_file_wherever_they_stand():
    spec = read("""\
        a==1.0 -f https://example.org/links
        --extra-index https://example.org/extra
        b
        --index-url=https://example.org/main
        --find-l https://example.org/more
        --pre
        --only-binary :all:
        --no-binary b
    """)
    assert texts(spec) == ["a==1.0", "b"]
    assert spec.indexes.index_url == "https://example.org/main"
    assert spec.indexes.extra_urls == ("https://example.org/extra",)
    assert spec.indexes.find_links == ("https://example.org/links", "https://example.org/more")
    assert (spec.pre, spec.only_binary, spec.no_binary) == (True, (":all:",), ("b",))


@pytest.mark.parametrize(
    "lines",
    [
        "--no-deps\na",
        "--allow-external a\na",
        'a --install-option="--prefix=/opt x"',
        "a --global-option=build_ext",
    ],
)
def test_options_that_mean_nothing_to_a_lock_are_ignored_with_a_warning(lines):
    spec = read(lines)
    assert (texts(spec), told(spec)) == (["a"], [("warning", "ignored", "requirements.txt:1")])


def test_an_empty_file_says_so_and_points_to_the_folder():
    (finding,) = read("# nothing\n").findings
    assert (finding.code, "folder" in finding.hint) == ("empty", True)


def test_includes_are_relative_to_the_including_file():
    write({"sub dir/base.txt": "-r ../more.txt\n-c pins.txt\nb", "sub dir/pins.txt": "b<2"})
    write({"more.txt": "c"})
    spec = read("-r sub dir/base.txt\na")
    assert texts(spec) == ["a", "b", "c"]
    (constraint,) = spec.constraints
    assert (constraint.text, Path(constraint.where)) == ("b<2", Path("sub dir/pins.txt:1"))


def test_a_cycle_of_includes_is_named_where_it_closes():
    write({"other.txt": "a\n-r requirements.txt"})
    assert refusal("-r other.txt").where == "other.txt:2"


def test_a_variable_is_expanded_except_in_an_address(monkeypatch):
    monkeypatch.setenv("V", "1.5")
    spec = read("a==${V}\nb @ git+https://${V}@example.org/b.git")
    assert texts(spec) == ["a==1.5", "b"]
    assert spec.requirements[1].origin.location == "https://${V}@example.org/b.git"
    assert "is not a requirement" in refusal("a==$V").message


def test_a_password_is_not_repeated_in_a_message():
    assert "hunter2" not in str(refusal("a @ https://me:hunter2@example.org/a b.whl"))
    assert "hunter2" not in messages(read("hg+https://me:hunter2@example.org/a"), "not-locked")


def test_limits_are_refused():
    assert "limit of 4 MB" in refusal(b"#" * (limits.LIST_BYTES + 1)).message
    assert "characters" in refusal("a" * (limits.LINE_LENGTH + 1)).message
    write({f"{n}.txt": f"-r {n + 1}.txt" for n in range(limits.INCLUDE_DEPTH + 5)})
    assert "deep" in refusal("-r 0.txt").message


def test_too_many_requirements_are_refused_once(monkeypatch):
    monkeypatch.setattr(limits, "REQUIREMENTS", 3)
    error = refusal("\n".join(f"p{n}" for n in range(50)))
    assert (error.where, error.findings) == ("requirements.txt:4", ())


def test_includes_that_multiply_are_cut_short():
    write({f"{n}.txt": f"-r {n + 1}.txt\n" * 3 for n in range(18)} | {"18.txt": ""})
    assert "files are included" in refusal("-r 0.txt").message
