"""Rewrites the caller's modules so that an `Observer` sees what they compare.

This stands in for pytest's own rewriting of asserts, which costs more than running a small file and shows only
comparisons that fail.
"""

from __future__ import annotations

import ast
from typing import Any, TypeVar

from . import doctests, script
from .outline import FUNCTIONS, Outline, called_name, own_nodes
from .unchecked import is_assertion

#: Global names in a rewritten module.
OBSERVER = "__coder_observer__"
HOST = "__coder_host__"

_Node = TypeVar("_Node", bound=ast.AST)
_LOAD = ast.Load()
_COMPARING = ("eq", "__eq__", "isclose", "allclose", "array_equal", "count", "index")
_LEAVES = (ast.Constant, ast.expr_context, ast.operator, ast.cmpop)


def _at(new: _Node, old: Any) -> _Node:
    placed: Any = new
    placed.lineno, placed.col_offset = old.lineno, old.col_offset
    placed.end_lineno, placed.end_col_offset = old.end_lineno, old.end_col_offset
    return new


def _call(owner: str, method: str, at: ast.AST, *arguments: ast.expr | str | int) -> ast.expr:
    function = _at(ast.Attribute(_at(ast.Name(owner, _LOAD), at), method, _LOAD), at)
    nodes = [value if isinstance(value, ast.expr) else _at(ast.Constant(value), at) for value in arguments]
    return _at(ast.Call(function, nodes, []), at)


def _takes_value(parent: ast.AST) -> bool:
    """Whether a comparison inside this node may give a mask or an expression, and not a verdict."""
    if isinstance(parent, ast.Call):
        return called_name(parent) not in ("assertTrue", "bool", "append")
    return isinstance(parent, (ast.Attribute, ast.Subscript, ast.Compare, ast.BinOp, ast.Assign))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, source: str, solution_name: str, *, is_tests: bool) -> None:
        self._lines = source.encode().split(b"\n")
        self._solution_name = solution_name
        self._is_tests = is_tests
        self._asserting = False
        self._any_names = {"ANY"}
        #: Tests that name it may well mean a failed check to be caught.
        self._names_failure = "AssertionError" in source
        self._path: list[ast.AST] = []
        self.is_script = False

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _LEAVES):
            return node
        self._path.append(node)
        result = super().visit(node)
        self._path.pop()
        return result

    def _label(self, node: ast.expr) -> str:
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        text = self._lines[node.lineno - 1][node.col_offset : end].decode(errors="replace")
        return text if end is not None and len(text) <= 80 else text[:60] + "..."

    def _inspected(self, node: ast.expr) -> ast.expr:
        return node if isinstance(node, (ast.Constant, ast.Starred)) else _call(OBSERVER, "inspect", node, node)

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        self._asserting = True
        node.test = self.visit(node.test)
        self._asserting = False
        return [self._watched(node), _at(ast.Expr(_call(OBSERVER, "held", node)), node)]

    def _watched(self, node: ast.Assert) -> ast.stmt:
        """Tells the observer of a failure in a function that the solution may be the one to call."""
        function = next((outer for outer in reversed(self._path) if isinstance(outer, FUNCTIONS)), None)
        if function is None or function.name.startswith("test") or not is_assertion(node):
            return node
        body: list[ast.stmt] = [_at(ast.Expr(_call(OBSERVER, "failed", node)), node), _at(ast.Raise(None, None), node)]
        handler = ast.ExceptHandler(_at(ast.Name("AssertionError", _LOAD), node), None, body)
        return _at(ast.Try([node], [_at(handler, node)], [], []), node)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) > 1:
            node.left = self._inspected(node.left)
            node.comparators = [self._inspected(operand) for operand in node.comparators]
            return node
        operator = type(node.ops[0]).__name__
        if operator in ("Is", "IsNot"):
            return node
        method = "assert_compare" if self._asserting else "compare"
        if operator not in ("In", "NotIn") and _takes_value(self._path[-2]):
            method = "operate"
        return _call(OBSERVER, method, node, node.left, operator, node.comparators[0])

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name, label = called_name(node), self._label(node)
        self.generic_visit(node)
        if self.is_script and script.is_exit(node):
            return _call(HOST, "exit_script", node, *node.args)
        if name.startswith("assert_") or name in _COMPARING:
            node.args = [self._inspected(argument) for argument in node.args]
            if isinstance(node.func, ast.Attribute):
                node.func.value = self._inspected(node.func.value)
        term = node.args[0] if name in ("abs", "fabs", "round") and node.args else None
        if isinstance(term, ast.BinOp) and isinstance(term.op, ast.Sub):
            term.left, term.right = (_call(OBSERVER, "inspect_term", side, side) for side in (term.left, term.right))
        if name.startswith("assert") or name in ("raises", "warns"):
            node.func = _call(OBSERVER, "checking", node.func, node.func)
        if name == "approx":
            return _call(OBSERVER, "adopt", node, node)
        return _call(OBSERVER, "note", node, label, node) if self._asserting and name != "super" else node

    def visit_With(self, node: ast.With | ast.AsyncWith) -> ast.stmt:
        holds_check = not self._names_failure and any(map(is_assertion, own_nodes(node.body)))
        self.generic_visit(node)
        for item in node.items if holds_check else []:
            item.context_expr = _call(OBSERVER, "unmuffled", item.context_expr, item.context_expr)
        return node

    def visit_AsyncWith(self, node: ast.AsyncWith) -> ast.stmt:
        return self.visit_With(node)

    def visit_Await(self, node: ast.Await) -> ast.expr:
        label, asserting = self._label(node), self._asserting
        # The awaited value is worth showing, and the coroutine is not.
        self._asserting = False
        self.generic_visit(node)
        self._asserting = asserting
        return _call(OBSERVER, "note", node, label, node) if asserting else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return (
            _call(OBSERVER, "adopt", node, node)
            if node.id in self._any_names and isinstance(node.ctx, ast.Load)
            else node
        )

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        return _call(OBSERVER, "adopt", node, node) if node.attr == "ANY" and isinstance(node.ctx, ast.Load) else node

    def visit_match_case(self, node: Any) -> Any:
        # A pattern may hold only names and literals.
        pattern, node.pattern = node.pattern, None
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        self._any_names.update(alias.asname for alias in node.names if alias.name == "ANY" and alias.asname)
        if self._is_tests and node.level:
            # The tests are in no package here: what they import lies beside them.
            if node.module is None:
                return _at(ast.Import(node.names), node)
            node.level = 0
        if node.module == self._solution_name and node.names[0].name == "*":
            return _at(ast.Expr(_call(HOST, "import_star", node)), node)
        return node


