"""Turns an exception into the text that a model repairs from."""

from __future__ import annotations

import ast
import linecache
import os
import re
import reprlib
import traceback
import types
from typing import Any

from .job import Job
from .observer import Observer

_VALUE_LIMIT = 400
_MAX_FRAMES = 4
_MAX_VALUES = 6
_NOT_DATA = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodType)

_short = reprlib.Repr()
_short.maxlist = _short.maxtuple = _short.maxset = _short.maxfrozenset = _short.maxdeque = _short.maxdict = 40
_short.maxstring = _short.maxother = _short.maxlong = _VALUE_LIMIT
_short.maxlevel = 4


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit * 3 // 4]} ... {text[-(limit // 4) :]}"


def _show(value: object) -> str:
    try:
        return _cut(_short.repr(value), _VALUE_LIMIT)
    except BaseException:
        return f"<{type(value).__name__}>"


def describe(error: BaseException) -> str:
    try:
        text = str(error)
    except BaseException:
        text = ""
    if isinstance(error, SyntaxError) and error.lineno is not None:
        place = f"{os.path.basename(error.filename or '')}:{error.lineno}"
        text = f"{error.msg}\n{place}: {(error.text or '').strip()}"
    return _cut(f"{type(error).__name__}: {text}" if text else type(error).__name__, 700)


def _statement(path: str, line: int) -> str:
    """The source at a line, with the rest of its statement if that goes on."""
    lines = linecache.getlines(path)
    text = "".join(lines[line - 1 : line]).strip()
    if text.startswith(("assert", "self.assert")) and text.count("(") == text.count(")") and text[-1] not in "[{,\\":
        return _cut(text, _VALUE_LIMIT)
    try:
        tree = ast.parse("".join(lines))
    except (SyntaxError, ValueError):
        return _cut(text, _VALUE_LIMIT)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and not hasattr(node, "body") and node.lineno <= line <= (node.end_lineno or 0):
            text = " ".join(part.strip() for part in lines[node.lineno - 1 : node.end_lineno])
    return _cut(text, _VALUE_LIMIT)


def _variables(frame: types.FrameType, statement: str) -> list[str]:
    scope = {**frame.f_globals, **frame.f_locals}
    code = frame.f_code
    names = [*re.findall(r"(?<![\w.'\"])[^\W\d]\w*", statement), *code.co_varnames[: code.co_argcount]]
    wanted = [name for name in dict.fromkeys(names) if name in scope and name not in ("self", "cls")]
    return [f"{name} = {_show(scope[name])}" for name in wanted if not issubclass(type(scope[name]), _NOT_DATA)]


def _first_difference(left: Any, right: Any) -> list[str]:
    """Points into values that are too long to show whole."""
    if type(left) is not type(right) or type(left) not in (list, tuple, str, dict):
        return []
    if "..." not in _show(left) + _show(right):
        return []
    try:
        if isinstance(left, dict):
            key = next(key for key in [*left, *right] if key not in left or key not in right or left[key] != right[key])
            return [f"first difference at key {_show(key)}: {_show(left.get(key))} against {_show(right.get(key))}"]
        index = next((at for at, (a, b) in enumerate(zip(left, right)) if a != b), min(len(left), len(right)))
        width = 40 if isinstance(left, str) else 1
        sides = f"{_show(left[index : index + width])} against {_show(right[index : index + width])}"
        return [f"first difference at index {index}: {sides} (lengths {len(left)} and {len(right)})"]
    except Exception:
        return []


def frames_of(error: BaseException, job: Job) -> list[tuple[types.FrameType, int]]:
    """The caller's and the candidate's frames, outermost first."""
    frames = traceback.walk_tb(error.__traceback__)
    return [(frame, line) for frame, line in frames if frame.f_code.co_filename.startswith(job.folder)]


def explain(error: BaseException, job: Job, observer: Observer, *, stale: bool = False) -> str:
    """`stale` says that the test has run on since the error, so that its variables would mislead."""
    frames = frames_of(error, job)
    callers = [entry for entry in frames if job.is_callers(entry[0].f_code.co_filename)]
    own = [entry for entry in frames if entry not in callers]
    lines = []
    for frame, line in list(dict.fromkeys([*callers[:1], *callers[-1:], *own[:1], *own[-_MAX_FRAMES + 2 :]])):
        path = frame.f_code.co_filename
        statement = _statement(path, line)
        name = job.display_name if path == job.tests_path else os.path.relpath(path, job.folder)
        entry = f"{name}:{line}: {statement}"
        if entry not in lines:
            lines.append(entry)
            variables = [] if stale else _variables(frame, statement)
            lines.extend(f"  {variable}" for variable in variables[:_MAX_VALUES])
    if not isinstance(error, AssertionError) or own or stale:
        return "\n".join([*lines, describe(error)])

    lines.extend(f"  {label} = {_show(value)}" for label, value in list(observer.values.items())[-_MAX_VALUES:])
    if observer.comparison is not None:
        left, operator, right = observer.comparison
        lines.append(f"compared: {_show(left)} {operator} {_show(right)}")
        lines.extend(_first_difference(left, right) if operator == "==" else [])
    if error.args or observer.comparison is None:
        lines.append(describe(error))
    return "\n".join(lines)
