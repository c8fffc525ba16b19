import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envpin.checks.collisions import collision_findings
from envpin.checks.overlaps import Distribution, find_overlaps
from envpin.model.release import Contents
from envpin.model.spec import AcceptedOverlap
from envpin.model.target import Target

PKGUTIL = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
LAUNCHER = "if __name__ == '__main__':\n    from a import main\n\n    main()\n"
FALLBACK = "import sys\nimport a.b as b\nsys.modules['m.b'] = b\n__all__ = ['b']\n"
PKG_RESOURCES = '''"""A namespace."""
try:
    import pkg_resources  # preferred
    pkg_resources.declare_namespace(__name__)
except ImportError:
    from pkgutil import extend_path
    __path__ = extend_path(__path__, __name__)
'''


class Files(dict):
    """Fingerprints, with the text that they were made from."""

    def __init__(self, texts):
        super().__init__({path: zlib.crc32(text.encode()) for path, text in texts.items()})
        self.texts = texts


def dist(name, texts=None, points="", version="1.0", **more):
    return Distribution(name, version, Contents(Files(texts or {}), points), **more)


def check(*distributions, platform="linux-x86_64", accepted=(), read=None):
    texts = {each.name: each.contents.files.texts for each in distributions}
    read = read or (lambda name, key: texts[name][key].encode())
    overlaps = find_overlaps(distributions, Target.parse("3.10", platform), read)
    return collision_findings(distributions, overlaps, accepted)


def verdicts(*distributions, **options):
    return [(f.code, f.severity) for f in check(*distributions, **options)]


CLOBBER, SHADOW, STRAY = [("clobber", "warning")], [("shadow", "warning")], [("clobber", "note")]


