"""What the source of a tests file says, before it runs."""

from __future__ import annotations

import ast
import re
from types import CodeType
from typing import Iterable, Iterator, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda)
_RUNNERS = ("unittest", "pytest")
_CHECKER = re.compile(r"assert|^(raises|RaisesGroup|warns|deprecated_call|fail(If\w*|Unless\w*)?)$")


def called_name(call: ast.Call) -> str:
    """`f` for both `f()` and `x.f()`."""
    function = call.func
    return function.id if isinstance(function, ast.Name) else getattr(function, "attr", "")


def own_nodes(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that run with these statements, so not the bodies of what they define."""
    stack = list(statements)
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, _SCOPES):
            stack.extend(ast.iter_child_nodes(node))


def statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """The node and the blocks and statements beneath it. Most of a tree is expressions, and none holds a statement."""
    yield node
    for inner in ast.iter_child_nodes(node):
        if not isinstance(inner, ast.expr):
            yield from statements_in(inner)


def names_read(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def names_bound(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        else:
            # Definitions, `except ... as`, match patterns and type parameters.
            name = getattr(node, "name", None) or getattr(node, "rest", None)
            if isinstance(name, str):
                names.add(name)
    return names


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in names_read(ast.walk(statement.test))


def ends_in_failure(node: ast.AST) -> bool:
    """A `raise`, or an exit with a message or a code other than 0."""
    if isinstance(node, ast.Call) and called_name(node) == "exit" and node.args:
        return isinstance(node.args[0], ast.JoinedStr) or (
            isinstance(node.args[0], ast.Constant) and bool(node.args[0].value)
        )
    return isinstance(node, ast.Raise)


def _is_fixture(decorator: ast.expr) -> bool:
    target = decorator.func if isinstance(decorator, ast.Call) else decorator
    return "fixture" in (getattr(target, "attr", None), getattr(target, "id", None))


class Outline:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        #: The doctests that are to run, by line, and the names of their options. Set when the file is rewritten.
        self.examples: dict[int, str] = {}
        self.example_flags: set[str] = set()
        self._functions: dict[str, list[Function]] = {}
        #: The line of each function, by its class and its name.
        self.lines: dict[tuple[str | None, str], int] = {}
        for statement in tree.body:
            for node in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
                if isinstance(node, FUNCTIONS):
                    self._functions.setdefault(node.name, []).append(node)
                    self.lines[statement.name if isinstance(statement, ast.ClassDef) else None, node.name] = node.lineno
        self.tests = [
            node
            for name, nodes in self._functions.items()
            for node in nodes
            if name.startswith("test") and not any(_is_fixture(mark) for mark in node.decorator_list)
        ]
        self._mains = {
            alias.asname or alias.name
            for statement in tree.body
            if isinstance(statement, ast.ImportFrom) and statement.module in _RUNNERS
            for alias in statement.names
            if alias.name == "main"
        }

    def test_at(self, code: CodeType) -> Function | None:
        """The source of a test that is defined in the module or in one of its classes."""
        for node in self._functions.get(code.co_name, []):
            if min(part.lineno for part in [node, *node.decorator_list]) == code.co_firstlineno:
                return node
        return None

    def starts_runner(self, statement: ast.stmt) -> bool:
        """`unittest.main()` and its kin, which would run the tests a second time and exit."""
        if not isinstance(statement, (ast.Expr, ast.Raise)):
            return False
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute) and node.attr == "main":
                return getattr(node.value, "id", "") in _RUNNERS
            if isinstance(node, ast.Name) and node.id in self._mains:
                return True
        return False

    def checks(self, statements: Iterable[ast.AST], visited: frozenset[str] = frozenset()) -> bool:
        """Whether running these statements asserts something, directly or through a function of this file."""
        called = set()
        for node in own_nodes(statements):
            if isinstance(node, ast.Assert):
                return True
            if isinstance(node, ast.Raise) and "AssertionError" in names_read(ast.walk(node)):
                return True
            if isinstance(node, ast.Call):
                called.add(called_name(node))
        if any(_CHECKER.search(name) for name in called):
            return True
        bodies = [line for name in called - visited for node in self._functions.get(name, []) for line in node.body]
        return bool(bodies) and self.checks(bodies, visited | called)

    def is_bare_check(self, statement: ast.stmt) -> bool:
        """Whether a top-level statement is a test of its own."""
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) or is_main_guard(statement):
            return False
        # Beside test functions, a conditional `raise` is more likely a precondition.
        branches = not self.tests and isinstance(statement, (ast.If, ast.For))
        return self.checks([statement]) or (branches and any(map(ends_in_failure, own_nodes([statement]))))
