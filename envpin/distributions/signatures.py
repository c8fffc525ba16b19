"""The keywords and members of a module's functions and classes, where its text shows them."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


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


def definition_in(tree: ast.AST, name: str) -> Definition | None:
    """Return the last function or class of this name. Overloads come before the real one."""
    found = [n for n in ast.walk(tree) if isinstance(n, Definition) and n.name == name]
    outermost = min((node.col_offset for node in found), default=0)
    return next((node for node in reversed(found) if node.col_offset == outermost), None)


def members_of(node: Definition) -> Iterator[str]:
    """Yield `name=` for each keyword that a definition declares, and `name` for each attribute."""
    if not isinstance(node, ast.ClassDef):
        yield from (f"{each.arg}=" for each in (*node.args.args, *node.args.kwonlyargs))
        return
    for statement in node.body:
        match statement:
            case ast.FunctionDef("__init__" | "__new__"):
                yield from members_of(statement)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.Assign([ast.Name(name)]):
                yield name
            case ast.AnnAssign(ast.Name(name)):
                yield from (name, f"{name}=")
    stored = (n for n in ast.walk(node) if isinstance(n, ast.Attribute))
    yield from (each.attr for each in stored if isinstance(each.ctx, ast.Store))
