"""The keyword arguments that a module's functions and classes take, where its text shows them."""

import ast
from collections import Counter
from collections.abc import Sequence


def keywords_in(nodes: Sequence[ast.AST]) -> dict[str, frozenset[str]]:
    """Return the keywords of each plain definition among a module's outer nodes.

    One that is decorated, bound twice or takes `**kwargs` may accept anything, and is left out.
    """
    defined = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    bound = Counter(node.name for node in defined)
    bound.update(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    bound.update(node.asname or node.name for node in nodes if isinstance(node, ast.alias))
    found = ((node.name, _keywords(node)) for node in defined if bound[node.name] == 1)
    return {name: keywords for name, keywords in found if keywords is not None}


def _keywords(node: ast.FunctionDef | ast.ClassDef) -> frozenset[str] | None:
    if node.decorator_list:
        return None
    if isinstance(node, ast.ClassDef):
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        is_plain = "__init__" in methods and "__new__" not in methods and not node.keywords
        return _keywords(methods["__init__"]) if is_plain else None
    arguments = node.args
    named = frozenset(each.arg for each in (*arguments.args, *arguments.kwonlyargs))
    return None if arguments.kwarg else named
