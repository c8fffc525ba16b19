import pytest

from envpin.knowledge.build_clues import needs_named_in


@pytest.mark.parametrize(
    ("script", "to_run", "to_build"),
    [
        ("Extension('a', ['a.c'], libraries=['gsl', 'm', 'z'])", ["gsl"], ["zlib"]),
        ("libs = []\nlibs.append('sndfile')", ["libsndfile"], []),
        ("check_output(['gsl-config', '--libs'])", ["gsl"], []),
        ("os.popen('pkg-config --cflags x')", [], ["pkg-config"]),
        ("Extension('_a', ['a.i', 'b.f90'])", [], ["fortran-compiler", "swig<4.2"]),
        ("run(['pkg-config', '--libs', 'cairo'])", ["cairo"], ["pkg-config"]),
        ("exists(join(folder, 'pcap.h')) or 'own.h'", ["libpcap"], []),
        ("check_call(['cmake', '..'])", [], ["cmake"]),
        ("# libraries=['gsl']\nsetup(keywords='cairo', name='magic')", [], []),
    ],
)
def test_what_a_script_names(script, to_run, to_build):
    needs = needs_named_in(script, "a")
    assert [need.spec for need in needs if need.kind == "run"] == to_run
    assert [need.spec for need in needs if need.kind == "build"] == to_build
