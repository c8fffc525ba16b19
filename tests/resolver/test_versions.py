import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.version import Version

from envpin.model.requirement import parse
from envpin.model.target import Target
from envpin.resolver.tags import wheel_rank
from envpin.resolver.versions import clause_mask, mentions_prerelease

versions = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "", "", "1!"]),
    st.lists(st.sampled_from("0012"), min_size=1, max_size=3).map(".".join),
    st.sampled_from(["", "", "a1", "rc2", ".post1", ".dev0", "rc1.post1", ".post1.dev1", ".*"]),
    st.sampled_from(["", "", "", "+cpu"]),
)


@given(
    st.lists(versions.filter(lambda text: "*" not in text), max_size=25),
    st.sampled_from(["==", "!=", "<", "<=", ">", ">=", "~="]),
    versions,
)
def test_bisection_agrees_with_packaging(listed, operator, bound):
    ordered = [str(version) for version in sorted(set(map(Version, listed)))]
    try:
        specifier = Specifier(operator + bound)
    except InvalidSpecifier:
        return
    mask = clause_mask(ordered, operator + bound)
    matched = [version for at, version in enumerate(ordered) if mask >> at & 1]
    assert matched == [v for v in ordered if specifier.contains(v, prereleases=True)]


@pytest.mark.parametrize(
    ("specifier", "opens"),
    [(">=1.0rc1", True), ("<3,>=2.dev0", True), ("!=1.0a1", False), ("==1.0+1a", False)],
)
def test_which_specifiers_open_prereleases(specifier, opens):
    assert mentions_prerelease(specifier) is opens


@pytest.mark.parametrize(
    ("python", "platform", "tag", "fits"),
    [
        ("2.7", "linux-x86_64", "cp27-cp27mu-manylinux1_x86_64", True),
        ("2.7", "linux-x86_64", "cp27-cp27m-manylinux1_x86_64", False),
        ("2.7", "windows-x86_64", "cp27-cp27m-win_amd64", True),
        ("2.7", "linux-x86_64", "cp27-none-any", True),
        ("2.7", "linux-x86_64", "py3-none-any", False),
        ("3.6", "linux-x86_64", "cp36-cp36m-linux_x86_64", True),
        ("3.10", "linux-x86_64", "cp37-abi3-manylinux_2_28_x86_64", True),
        ("3.10", "linux-x86_64@2.17", "cp37-abi3-manylinux_2_28_x86_64", False),
        ("3.10", "linux-aarch64", "cp310-cp310-manylinux2014_aarch64", True),
        ("3.13", "linux-x86_64", "cp313-cp313t-manylinux2014_x86_64", False),
        ("3.10", "macos-arm64", "cp310-cp310-macosx_10_9_universal2", True),
        ("3.10", "macos-arm64", "cp310-cp310-macosx_14_0_arm64", False),
        ("3.10", "macos-arm64@14", "cp310-cp310-macosx_14_0_arm64", True),
        ("3.6", "macos-x86_64", "cp36-cp36m-macosx_10_6_intel", True),
    ],
)
def test_wheel_compatibility(python, platform, tag, fits):
    assert (wheel_rank(f"a-1-{tag}.whl", Target.parse(python, platform)) is not None) is fits


def test_a_build_tag_breaks_ties():
    names = ["a-1-py3-none-any.whl", "a-1-2-py3-none-any.whl", "a-1-1-py3-none-any.whl"]
    assert min(names, key=lambda name: wheel_rank(name, Target("3.10"))) == names[1]


@pytest.mark.parametrize(
    ("marker", "python", "holds"),
    [
        ("sys_platform == 'linux2'", "2.7", True),
        ("sys_platform == 'linux2'", "3.6", False),
        ("implementation_name === 'pypy'", "3.6", False),
        ("python_full_version >= '3.6.2'", "3.6", True),
        ("python_full_version >= '3.6.2'", "3.6.0", False),
        ("extra == 'x' or python_version < '3'", "2.7", True),
    ],
)
def test_markers_see_the_target_and_never_the_host(marker, python, holds):
    assert parse(f"a; {marker}").applies(Target(python)) is holds
