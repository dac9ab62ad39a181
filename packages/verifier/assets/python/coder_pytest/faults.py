"""Faults in a tests file that its source alone shows. Each message names the cause and the cure."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import re
import sys
import unittest
from itertools import takewhile

from .job import Job
from .outline import (
    FUNCTIONS,
    Function,
    Outline,
    called_name,
    ends_in_failure,
    names_bound,
    names_read,
    own_nodes,
    statements_in,
)

_MAY_CHECK = re.compile(r"assert|raise|warns|fail|expect|check|verify|should|testmod|deprecated_call", re.IGNORECASE)


def _returns_verdict(test: Function, outline: Outline) -> bool:
    returned = [node.value for node in own_nodes(test.body) if isinstance(node, ast.Return) and node.value is not None]
    values = [value for value in returned if not (isinstance(value, ast.Constant) and value.value is None)]
    if any(isinstance(value, (ast.Compare, ast.BoolOp)) or getattr(value, "value", 0) is False for value in values):
        return True
    delegates = all(isinstance(value, ast.Call) and _MAY_CHECK.search(called_name(value)) for value in values)
    return not delegates and not outline.checks(test.body)


def in_source(outline: Outline, job: Job) -> str | None:
    imported: set[str] = set()
    for statement in outline.tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == job.solution_name:
            imported |= names_bound(statement.names)
        elif isinstance(statement, (*FUNCTIONS, ast.ClassDef)) and statement.name in imported:
            if statement.name not in names_read(ast.walk(statement)) or isinstance(statement, FUNCTIONS):
                return (
                    f"Line {statement.lineno} defines {statement.name} again after importing it, so the tests check "
                    "their own copy and not the solution. Remove that definition."
                )
        elif isinstance(statement, ast.Assign):
            imported -= names_read(ast.walk(statement.value))
        elif isinstance(statement, ast.ClassDef) and statement.name.startswith("Test") and not statement.bases:
            methods = [node.name for node in statement.body if isinstance(node, FUNCTIONS)]
            if "__init__" in methods and any(name.startswith("test") for name in methods):
                return f"pytest does not run {statement.name}, because it has an __init__. Use setup_method instead."
    return None


def _always_run(test: Function) -> list[ast.stmt]:
    """A test's statements up to the first that may skip it."""

    def goes_on(statement: ast.stmt) -> bool:
        calls = [called_name(node) for node in ast.walk(statement) if isinstance(node, ast.Call)]
        return not any("skip" in name or "xfail" in name for name in calls)

    return list(takewhile(goes_on, test.body))


def _may_make_modules(test: Function, scope: dict[str, object]) -> bool:
    return bool({"sys", "monkeypatch", "tmp_path"} & {*scope, *names_read(ast.walk(test))})


def in_test(test: Function, outline: Outline, job: Job, scope: dict[str, object]) -> str | None:
    """What a test would run into after its first use of the solution."""
    if _returns_verdict(test, outline):
        return f"{test.name} returns its result, which pytest ignores. Use `assert` in place of `return`."
    if any(isinstance(node, ast.Assert) and isinstance(node.test, ast.Tuple) and node.test.elts for node in test.body):
        return (
            f"{test.name} asserts a tuple, which is always true. Write `assert condition, message`, without brackets."
        )
    for statement in _always_run(test):
        if isinstance(statement, ast.Import) or (isinstance(statement, ast.ImportFrom) and not statement.level):
            module = (getattr(statement, "module", None) or statement.names[0].name).partition(".")[0]
            missing = module not in sys.modules and importlib.util.find_spec(module) is None
            if missing and not _may_make_modules(test, scope):
                return missing_module(module, job, imports_solution=True)
    return None


def unknown_name(test: Function, outline: Outline, job: Job, scope: dict[str, object]) -> str | None:
    simple = [each for each in _always_run(test) if isinstance(each, (ast.Assert, ast.Assign, ast.Expr))]
    certain = [each.test if isinstance(each, ast.Assert) else each for each in simple]
    unknown = names_read(own_nodes(certain)) - set(scope) - set(vars(builtins))
    if unknown:
        unknown -= names_bound(ast.walk(outline.tree))
    return undefined_name(min(unknown), job) if unknown else None


def never_awaited(test: Function, owner: type | None) -> str | None:
    if not isinstance(test, ast.AsyncFunctionDef) or owner is None or not issubclass(owner, unittest.TestCase):
        return None
    if owner.run is not unittest.TestCase.run or any(isinstance(mark, ast.Name) for mark in test.decorator_list):
        return None
    return f"{test.name} is async, and a TestCase never awaits it. Subclass unittest.IsolatedAsyncioTestCase."


def _only_prints_failure(block: ast.Try) -> bool:
    for handler in block.handlers:
        if handler.type is None or names_read(ast.walk(handler.type)) & {"AssertionError", "Exception"}:
            values = [getattr(each, "value", each) for each in handler.body if not isinstance(each, ast.Pass)]
            return all(isinstance(value, ast.Call) and called_name(value) == "print" for value in values)
    return False


def may_check(outline: Outline) -> bool:
    """False only when nothing in the file could make a wrong result fail."""
    tries = [node for node in statements_in(outline.tree) if isinstance(node, ast.Try) and _only_prints_failure(node)]
    caught = {id(node) for each in tries for node in own_nodes(each.body)}
    for node in ast.walk(outline.tree):
        if id(node) in caught:
            continue
        if isinstance(node, ast.Assert) or ends_in_failure(node):
            return True
        if isinstance(node, ast.Call) and _MAY_CHECK.search(called_name(node)):
            return True
    return False


def undefined_name(name: str, job: Job) -> str:
    standard = name in sys.modules and name != job.solution_name
    cure = f"import {name}" if standard or name == job.solution_name else f"from {job.solution_name} import {name}"
    return f"The tests use {name} but never import or define it. Add `{cure}`."


def missing_module(name: str, job: Job, *, imports_solution: bool) -> str:
    python, support, solution = (job.options[each] for each in ("python", "support", "solutionName"))
    install = f"install it for {sys.executable} (or choose another with {python}), or pass its file with {support}"
    if imports_solution:
        return f"The tests import {name}, which is not installed. To use it, {install}."
    return (
        f"The tests import {name}, which does not exist, and never import {job.solution_name}. If {name} is the module "
        f"to write, pass {solution} {name.rpartition('.')[2]}. Otherwise {install}."
    )
