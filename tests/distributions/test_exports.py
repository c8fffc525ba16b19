import pytest

from envpin.distributions.exports import Exports


def exports(files, **more):
    return Exports(files, lambda path: files[path].encode(), **more)


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("def name(): pass", True),
        ("try:\n  from x import y as name\nexcept ImportError:\n  pass", True),
        ("a, name = 1, 2", True),
        ("print 'old'\nclass name: pass", True),
        ("def f():\n  global name\n  name = 1", True),
        ("from .inner import *", True),
        ("from inner import *", True),
        ("", False),
        ("class Other:\n  name = 1", False),
        ("def load(key):\n  return globals()[key]", False),
        ("def fill():\n  globals()['x'] = 1\ndone = fill()", None),
        ("from .empty import *", False),
        ("test = Tester(__name__)", False),
        ("from .compiled import *", None),
        ("from elsewhere import *", None),
        ("def __getattr__(name): pass", None),
        ("import sys\ndel sys.modules['a']", None),
        ("def __getattr__(n):\n  if n == 'name':\n    return 1\n  raise AttributeError", True),
        ("def __getattr__(n):\n  if n == 'other':\n    return 1\n  raise AttributeError", False),
        ("def __getattr__(n):\n  if n in table:\n    return 1\n  raise AttributeError", None),
        ("globals().update(table)", None),
        ("import sys\nsys.modules[__name__] = Lazy()", None),
        ("__getattr__, __dir__ = lazy.attach(__name__)", None),
        ("tools.fill(__name__)", None),
        ("register_operators()", None),
        ("pairs = list(globals().items())", False),
        ("if typing.TYPE_CHECKING:\n  from x import name", False),
        ("if TYPE_CHECKING:\n  from x import name\nelse:\n  sys.modules['a'] = Lazy()", True),
        ("@Backend.export\nclass _Agg: pass", None),
        ("def broken(:", None),
    ],
)
def test_a_name_is_there_or_missing_or_unknown(source, answer):
    files = {"a/__init__.py": source, "a/inner.py": "name = 1", "a/compiled.so": ""}
    assert exports({**files, "a/empty.py": "from a import *"}).has("a.name") is answer


def test_a_chain_follows_modules_and_stops_at_any_other_object():
    found = exports(
        {
            "a-1.data/purelib/a/__init__.py": "from .ops import nn_ops as nn\nclass Frame: pass",
            "a-1.data/purelib/a/ops/nn_ops.py": "relu = 1",
        }
    )
    assert found.has("a.nn.relu") and found.has("a.Frame.anything")
    assert found.missing_part("a.nn.gelu.call") == "a.nn.gelu"
    assert found.missing_part("b.thing") == "b"


def test_a_name_in_a_package_hides_its_submodule_from_a_chain():
    files = {"a/__init__.py": "from a.b import b", "a/b/__init__.py": "", "a/b/b.py": "deep = 1"}
    assert exports(files).has("a.b.deep", wholly=True)
    assert exports(files).has("a.b.deep.x", wholly=True) is None
    assert exports(files).missing_part("a.b.deep", modules=2) == "a.b.deep"


def test_an_imported_module_needs_a_file_unless_its_package_makes_modules():
    assert exports({"a/__init__.py": "b = 1"}).missing_part("a.b.c", modules=2) == "a.b"
    assert not exports({"a.py": "import sys\nsys.meta_path.append(1)"}).missing_part("a.b", 2)


def test_nothing_is_missing_from_an_sdist_that_has_yet_to_be_compiled():
    assert exports({"a/__init__.py": ""}, is_complete=False).has("a.fast") is None


@pytest.mark.parametrize(
    ("inner", "answer"),
    [
        ("__all__ = ['name']\nname = 1", True),
        ("__all__ = ['other']\nname = other = 1", False),
        ("__all__ = ['other']\n__all__ += ['name']\nname = 1", True),
        ("__all__ = ['other', *more]\nname = 1", True),
        ("__all__ = ['a']\ndef put(f): __all__.append(f)\n@put\ndef name(): pass", True),
    ],
)
def test_a_star_takes_only_what_a_plain_list_offers(inner, answer):
    files = {"a/__init__.py": "from .inner import *", "a/inner.py": inner}
    assert exports(files).has("a.name") is answer
    assert exports(files).has("a.inner.name")


@pytest.mark.parametrize(
    ("source", "on_3"),
    [
        ("if six.PY2:\n  name = 1", False),
        ("if not PY3:\n  name = 1", False),
        ("if PY3:\n  pass\nelse:\n  name = 1", False),
        ("if PY2:\n  pass\nelse:\n  name = 1", True),
        ("if other:\n  name = 1", True),
    ],
)
def test_a_name_of_python_2_is_missing_on_python_3(source, on_3):
    assert exports({"a.py": source}).has("a.name")
    assert exports({"a.py": source}, python2=False).has("a.name") is on_3


def test_a_package_that_is_imported_under_another_name_is_read():
    lazy = "import sys\nsys.modules['tensorflow.python'] = Lazy()"
    files = {"tensorflow/__init__.py": lazy, "tensorflow_core/python/ops.py": "name = 1"}
    assert (
        exports(files | {"tensorflow_core/lite/__init__.py": ""}).has("tensorflow.lite.X") is None
    )
    assert exports(files).has("tensorflow.python.ops.name")
    assert exports(files).has("tensorflow.python.ops.other") is False


def test_the_files_that_names_lead_through_are_asked_for_ahead_and_once():
    asked, files = [], dict.fromkeys(["a/__init__.py", "a/b.py", "a/c.py", "a/d.so"], "")
    exports(files, read_ahead=asked.append).expect_names(["a.b.x", "a.b.y", "a.c", "a.d.z"])
    assert asked == ["a/__init__.py", "a/b.py"]
