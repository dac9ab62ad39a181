"""Tests that are written as doctests: in the tests file's docstrings, in a text file that it names, or as the file."""

from __future__ import annotations

import ast
import re
from typing import Any, Callable

from .outline import FUNCTIONS, Outline, called_name

_PROMPT = re.compile(r"^\s*>>> ", re.MULTILINE)
_RUNNERS = ("testmod", "testfile", "DocTestSuite", "DocFileSuite")


def parse(source: str, path: str) -> ast.Module:
    """A text file of examples reads as a module that has it for a docstring."""
    try:
        return ast.parse(source, path)
    except SyntaxError:
        # With a docstring before the first prompt, this is Python with a mistake in it.
        prompt = _PROMPT.search(source)
        if prompt is None or re.search("\"\"\"|'''", source[: prompt.start()]):
            raise
        return ast.parse(repr(source), path)


def _runner_calls(node: ast.AST) -> list[ast.Call]:
    return [call for call in ast.walk(node) if isinstance(call, ast.Call) and called_name(call) in _RUNNERS]


def starts_runner(statement: ast.stmt) -> bool:
    return isinstance(statement, (ast.Expr, ast.Raise)) and bool(_runner_calls(statement))


def find(outline: Outline, source: str) -> dict[int, str]:
    """Each text of examples, by its line. Beside other tests they count only if the file asks for them."""
    if ">>>" not in source and "doctest" not in source:
        return {}
    tree = outline.tree
    calls = _runner_calls(tree)
    if not calls and (outline.tests or any(map(outline.is_bare_check, tree.body))):
        return {}
    texts = {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, ast.ClassDef, *FUNCTIONS)):
            text = ast.get_docstring(node, clean=False) or ""
            if _PROMPT.search(text):
                texts[node.body[0].lineno] = text
    for call in calls:
        name = getattr(call.args[0], "value", None) if call.args else None
        if isinstance(name, str) and "file" in called_name(call).lower():
            with open(name, encoding="utf-8-sig") as file:
                texts[call.lineno] = file.read()
    return texts


def flag_names(tree: ast.Module) -> set[str]:
    """The names in the file's own calls of doctest, among which are its options."""
    nodes = [node for call in _runner_calls(tree) for node in ast.walk(call)]
    return {getattr(node, "attr", "") or getattr(node, "id", "") for node in nodes}


def checker(outline: Outline, file: str) -> Callable[[str, int, dict[str, Any]], None]:
    """Gives what runs one text. Call it before the solution loads, which then cannot change how outputs compare."""
    import doctest  # Slow to import, and seldom needed.

    flags = sum(doctest.OPTIONFLAGS_BY_NAME.get(name, 0) for name in outline.example_flags)
    runner, outputs, parser = (
        type(kind.__name__, (kind,), {name: value for name, value in vars(kind).items() if callable(value)})
        for kind in (doctest.DocTestRunner, doctest.OutputChecker, doctest.DocTestParser)
    )

    def check(text: str, line: int, names: dict[str, Any]) -> None:
        said: list[str] = []
        test = parser().get_doctest(text, dict(names), "the examples", file, line - 1)
        runner(outputs(), verbose=False, optionflags=flags).run(test, out=said.append)
        if said:
            raise AssertionError(said[0].lstrip("*\n"))

    return check
