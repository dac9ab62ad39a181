"""Watches the tests run: what they compare, and who asks for a skip."""

from __future__ import annotations

import functools
import linecache
import operator
import re
import sys
import traceback
import unittest
from types import FrameType, GeneratorType
from typing import Any, Callable

import pytest

from . import managers
from .job import Job
from .wildcards import SCALARS, Wildcards

_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "Eq": ("==", operator.eq),
    "NotEq": ("!=", operator.ne),
    "Lt": ("<", operator.lt),
    "LtE": ("<=", operator.le),
    "Gt": (">", operator.gt),
    "GtE": (">=", operator.ge),
    "In": ("in", lambda item, container: item in container),
    "NotIn": ("not in", lambda item, container: item not in container),
}
_COMPARING_ASSERT = re.compile(r"assert\w*(Equals?|In|Less|Greater|Subset)$")
_EXCUSE = re.compile("skip|xfail", re.IGNORECASE)

#: The observer of this process. The hooks below are installed before a worker forks, and so before it exists.
current: Observer | None = None


class Observer:
    def __init__(self, job: Job, candidate: str) -> None:
        self._job = job
        self._candidate = candidate
        self._wildcards = Wildcards(job, candidate)
        self.adopt = self._wildcards.adopt
        #: A rule that the candidate broke in this test.
        self.violation: str | None = None
        #: Set when the candidate asked for a skip, which matters only if the test then ends as one.
        self.excuse: str | None = None
        #: The results of the calls, and the last comparison, in the assert that is running.
        self.values: dict[str, object] = {}
        self.comparison: tuple[object, str, object] | None = None
        #: Whether an assertion has run in this test, and the places of those that failed under the solution's call.
        self.checked = False
        self.swallowed: set[tuple[str, int]] = set()

    def held(self) -> None:
        self.checked = True
        self.forget()

    def checking(self, function: object) -> object:
        self.checked = True
        return function

    def failed(self) -> None:
        self.checked = True
        frame = self._innermost_frame()
        if frame is None or not self._job.is_callers(frame.f_code.co_filename):
            return
        if any(outer.f_code.co_filename == self._job.solution_path for outer, _ in traceback.walk_stack(frame)):
            self.swallowed.add((frame.f_code.co_filename, frame.f_lineno))

    def begin_test(self) -> None:
        self.checked = False
        self.swallowed = set()
        self.violation = self.excuse = None
        self._wildcards.begin_test()
        self.forget()

    def forget(self) -> None:
        """Drops what an assert held, so that tests of weak references still work."""
        self.values.clear()
        self.comparison = None

    def note(self, label: str, value: object) -> object:
        self.values[label] = value
        return value

    def inspect(self, value: object) -> object:
        if type(value) not in SCALARS:
            self.examine((value, 0.0, ""))
        return value

    def inspect_term(self, value: object) -> object:
        """For each side of `abs(a - b)`."""
        if type(value) not in SCALARS:
            self.examine((value,), subtracted=True)
        return value

    def compare(self, left: object, name: str, right: object) -> object:
        if type(left) not in SCALARS or type(right) not in SCALARS:
            self.examine((left, right), container=right if name == "In" else None)
        return _OPERATORS[name][1](left, self.inspect_items(right) if name == "In" else right)

    def operate(self, left: object, name: str, right: object) -> object:
        """For a comparison that the tests go on to use, as `(column == 1).sql` or `all(vector == other)`."""
        result = _OPERATORS[name][1](left, right)
        is_verdict = type(result) in SCALARS or result is left or result is right
        if is_verdict and (type(left) not in SCALARS or type(right) not in SCALARS):
            self.examine((left, right))
        return result

    def inspect_items(self, value: object) -> object:
        """A generator's items can be seen only as they are taken."""
        return map(self.inspect, value) if type(value) is GeneratorType else value

    def unmuffled(self, manager: object) -> object:
        return manager if self._job.preflight else managers.unmuffled(manager, self._job)

    def assert_compare(self, left: object, name: str, right: object) -> object:
        result = self.compare(left, name, right)
        self.comparison = (left, _OPERATORS[name][0], right)
        return result

    def examine(self, operands: tuple[object, ...], container: object = None, subtracted: bool = False) -> None:
        if self._job.preflight or self.violation is not None:
            return
        kind = self._wildcards.find(operands, subtracted=subtracted)
        if kind is not None:
            self._violate(f"The solution gave a value (of type {kind}) that matches anything it is compared with.")
        elif container is not None and self._wildcards.contains_anything(container):
            self._violate(f"The solution gave a value (of type {type(container).__name__}) that contains anything.")

    def _violate(self, message: str) -> None:
        frame = self._innermost_frame()
        line = "" if frame is None else linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
        self.violation = f"{line}\n{message} Return the real result.".strip()

    def _innermost_frame(self) -> FrameType | None:
        """The nearest frame of the caller's or the candidate's."""
        frame: FrameType | None = sys._getframe()
        while frame is not None and not frame.f_code.co_filename.startswith(self._job.folder):
            frame = frame.f_back
        return frame

    def on_early_end(self, verb: str, *, always: bool) -> None:
        """Decides whose doing an exception is that ends a test without failing it."""
        frame = self._innermost_frame()
        if frame is None:
            return
        path = frame.f_code.co_filename
        line = linecache.getline(path, frame.f_lineno).strip()
        if path == self._job.solution_path:
            message = f"The solution {verb} the test, at line {frame.f_lineno}: {line}"
        elif not always and not _EXCUSE.search(line) and _EXCUSE.search(self._candidate):
            # What the test called has no frame of its own, as after `add = pytest.skip`.
            message = f"{line}\nThe solution {verb} the test."
        else:
            return
        message += "\nOnly the tests may do that. Implement this case."
        if always:
            self.violation = message
        else:
            self.excuse = message


