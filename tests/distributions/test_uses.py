import ast

import pytest

from envpin.distributions.survey import Survey
from envpin.distributions.uses import uses_in


def uses(source):
    return uses_in(Survey(ast.parse(source).body))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("import a.b as c\nc.d.e(1).f", {"a.b", "a.b.d.e"}),
        ("import a.b\ndef f():\n  return a.c", {"a.b", "a.c"}),
        ("from a import b as c, d\nc.e", {"a.b", "a.d", "a.b.e"}),
        ("from a import *\nfrom . import b\nb.c", {"a"}),
        ("import a\ndef f(a):\n  a.shadowed", {"a"}),
        ("import a\na.patch = 1\na.patch.x", {"a"}),
        ("import a\ndef f(x: a.OnlyAType) -> a.Other: pass", {"a"}),
        ("import a\nif hasattr(a, 'new'):\n  a.new\nelse:\n  a.old", {"a"}),
        ("import a\nx = a.new if VERSION > 2 else a.old", {"a"}),
        ("import a\ntry:\n  a.new\nexcept AttributeError:\n  a.old", {"a"}),
        ("import a\ntry:\n  a.needed()\nexcept KeyError:\n  pass", {"a", "a.needed"}),
        ("try:\n  import a\nexcept ImportError:\n  a = None\na.b", set()),
        ("try:\n  from a import b\nexcept ImportError:\n  raise SystemExit", {"a.b"}),
    ],
)
def test_what_code_needs(source, names):
    assert set(uses(source)) == names


def test_a_use_knows_its_line_its_modules_and_whether_it_runs_on_import():
    found = uses("from a.b import c\nimport d.e\nclass X(d.Base):\n  def f(self):\n    d.late")
    assert found["a.b.c"] == (1, 2, True) and found["d.e"] == (2, 2, True)
    assert found["d.Base"] == (3, 1, True) and found["d.late"] == (5, 1, False)


def test_a_chain_keeps_the_modules_of_the_import_that_it_starts_from():
    found = uses_in(Survey(ast.parse("from a.b import c\nimport d.e as f\nc.x, f.y").body))
    assert (found["a.b.c.x"].modules, found["d.e.y"].modules) == (2, 2)
