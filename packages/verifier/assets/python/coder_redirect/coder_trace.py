"""Records the project's lines that some tests run, whichever runner calls them, in the form of `Trace.ts`.

Each line of a test is a step. What ran in a step that failed is kept apart from what ran in the others.
"""

from __future__ import annotations

import json
import os
import sys
from types import CodeType, FrameType
from typing import Any

MAX_RUNS = 40
# A function's later calls in one step seldom reach new lines, and tracing them is most of the cost.
TRACED_CALLS = 30
IS_FUNCTION = 0x1  # inspect.CO_OPTIMIZED


class Use:
    def __init__(self, code: CodeType, depth: int) -> None:
        self.code = code
        self.depth = depth
        self.calls = 0
        self.lines: set[int] = set()


class Tracer:
    def __init__(self, folder: str, names: list[str]) -> None:
        self.folder = folder
        self.names = set(names)
        self.root = os.getcwd() + os.sep
        self.runs = 0
        # Bound now, because tests replace the built-ins and the file system.
        self.open, self.write, self.close, self.dumps = os.open, os.write, os.close, json.dumps
        # By the code's id, since its hash is slow and leaves out its file.
        self.uses: dict[bool, dict[int, Use]] = {}
        self.step: dict[int, Use] = {}
        self.depth = 0
        self.has_failed = False
        self.displaced: Any = None

    def is_own(self, code: CodeType) -> bool:
        return code.co_filename.startswith(self.root) and "site-packages" not in code.co_filename

    def wait(self, frame: FrameType, event: str, _: Any) -> None:
        """Waits as a profiler, since a coverage tool would displace a trace function."""
        if event == "call" and frame.f_code.co_name in self.names and self.is_own(frame.f_code):
            self.uses = {True: {}, False: {}}
            self.displaced = sys.gettrace()
            sys.setprofile(None)
            sys.settrace(self.on_call)
            frame.f_trace = self.in_test

    def on_call(self, frame: FrameType, _event: str, _: Any) -> Any:
        # From Python 3.12, the call that started the trace is reported to it too.
        if frame.f_trace == self.in_test:
            return self.in_test
        code = frame.f_code
        use = self.step.get(id(code))
        if use is None:
            if not self.is_own(code):
                return None
            use = self.step[id(code)] = Use(code, self.depth)
        use.calls += 1
        if use.calls > TRACED_CALLS:
            return None
        use.depth = min(use.depth, self.depth)
        self.depth += 1
        return self.in_code

    def in_code(self, frame: FrameType, event: str, value: Any) -> Any:
        if event == "line" and id(frame.f_code) in self.step:
            self.step[id(frame.f_code)].lines.add(frame.f_lineno)
        elif event == "return":
            self.depth -= 1
        elif event == "exception" and value[0] is AssertionError and self.depth == 1:
            # A helper's assertion need not reach the test: a subtest catches it.
            self.has_failed = True
        return self.in_code

    def in_test(self, _frame: FrameType, event: str, value: Any) -> Any:
        if event == "exception":
            self.has_failed = self.has_failed or not issubclass(value[0], StopIteration)
        elif event == "line":
            self.end_step()
        elif event == "return":
            self.end_step()
            self.end_test()
        return self.in_test

    def end_step(self) -> None:
        uses = self.uses[self.has_failed]
        for key, use in self.step.items():
            total = uses.setdefault(key, Use(use.code, use.depth))
            total.depth = min(total.depth, use.depth)
            total.lines |= use.lines
        self.step, self.depth, self.has_failed = {}, 0, False

    def end_test(self) -> None:
        sys.settrace(self.displaced)
        rows = [
            {"file": use.code.co_filename, "failed": failed, "depth": use.depth, "lines": sorted(use.lines)}
            for failed, uses in self.uses.items()
            for use in uses.values()
            # A module's own lines, and its classes' bodies, run because it is imported.
            if use.code.co_flags & IS_FUNCTION
        ]
        path = f"{self.folder}{os.sep}{os.getpid()}.trace"
        descriptor = self.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.write(descriptor, "".join(self.dumps(row) + "\n" for row in rows).encode())
        self.close(descriptor)
        self.runs += 1
        if self.runs < MAX_RUNS:
            sys.setprofile(self.wait)


sys.setprofile(Tracer(**json.loads(os.environ["CODER_TRACE"])).wait)
