"""Finds the tests that passed although none of their assertions ran."""

from __future__ import annotations

import ast

from .outline import called_name


def is_assertion(node: ast.AST) -> bool:
    # `assert False` may only be a way to raise something, or mark a place that is never to be reached.
    if isinstance(node, ast.Assert):
        return not isinstance(node.test, ast.Constant)
    return isinstance(node, ast.Call) and called_name(node).startswith("assert")


def first_assertion(source: str, line: int) -> int | None:
    """The line of the first assertion in the function or the statement that starts at this line."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt) and node.lineno == line:
            return min((vars(inner)["lineno"] for inner in ast.walk(node) if is_assertion(inner)), default=None)
    return None