def test_one_finding_gives_the_count_examples_origins_and_flag():
    paths = [f"pkg/m{n}.py" for n in range(5)]
    (finding,) = check(
        dist("pkg", dict.fromkeys(paths, "old"), asked=True),
        dist("pkg-nightly", dict.fromkeys(paths, "new"), version="2.0.dev1", via=("app",)),
    )
    assert finding.packages == ("pkg", "pkg-nightly")
    assert "5 files (pkg/m0.py, pkg/m1.py, pkg/m2.py, ...)" in finding.message
    assert "pkg is asked for; pkg-nightly is required by app" in finding.message
    assert finding.hint.endswith("--without pkg-nightly")


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({"p/m.py": "1"}, {"p/m.py": "1"}, []),
        ({"ns/a.py": "1"}, {"ns/b.py": "2"}, []),
        ({"a-1.data/purelib/p/m.py": "1"}, {"p/m.py": "2"}, CLOBBER),
        ({"a-1.data/platlib/p/m.so": "1"}, {"b-1.data/purelib/p/m.so": "2"}, CLOBBER),
        ({"a-1.data/scripts/go": "1"}, {"b-1.data/scripts/go": "2"}, CLOBBER),
        ({"a-1.data/scripts/go": "1"}, {"b-1.data/scripts/go": "1"}, []),
        ({"a-1.data/scripts/go": "1"}, {"go": "2"}, []),
        ({"a-1.data/data/etc/x.json": "1"}, {"b-1.data/data/etc/x.json": "2"}, CLOBBER),
        ({"a-1.data/headers/x.h": "1"}, {"b-1.data/headers/x.h": "2"}, []),
        ({"a-1.dist-info/RECORD": "1", "p/": ""}, {"b-1.dist-info/RECORD": "2", "p/": ""}, []),
        ({"ns/__init__.py": PKGUTIL}, {"ns/__init__.py": PKG_RESOURCES}, []),
        ({"ns/__init__.py": PKGUTIL}, {"ns/__init__.py": ""}, []),
        ({"ns/__init__.py": PKGUTIL}, {"ns/__init__.py": "class Port: pass"}, CLOBBER),
        ({"ns/__init__.py": "__version__ = '1'"}, {"ns/__init__.py": "__version__ = '2'"}, CLOBBER),
        ({"go.py": LAUNCHER}, {"go.py": f"__version__ = '1'\n{LAUNCHER}"}, []),
        ({"go.py": LAUNCHER}, {"go.py": f"from __future__ import division\n\n{LAUNCHER}"}, []),
        ({"go.py": LAUNCHER}, {"go.py": f"from a import api\n{LAUNCHER}"}, CLOBBER),
        ({"go.py": LAUNCHER}, {"go.py": f"{LAUNCHER}\ndef api(): pass"}, CLOBBER),
        ({"tests/conftest.py": "1"}, {"tests/conftest.py": "2"}, STRAY),
        ({"external/lib/x.py": "1"}, {"external/lib/x.py": "2"}, STRAY),
        ({"LICENSE.txt": "1"}, {"LICENSE.txt": "2"}, STRAY),
        ({"a-1.data/data/LICENSE": "1"}, {"b-1.data/data/LICENSE": "2"}, STRAY),
        ({"p/history.py": "1"}, {"p/history.py": "2"}, CLOBBER),
        ({"tests.py": "1"}, {"tests/__init__.py": "2"}, STRAY),
        ({"m.py": "1"}, {"m/__init__.py": "2"}, SHADOW),
        ({"m.py": FALLBACK}, {"m/__init__.py": "2"}, []),
        ({"m.py": f"{FALLBACK}def api(): pass"}, {"m/__init__.py": "2"}, SHADOW),
        ({"m.py": "import a.b as b"}, {"m/__init__.py": "2"}, SHADOW),
        ({"m.py": "1"}, {"m.cpython-310-x86_64-linux-gnu.so": "2"}, SHADOW),
        ({"m.py": "1"}, {"m.cpython-27-x86_64-linux-gnu.so": "2"}, []),
        ({"p/m.abi3.so": "1"}, {"p/m.cpython-310-x86_64-linux-gnu.so": "2"}, SHADOW),
        ({"m.py": "1"}, {"m/part.py": "2"}, SHADOW),
        ({"m.py": "1"}, {"m/data.json": "2"}, []),
        ({"m/__init__.py": "1"}, {"m/plugin.py": "2"}, []),
        ({"m.py": "1", "m.abi3.so": "2"}, {"m.py": "1", "m.abi3.so": "2"}, []),
    ],
)
def test_verdict_on_files(ours, theirs, expected):
    assert verdicts(dist("a", ours), dist("b", theirs)) == expected


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("linux-x86_64", []), ("macos-arm64", CLOBBER), ("windows-x86_64", CLOBBER)],
)
def test_case_is_ignored_where_the_disk_ignores_it(platform, expected):
    pair = dist("a", {"Crypto/x.py": "1"}), dist("b", {"crypto/X.py": "2"})
    assert verdicts(*pair, platform=platform) == expected


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("[console_scripts]\ngo = a:main", "[console_scripts]\ngo=a : main [x]", []),
        ("[console_scripts]\ngo = a:main", "[gui_scripts]\ngo = b:main", CLOBBER),
        ("[board]\nview = a:View", "[board]\nview = a:View", CLOBBER),
        ("[board]\nview = a:View", "[board]\nplot = b:Plot", []),
        ("[board]\nview = a:View", "[other]\nview = b:View", []),
        ("[paste.app_factory]\nserve = a:f", "[paste.app_factory]\nserve = b:f", []),
        ("[numba_extensions]\ninit = a:f", "[numba_extensions]\ninit = b:f", []),
    ],
)
def test_verdict_on_entry_points(ours, theirs, expected):
    assert verdicts(dist("a", points=ours), dist("b", points=theirs)) == expected


def test_a_plugin_repeated_by_a_dependency_is_by_design():
    points = "[board]\nview = a:View"
    assert verdicts(dist("a", points=points), dist("a-core", points=points, via=("a",))) == []


@pytest.mark.parametrize(("target", "expected"), [("core.cli:run", []), ("a.cli:main", CLOBBER)])
def test_a_script_shared_with_a_dependency(target, expected):
    ours = dist("a", points=f"[console_scripts]\ngo = {target}")
    theirs = dist("core", points="[console_scripts]\ngo = core.cli:main", via=("a",))
    assert verdicts(ours, theirs) == expected


