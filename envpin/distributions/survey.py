"""The one walk over a syntax tree, which sorts its nodes for all who read them."""

import ast
import re
from collections import defaultdict
from typing import Any, NamedTuple

ImportNode = ast.Import | ast.ImportFrom

# A test that mentions one of these chooses between releases, Pythons or systems.
_SWITCH = re.compile(r"(?i)version|hasattr|type_checking|py_?[23]|python|platform|available|^has_")
_CATCHES = frozenset({"ImportError", "ModuleNotFoundError", "AttributeError", "Exception"})
_DEFERRING = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.If, ast.IfExp})
_ANNOTATIONS = ("annotation", "returns")  # which often never run
_SILENT = {"ctx", "ops", "name", "names", "arg", "module", "level", "type_comment", *_ANNOTATIONS}
_KINDS = [
    kind for kind in vars(ast).values() if isinstance(kind, type) and hasattr(kind, "_fields")
]
# For each kind of node, the fields that hold its children, last first.
_FIELDS: dict[type, list[str]] = {
    kind: [f for f in vars(kind).get("_fields", ()) if f not in _SILENT][::-1] for kind in _KINDS
}
_FIELDS |= {ast.Name: [], ast.Constant: []}
_BLOCKS = {ast.BoolOp, ast.Match, *(kind for kind in _KINDS if "body" in _FIELDS[kind])}
_ANNOTATED = {ast.arg: "annotation", ast.AnnAssign: "annotation"}
_ANNOTATED |= {ast.FunctionDef: "returns", ast.AsyncFunctionDef: "returns"}


class Place(NamedTuple):
    is_guarded: bool = False  # the code can do without what is there
    is_outer: bool = True  # it runs whenever the file is imported
    depth: int = 0


class Survey:
    """What a module's statements hold, in the order of the source."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.imports: list[tuple[ImportNode, Place]] = []
        # Each dotted name. One that is called with keywords is here again, with its call.
        self.chains: list[tuple[list[str], ast.Attribute | ast.Call, Place]] = []
        self.assigned: set[str] = set()
        self.nodes: dict[type, list[Any]] = defaultdict(list)  # all but names and constants
        self._walk()

    def _walk(self) -> None:
        """Visit each node once. A large project has millions, so the commonest come first."""
        pending: list[Any] = self.body[::-1]
        place, nodes = Place(), self.nodes
        while pending:
            kind = type(node := pending.pop())
            if kind is ast.Name:
                if type(node.ctx) is ast.Store:
                    self.assigned.add(node.id)
            elif kind is ast.Constant or node is None:
                continue
            elif kind is ast.Attribute and (parts := _chain(node)):
                self.chains.append((parts, node, place))
            elif kind is Place:
                place = node
            elif kind in _FIELDS:
                nodes[kind].append(node)
                if kind is ast.Call:
                    if node.keywords and (parts := _chain(node.func)):
                        self.chains.append((parts, node, place))
                elif kind is ast.Import or kind is ast.ImportFrom:
                    self.imports.append((node, place))
                if kind in _ANNOTATED and (annotation := getattr(node, _ANNOTATED[kind])):
                    pending += (place, annotation, Place(is_guarded=True))
                if kind in _BLOCKS:
                    pending.append(place)  # to return to, after its children
                    is_outer = place.is_outer and kind not in _DEFERRING
                    place = Place(place.is_guarded or _guards(node), is_outer, place.depth + 1)
                for field in _FIELDS[kind]:
                    if type(value := getattr(node, field)) is list:
                        pending += value[::-1]
                    else:
                        pending.append(value)


def _guards(node: ast.AST) -> bool:
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            return any(map(_SWITCH.search, words_of(test)))
        case ast.BoolOp(values=[first, *_]):
            return any(map(_SWITCH.search, words_of(first)))
        case ast.Try(handlers=handlers):
            return any(not h.type or _CATCHES.intersection(words_of(h.type)) for h in handlers)
        case ast.With(items=items):
            return any("suppress" in words_of(item.context_expr) for item in items)
    return False


def words_of(expression: ast.expr) -> list[str]:
    """Return the names and attributes in an expression."""
    return [
        node.id if isinstance(node, ast.Name) else node.attr
        for node in below(expression)
        if type(node) is ast.Name or type(node) is ast.Attribute
    ]


def below(top: ast.AST) -> list[ast.AST]:
    """Return a node and all that it holds, except annotations, sooner than `ast.walk` would."""
    found: list[Any] = [top]
    for node in found:
        for field in _FIELDS.get(type(node), ()):
            value = getattr(node, field)
            found += value if type(value) is list else (value,)
    return found


def _chain(node: ast.expr) -> list[str]:
    parts: list[str] = []
    while type(node) is ast.Attribute:
        parts.append(node.attr)
        node = node.value
    return [node.id, *parts[::-1]] if type(node) is ast.Name else []
