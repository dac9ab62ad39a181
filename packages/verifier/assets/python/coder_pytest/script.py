"""Tests that are a script, which counts its own failures and reports by its exit code."""

from __future__ import annotations

import ast
import io
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Iterator, NoReturn

from .outline import Outline, is_main_guard, own_nodes

_OUTPUT_KEPT = 1200


def is_exit(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    if isinstance(node.func, ast.Attribute):
        return node.func.attr in ("exit", "_exit") and getattr(node.func.value, "id", "") in ("sys", "os")
    return getattr(node.func, "id", "") in ("exit", "quit", "SystemExit")


def is_script(outline: Outline) -> bool:
    """Whether the file has no test function, and an exit that is more than one check's way to fail."""
    if outline.tests:
        return False
    body = [statement for statement in outline.tree.body if not outline.starts_runner(statement)]
    rest = [statement for statement in body if not outline.is_bare_check(statement)]
    if any(
        map(outline.starts_runner, (line for guard in rest if is_main_guard(guard) for line in vars(guard)["body"]))
    ):
        return False
    nodes = own_nodes(rest) if len(rest) < len(body) else ast.walk(outline.tree)
    return any(is_exit(node) and vars(node)["args"] for node in nodes)


class _Exit(SystemExit):
    """Tells the script's own exits from the solution's."""


class Script:
    def __init__(self) -> None:
        self._code: object = None

    def exit(self, code: object = None) -> NoReturn:
        self._code = self._code or code
        raise _Exit(code)

    @contextmanager
    def running(self) -> Iterator[None]:
        written = io.BytesIO()
        output = io.TextIOWrapper(written, encoding="utf-8", errors="replace", write_through=True)
        try:
            with redirect_stdout(output), redirect_stderr(output):
                yield
        except _Exit:
            pass
        if self._code:
            printed = written.getvalue()[-_OUTPUT_KEPT:].decode(errors="replace")
            raise AssertionError(f"The script exited with {self._code!r}.\n{printed}")