def test_a_script_file_collides_with_an_entry_point():
    pair = dist("a", {"a-1.data/scripts/go": "1"}), dist("b", points="[console_scripts]\ngo = b:f")
    assert verdicts(*pair) == CLOBBER


def test_a_shadow_names_the_winner():
    (finding,) = check(dist("a", {"m.py": "1"}), dist("b", {"m/__init__.py": "2"}))
    assert "m/__init__.py of b hides m.py" in finding.message


def test_an_unreadable_init_is_not_taken_for_a_stub():
    pair = dist("a", {"ns/__init__.py": PKGUTIL}), dist("b", {"ns/__init__.py": ""})
    assert verdicts(*pair, read=lambda name, key: None) == CLOBBER


def test_nothing_is_read_when_the_lists_settle_it():
    paths = ("p/__init__.py", "p/m.py")
    pair = dist("a", dict.fromkeys(paths, "1")), dist("b", dict.fromkeys(paths, "2"))
    assert verdicts(*pair, read=lambda name, key: pytest.fail("read a file")) == CLOBBER


def test_an_accepted_overlap_is_a_note_with_its_reason():
    accepted = [AcceptedOverlap(("a", "b"), "b is a patch")]
    (finding,) = check(dist("a", {"m.py": "1"}), dist("b", {"m.py": "2"}), accepted=accepted)
    assert finding.severity == "note"
    assert "b is a patch" in finding.message


@pytest.mark.parametrize(
    ("keep", "drop"),
    [
        ({"name": "zoo"}, {"name": "zoo-nightly", "asked": True}),
        ({"name": "zoo-nightly", "version": "2.5.dev1", "via": ("app",)}, {"name": "zoo"}),
        ({"name": "zoo-contrib", "asked": True}, {"name": "zoo", "asked": True}),
        ({"name": "zoo", "asked": True}, {"name": "zoo-headless", "via": ("app",)}),
        ({"name": "pyzoo", "via": ("app",)}, {"name": "menagerie", "asked": True}),
    ],
)
def test_which_to_keep(keep, drop):
    (finding,) = check(
        dist("app", version="2.5.0"),
        dist(texts={"zoo.py": "1"}, **keep),
        dist(texts={"zoo.py": "2"}, **drop),
    )
    assert finding.hint.endswith(f"--without {drop['name']}")


PATHS = ["p.py", "p/__init__.py", "p/m.py", "P/m.py", "p/m.abi3.so", "q/r/s.py", "tests/t.py"]
TREES = st.dictionaries(st.sampled_from(PATHS), st.sampled_from(["", "x", "y"]))


@given(st.lists(TREES, min_size=2, max_size=4), st.randoms())
def test_findings_do_not_depend_on_order(trees, random):
    def shuffled(items):
        return random.sample(list(items), len(items))

    ordered = [dist(f"d{n}", tree) for n, tree in enumerate(trees)]
    mixed = shuffled([dist(f"d{n}", dict(shuffled(tree.items()))) for n, tree in enumerate(trees)])
    assert check(*mixed, platform="macos-arm64") == check(*ordered, platform="macos-arm64")


def test_a_similar_name_does_not_make_a_stand_in():
    front = dist("lab", {"lab.py": "1"}, asked=True)
    core = dist("lab-core", {"lab.py": "2", "lab_core/__init__.py": ""}, via=("kernel",))
    (finding,) = check(front, core)
    assert finding.hint.startswith("keep lab-core (other packages require it)")


def test_a_fork_that_a_dependant_needs_is_kept_over_the_original():
    original = dist("game", {"game/__init__.py": "1"}, asked=True)
    fork = dist("game-ce", {"game/__init__.py": "2", "game/window.py": ""}, via=("game-gui",))
    (finding,) = check(original, fork)
    assert finding.hint.endswith("--without game")


def test_a_stub_that_soothes_a_linter_is_still_a_stub():
    soothing = PKG_RESOURCES + "    __path__ = locals()['__path__']\n"
    one, other = dist("a", {"ns/__init__.py": PKGUTIL}), dist("b", {"ns/__init__.py": soothing})
    assert not check(one, other)
