import pytest

from envpin.distributions.modules import importable_modules, provides
from envpin.model.release import Contents


def contents(paths):
    return Contents(dict.fromkeys(paths.split(), 0))


@pytest.mark.parametrize(
    ("paths", "modules"),
    [
        ("rl/__init__.py rl/core.py tests/__init__.py setup.py docs/conf.py", ("rl",)),
        ("six.py six-1.dist-info/METADATA", ("six",)),
        ("google/protobuf/__init__.py google/protobuf/a.py google/_upb/m.so", ("google.protobuf",)),
        ("t-1.data/purelib/tf/__init__.py t-1.data/purelib/external/x/y.py", ("tf",)),
        ("yaml/__init__.py _yaml/__init__.py", ("yaml",)),
        ("_cffi.cpython-38-x86_64-linux-gnu.so", ("_cffi",)),
        ("nvidia/blas/lib/libblas.so np.libs/libz.so t-1.data/scripts/tool.py", ()),
    ],
)
def test_importable_modules(paths, modules):
    assert importable_modules(contents(paths)) == modules


def test_provides():
    wheel = contents("x-1.data/purelib/google/protobuf/__init__.py cv2.abi3.so data/a.txt")
    asked = ["google", "google.protobuf", "google.proto", "cv2", "cv", "data", "protobuf"]
    assert [name for name in asked if provides(wheel, name)] == ["google", "google.protobuf", "cv2"]
