"""Checks that the caller wrote and that pytest passes over without a word. Wrong code would pass them."""

from __future__ import annotations

import ast

from . import script
from .outline import FUNCTIONS, Outline, is_main_guard, names_read

_RUNNERS = {"unittest", "pytest", "doctest"}


def _reused_name(scope: list[ast.stmt]) -> str | None:
    earlier: dict[str, ast.stmt] = {}
    for node in scope:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and node.name.lower().startswith("test"):
            first = earlier.get(node.name)
            if first is not None and ast.dump(first) != ast.dump(node) and node.name not in names_read(ast.walk(node)):
                return (
                    f"{node.name} at line {first.lineno} would never run, because line {node.lineno} reuses its "
                    "name. Rename one of them."
                )
            earlier[node.name] = node
        elif earlier:
            # A statement that uses the first one has run it, or kept it under another name.
            for name in names_read(ast.walk(node)):
                earlier.pop(name, None)
    return None


def _guarded_checks(outline: Outline) -> str | None:
    tests = frozenset(test.name for test in outline.tests)
    for guard in outline.tree.body:
        if isinstance(guard, ast.If) and is_main_guard(guard):
            # What only starts the tests, or looks at how they went, adds nothing to them.
            own = [] if names_read(ast.walk(guard)) & _RUNNERS else guard.body
            if outline.checks(own, tests):
                return (
                    f"The asserts under the `__main__` guard at line {guard.lineno} would never run. "
                    "Move them out of it, or into a function named test_*."
                )
    return None


def fault(outline: Outline) -> str | None:
    if script.is_script(outline):
        return None
    body = outline.tree.body
    scopes = [body, *(node.body for node in body if isinstance(node, ast.ClassDef))]
    return next(filter(None, map(_reused_name, scopes)), None) or _guarded_checks(outline)
