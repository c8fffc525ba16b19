"""The names that one module binds, and the signs that it has more than its statements show."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from envpin.distributions.signatures import keywords_in
from envpin.distributions.survey import below
from envpin.distributions.uses import always_run, loaded_by

_ONLY_SPEAK = frozenset({"print", "warn", "filterwarnings"})
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_MAY_BE_MACHINERY = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)


@dataclass
class Bindings:
    # Each name, with the dotted name that it was imported from, if it was.
    names: dict[str, str] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)  # the modules of `from ... import *`
    needs: list[str] = field(default_factory=list)  # the absolute imports that always run
    listed: frozenset[str] | None = None  # its `__all__`, if that is one plain list
    keywords: dict[str, frozenset[str]] = field(default_factory=dict)  # of its plain definitions
    words: frozenset[str] | None = None  # for a compiled module: all those in its stub and source
    has_hidden_names: bool = False
    extends_path: bool = False  # so it may have modules that are not in its folder
    makes_modules: bool = False  # at any depth below it

    def may_export(self, name: str) -> bool:
        """Tell whether `import *` could take the name from here."""
        return self.listed is None or name in self.listed or self.has_hidden_names


def absolute_module(node: ast.ImportFrom, package: str) -> str:
    """Return the module of a `from` import that stands in `package`."""
    parts = package.split(".")
    base = parts[: len(parts) - node.level + 1] if node.level else []
    return ".".join(filter(None, [*base, node.module]))


def bindings_of(tree: ast.Module, package: str, *, python2: bool = True) -> Bindings:
    """Collect the names that a module binds. `python2` is false if it surely runs on Python 3."""
    flags = {} if python2 else {"PY2": False, "PY3": True}
    found = _bindings(tree, package, flags | {"TYPE_CHECKING": False})
    # A module that makes its names on demand often lists them for type checkers.
    is_lazy = found.has_hidden_names or found.makes_modules
    has_list = any(isinstance(s, ast.If) and _name(s.test) == "TYPE_CHECKING" for s in tree.body)
    return _bindings(tree, package, flags) if is_lazy and has_list else found


def _bindings(tree: ast.Module, package: str, flags: Mapping[str, bool]) -> Bindings:
    nodes = list(_module_level(tree, flags))
    needs = [name for statement in always_run(tree.body) for name in loaded_by(statement)]
    found = Bindings(needs=needs, listed=_listed(tree, nodes), keywords=keywords_in(nodes))
    for node in nodes:
        match node:
            case ast.FunctionDef("__getattr__") if (served := _served_by(node)) is not None:
                found.names = dict.fromkeys(served, "") | found.names
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                found.names[name] = ""
            case ast.Name(name, ast.Store()):
                found.names[name] = ""
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    found.names[alias.asname or top] = alias.name if alias.asname else top
            case ast.ImportFrom(names=[ast.alias("*")]):
                found.stars.append(absolute_module(node, package))
            case ast.ImportFrom(names=aliases):
                origin = absolute_module(node, package)
                found.names |= {a.asname or a.name: f"{origin}.{a.name}" for a in aliases}
            case ast.Name("setattr" | "locals" | "vars"):
                found.has_hidden_names = True
            case ast.Expr(ast.Call(function, arguments)) if _name(function) not in _ONLY_SPEAK:
                # A call that is made for its effect may register names.
                is_told_where = "__name__" in map(_name, arguments)
                found.has_hidden_names |= is_told_where or isinstance(function, ast.Name)
    for node in _reached(nodes):
        if isinstance(node, ast.Global):
            found.names = dict.fromkeys(node.names, "") | found.names
        elif isinstance(node, _MAY_BE_MACHINERY):
            _note_machinery(found, node)
    found.has_hidden_names |= "__getattr__" in found.names
    return found


def _listed(tree: ast.Module, nodes: list[ast.AST]) -> frozenset[str] | None:
    if sum(_name(node) == "__all__" for node in nodes) != 1:
        return None
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)) if items:
                names = [each.value for each in items if isinstance(each, ast.Constant)]
                return frozenset(map(str, names)) if len(names) == len(items) else None
    return None


def _served_by(getter: ast.FunctionDef) -> list[str] | None:
    """Return the names of a `__getattr__` that only tests for literals and then raises, or None."""
    *tests, last = getter.body
    served: list[str] = []
    for statement in tests:
        match statement:
            case ast.If(ast.Compare(ast.Name(), [ast.Eq()], [ast.Constant(str(name))]), orelse=[]):
                served.append(name)
            case ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
                pass
            case _:
                return None
    return served if isinstance(last, ast.Raise) else None


def _reached(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    """Yield what may run on import: the module's statements, and the definitions that they name."""
    definitions: dict[str, ast.AST] = {}
    pending: list[ast.AST] = []
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            definitions[node.name] = node
            pending += (each for decorator in node.decorator_list for each in below(decorator))
            # A function that is called later can still give the module a name that it declares.
            pending += (each for each in node.body if isinstance(each, ast.Global))
        else:
            pending.append(node)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.Name) and node.id in definitions:
            pending += below(definitions.pop(node.id))


def _note_machinery(found: Bindings, node: ast.expr) -> None:
    if isinstance(node, ast.Name):
        found.has_hidden_names |= node.id in ("globals", "exec", "execfile")
        is_path = node.id == "__path__" and isinstance(node.ctx, ast.Store)
        found.extends_path |= is_path or node.id == "declare_namespace"
    elif isinstance(node, ast.Attribute):
        owner = getattr(node.value, "id", "")
        is_registry = getattr(node.value, "attr", "") == "modules"
        if owner == "__all__":
            found.listed = None
        elif node.attr == "export":
            found.has_hidden_names = True
        elif node.attr == "meta_path" or (is_registry and node.attr in ("update", "setdefault")):
            found.makes_modules = True
        elif owner == "__path__" or node.attr == "declare_namespace":
            found.extends_path = True
    elif isinstance(node, ast.Call):  # of an import hook that another module installs
        found.makes_modules |= _name(node.func).endswith(("Importer", "Finder"))
    elif isinstance(node, ast.Subscript) and getattr(node.value, "attr", "") == "modules":
        if isinstance(node.ctx, ast.Store):
            found.makes_modules = True
        else:
            found.has_hidden_names = True  # it may fill itself, or make way for another


def _name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


def _module_level(tree: ast.Module, flags: Mapping[str, bool]) -> Iterator[ast.AST]:
    """Yield every node outside functions and classes, in any branch that the known flags allow."""
    pending: list[ast.AST] = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.If) and (holds := _outcome(node.test, flags)) is not None:
            pending += reversed(node.body if holds else node.orelse)
        elif not (isinstance(node, _DEFINITIONS) or _only_reads_globals(node)):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _outcome(test: ast.expr, flags: Mapping[str, bool]) -> bool | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return None if (inner := _outcome(operand, flags)) is None else not inner
    return flags.get(_name(test))


def _only_reads_globals(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Call(ast.Name("globals" | "locals" | "vars")), method):
            return method in ("copy", "get", "items", "keys", "values")
    return False