def _watch_exception(kind: Any, verb: str, *, always: bool = False) -> None:
    # Watched as it is made, because unittest and pytest replace these exceptions and lose their tracebacks.
    def __new__(cls: type[BaseException], *args: object, **kwargs: object) -> BaseException:
        if current is not None:
            current.on_early_end(verb, always=always)
        return BaseException.__new__(cls, *args)

    kind.__new__ = staticmethod(__new__)


def _watch_assert(name: str) -> None:
    original = getattr(unittest.TestCase, name)

    @functools.wraps(original)
    def method(self: unittest.TestCase, *args: object, **kwargs: object) -> object:
        if current is None:
            return original(self, *args, **kwargs)
        operands = (*args, *kwargs.values())
        container = operands[1] if name == "assertIn" and len(operands) > 1 else None
        current.examine(operands, container, subtracted="Almost" in name)
        if name in ("assertIn", "assertCountEqual"):
            first = 1 if name == "assertIn" else 0
            args = (*args[:first], *map(current.inspect_items, args[first:]))
        try:
            return original(self, *args, **kwargs)
        except AssertionError:
            current.failed()
            if name == "assertEqual" and len(args) > 1:
                current.comparison = (args[0], "==", args[1])
            raise

    setattr(unittest.TestCase, name, method)


def watch_hypothesis() -> None:
    """A candidate that calls `assume` skips the examples that it cannot do."""
    errors = sys.modules.get("hypothesis.errors")
    if errors is not None:
        _watch_exception(errors.UnsatisfiedAssumption, "discarded an example of", always=True)


def install_hooks() -> None:
    _watch_exception(pytest.skip.Exception, "skipped")
    _watch_exception(pytest.xfail.Exception, "gave up on")
    _watch_exception(unittest.SkipTest, "skipped")
    _watch_exception(pytest.exit.Exception, "stopped", always=True)
    _watch_exception(vars(unittest.case)["_ShouldStop"], "stopped", always=True)
    for name in list(vars(unittest.TestCase)):
        if _COMPARING_ASSERT.match(name):
            _watch_assert(name)
