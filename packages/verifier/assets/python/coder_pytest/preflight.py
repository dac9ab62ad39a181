"""Judges the tests, by running them against a placeholder.

A test that reaches the solution is given the benefit of the doubt. Only what no solution could mend is a fault.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from types import CodeType, ModuleType
from typing import NoReturn

import pytest

from . import doctests, faults, placeholder, script, unrun
from .explain import describe, explain, frames_of
from .job import Job
from .outline import Outline, names_bound, names_read
from .placeholder import Placeholder, Usage
from .report import Report
from .run import Ending, Run, is_skip
from .star import Star

_OPENS_NAMES = re.compile(r"\b(globals|vars|exec|locals)\(")
_NO_ASYNC_PLUGIN = re.compile("async def function|requested an async fixture")


def _names_in(code: CodeType) -> set[str]:
    nested = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*nested)


class Preflight(Run):
    def __init__(self, job: Job, report: Report) -> None:
        super().__init__(job, report)
        self._usage = Usage(lambda: report.note("used"))
        self._imported = False
        #: Whether a solution could give the tests names that their source does not show.
        self._names_are_open = _OPENS_NAMES.search(self.tests) is not None
        self._used_in_loading = False
        self._uses_before = 0
        self._endings: list[Ending] = []
        self._ran = self._skipped = self._reached = 0
        self._reached_functions: set[str] = set()
        try:
            self._outline = Outline(doctests.parse(self.tests, job.display_name))
            fault = faults.in_source(self._outline, job) or unrun.fault(self._outline)
        except (SyntaxError, ValueError) as error:
            fault = f"The tests are not valid Python {sys.version.split()[0]}. Mend this:\n{describe(error)}"
        if fault is not None:
            self._broken(fault)

    def _broken(self, message: str) -> NoReturn:
        self.report.note("broken", message)
        self.report.finish()

    def load_solution(self, module: ModuleType) -> None:
        self._imported = True
        placeholder.fill(module, self._usage)
        if self._usage.ends_test:
            self._usage.touch()

    def star_names(self, star: Star, solution: ModuleType) -> dict[str, object]:
        # A support module may hand on names that only the tests read.
        self._names_are_open |= self.job.tests_path != sys._getframe(2).f_code.co_filename
        return {name: Placeholder(self._usage) for name in star.wanted()}

    def _solution_names(self) -> set[str]:
        solution = sys.modules.get(self.job.solution_name, Placeholder)
        return {name for name, value in vars(self.module).items() if type(value) is Placeholder or value is solution}

    def _names_solution(self) -> bool:
        """Whether the tests spell out the solution's name, as they do to run it as a script or read its source."""
        module = re.escape(self.job.solution_name)
        name = re.compile(rf"{module}$|.*\b{module}\.py\b|.*(-m|import|from) {module}\b", re.DOTALL)
        nodes = list(ast.walk(self._outline.tree))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and id(node) not in docstrings]
        return any(isinstance(text, str) and name.match(text) for text in texts)

    def _certain_fault(self, error: BaseException | None, *, used: bool) -> str | None:
        job = self.job
        if isinstance(error, ModuleNotFoundError) and error.name and not error.name.startswith(job.solution_name + "."):
            mentioned = re.search(rf"^\s*(from|import)\s+{re.escape(job.solution_name)}\b", self.tests, re.MULTILINE)
            inner = re.search(rf"(?:from|import)\s+({re.escape(error.name)}(\.\w+)+)", self.tests)
            missing = error.name if inner is None else inner[1]
            imports_solution = self._imported or mentioned is not None
            return faults.missing_module(
                error.name if imports_solution else missing, job, imports_solution=imports_solution
            )
        if used:
            return None
        if isinstance(error, NameError) and not self._names_are_open:
            name = re.search(r"'(\w+)'", str(error))
            if name is not None and name[1] not in names_bound(ast.walk(self._outline.tree)):
                return faults.undefined_name(name[1], job)
        if isinstance(error, pytest.FixtureLookupError):
            return (
                f"The tests need a fixture named {error.argname}, which does not exist. Define it, pass the "
                f"conftest.py that has it with {job.options['support']}, or install its plugin for {sys.executable}."
            )
        if isinstance(error, FileNotFoundError) and error.filename and not self._names_solution():
            file = os.path.basename(error.filename)
            # The solution, where it was used earlier, may have been asked to write it.
            if not (self._usage.count and self.tests.count(file) > 1):
                return f"The tests need {file}, which is not there. Pass it with {job.options['support']}."
        return None

    def _involves_solution(self, error: BaseException) -> bool:
        names = self._solution_names()
        for frame, line in frames_of(error, self.job):
            if frame.f_code.co_name != "<module>":
                read = _names_in(frame.f_code)
            else:
                statements = [node for node in self._outline.tree.body if node.lineno <= line]
                read = names_read(part for node in statements[-1:] for part in ast.walk(node))
            if read & names or any(
                type(value) is Placeholder for value in frame.f_locals.values() if frame.f_code.co_argcount
            ):
                return True
        # pytest wraps what a function that makes ids raises.
        return error.__cause__ is not None and self._involves_solution(error.__cause__)

    def fail_to_load(self, error: BaseException | str) -> NoReturn:
        used = self._usage.count > 0
        if isinstance(error, str):
            fault = None if used else f"pytest cannot load the tests. Mend this:\n{error}"
        else:
            fault = self._certain_fault(error, used=used and not isinstance(error, NameError))
            doubt = used or self._names_are_open or self._involves_solution(error) or self._names_solution()
            if fault is None and not doubt:
                problem = "are all skipped, so nothing would be checked" if is_skip(error) else "cannot be loaded"
                fault = f"The tests {problem}. Mend this:\n{explain(error, self.job, self.observer)}"
        if fault is not None:
            self._broken(fault)
        self.report.finish()

    def on_collected(self, cases: list[str]) -> None:
        if self._used_in_loading or self._usage.count > self._uses_before:
            self.report.note("built")
        super().on_collected(cases)

    def wants(self, case: str, item: pytest.Item) -> bool:
        return case.partition("[")[0] not in self._reached_functions

    def begin_case(self, case: str) -> None:
        self._used_in_loading |= self._usage.count > self._uses_before
        self._uses_before = self._usage.count
        self._usage.ends_test = True
        self._endings = []
        super().begin_case(case)

    def record(self, ending: Ending) -> None:
        self._endings.append(ending)

    def end_case(self, case: str, item: pytest.Item | None) -> None:
        self._usage.ends_test = False
        used = self._usage.count > self._uses_before
        self._uses_before = self._usage.count
        self._ran += 1
        for ending in self._endings:
            self._judge_ending(case, ending, used=used)
        skipped = any(ending.outcome == "skipped" and not ending.is_subtest for ending in self._endings)
        code = getattr(getattr(item, "function", None), "__code__", None)
        test = None if code is None else self._outline.test_at(code)
        self.report.end(case, "skipped" if skipped else "passed")
        if test is not None:
            # The file defines this test whatever the solution is.
            self.report.note("required", case)
        if skipped:
            # Unless it is marked as an expected failure, a skip that follows a use may depend on it.
            self._skipped += not used or (item is not None and item.get_closest_marker("xfail") is not None)
            self._reached += used
            return
        if test is not None:
            scope = vars(self.module)
            fault = faults.in_test(test, self._outline, self.job, scope)
            fault = fault or (
                None if self._names_are_open else faults.unknown_name(test, self._outline, self.job, scope)
            )
            fault = fault or faults.never_awaited(test, getattr(item, "cls", None))
            if fault is not None:
                self._broken(fault)
        if used or self._mentions_solution(code, failed=any(ending.outcome == "failed" for ending in self._endings)):
            self._reached += 1
            self._reached_functions.add(case.partition("[")[0])

    def _mentions_solution(self, code: CodeType | None, *, failed: bool) -> bool:
        """For uses that a placeholder cannot notice, such as `assert FLAG is True`."""
        if code is not None and not failed:
            return bool(_names_in(code) & self._solution_names())
        indirectly = failed and self._imported and (self._names_are_open or self._has_support())
        return indirectly or bool(names_read(ast.walk(self._outline.tree)) & self._solution_names())

    def _judge_ending(self, case: str, ending: Ending, *, used: bool) -> None:
        said = ending.text if ending.error is None else describe(ending.error)
        if ending.outcome != "passed" and _NO_ASYNC_PLUGIN.search(said):
            self._broken(
                f"{case} is async, and no plugin runs it. Install pytest-asyncio for {sys.executable} and mark the "
                "test with @pytest.mark.asyncio, or call asyncio.run() in a plain test."
            )
        fault = self._certain_fault(ending.error, used=used) if ending.outcome == "failed" else None
        if fault is not None:
            self._broken(fault)

    def finish(self) -> NoReturn:
        name = self.job.solution_name
        unsure = self._used_in_loading or self._usage.count > self._uses_before
        if self._ran == 0 and not (unsure and self._outline.tests):
            self._broken(
                "The file holds no test that would run. Write functions named test_*, unittest.TestCase classes or "
                'top-level asserts, outside `if __name__ == "__main__":`.'
            )
        if self._skipped == self._ran and not unsure:
            self._broken("Every test is skipped or expected to fail, so nothing would be checked. Enable one.")
        if self._reached == 0 and not unsure and not self._names_solution():
            problem = "never use what they import from" if self._imported else "never import"
            self._broken(
                f"The tests {problem} {name}, so they cannot tell a right solution from a wrong one. Write "
                f"`from {name} import ...` and remove any copy of that code from the tests, or name the module "
                f"with {self.job.options['solutionName']}."
            )
        reports_itself = bool(self.outline.examples) or script.is_script(self._outline)
        if not faults.may_check(self._outline) and not reports_itself and not self._has_support():
            self._broken(
                "The tests assert nothing, or catch what they assert, so a wrong result would pass. Add asserts."
            )
        self.report.finish()

    def _has_support(self) -> bool:
        """Whether the tests have imported a module of the caller's, which may do the checking."""
        return bool(self.finder.support)