def _as_one_case(tree: ast.Module, rewriter: _Rewriter) -> int:
    """Makes a whole script one test, and gives its line."""
    rewriter.is_script = True
    rewriter.visit(tree)
    start = max((at + 1 for at, each in enumerate(tree.body) if getattr(each, "module", "") == "__future__"), default=0)
    first = tree.body[start]
    case = _at(ast.With([ast.withitem(_call(HOST, "run_script", first, first.lineno), None)], tree.body[start:]), first)
    tree.body[start:] = [_at(ast.If(_call(HOST, "may_run", first, first.lineno), [case], []), first)]
    return first.lineno


def rewrite(source: str, path: str, solution_name: str, *, is_tests: bool) -> tuple[Outline, list[int]]:
    """The module with its new tree, and the lines of the top-level statements that have each become a test."""
    tree = doctests.parse(source, path) if is_tests else ast.parse(source, path)
    outline = Outline(tree)
    rewriter = _Rewriter(source, solution_name, is_tests=is_tests)
    outline.examples = doctests.find(outline, source) if is_tests else {}
    if outline.examples:
        outline.example_flags = doctests.flag_names(tree)
        tree.body = [statement for statement in tree.body if not doctests.starts_runner(statement)]
    elif is_tests and script.is_script(outline):
        return outline, [_as_one_case(tree, rewriter)]
    kept = [statement for statement in tree.body if not (is_tests and outline.starts_runner(statement))]
    bare = [is_tests and outline.is_bare_check(statement) for statement in kept]
    body: list[ast.stmt] = []
    cases: dict[int, list[ast.stmt]] = {}
    for statement, is_case in zip(kept, bare):
        result = rewriter.visit(statement)
        statements = result if isinstance(result, list) else [result]
        line = statement.lineno
        if not is_case:
            body.extend(statements)
        elif line in cases:
            cases[line].extend(statements)
        else:
            cases[line] = statements
            case = ast.With([ast.withitem(_call(HOST, "bare_check", statement, line), None)], statements)
            body.append(_at(ast.If(_call(HOST, "may_run", statement, line), [_at(case, statement)], []), statement))
    tree.body = body
    return outline, list(cases)
