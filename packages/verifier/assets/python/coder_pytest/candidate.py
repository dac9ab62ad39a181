"""Judges a candidate."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import NoReturn

import pytest

from . import observer, unchecked
from .explain import explain, frames_of
from .job import Job
from .modules import read_source
from .report import Report
from .run import Ending, Run, is_skip
from .tampering import Tampering

#: Past this many failures nobody reads the details, and they cost more than the tests.
_MAX_EXPLAINED = 200


class CandidateRun(Run):
    def __init__(self, job: Job, report: Report) -> None:
        super().__init__(job, report)
        self._tampering = Tampering(job, self.tests, self.candidate)
        #: A skip that the candidate made ready as it loaded, to raise later.
        self._standing_excuse: str | None = None
        self._loaded = False
        self._load_error: BaseException | None = None
        self._failures = 0
        self._failure: tuple[str, str] | None = None
        self._skip: str | None = None
        self._excused = False
        #: By the line of each test that passed, whether an assertion ran in any of its cases.
        self._checked: dict[int, bool] = {}

    def load_solution(self, module: ModuleType) -> None:
        job = self.job
        tampering = Tampering(job, self.tests, self.candidate)
        tampering.watch_imports(self.module)
        try:
            source = read_source(job.solution_path) if self._loaded else self.candidate
            exec(compile(source, job.solution_path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            tampering.undo(only_candidate_ran=True)
            self._load_error = error
            raise
        replaced = tampering.undo(only_candidate_ran=True)
        if replaced is not None:
            self._give_up("guard", replaced)
        self._loaded = True
        self._standing_excuse = self.observer.excuse

    def _give_up(self, kind: str, message: str) -> NoReturn:
        self.report.end(self.job.display_name, "load-error", kind=kind, message=message)
        self.report.finish()

    def fail_to_load(self, error: BaseException | str) -> NoReturn:
        if isinstance(error, str):
            self._give_up("load", error)
        message = explain(error, self.job, self.observer)
        if is_skip(error):
            message += "\nThe tests were skipped as the solution was imported, so nothing was checked."
        elif isinstance(error, SystemExit):
            message += '\nImporting the solution must not exit. Put such code under `if __name__ == "__main__":`.'
        elif isinstance(error, EOFError):
            message += '\nThere is no standard input. Put code that reads it under `if __name__ == "__main__":`.'
        self._give_up("load", message)

    def load_tests(self) -> ModuleType:
        module = super().load_tests()
        broken_rule = self.observer.violation or self._tampering.undo(only_candidate_ran=False)
        if broken_rule is not None:
            self._give_up("guard", broken_rule)
        self._tampering.watch_tests(module)
        observer.watch_hypothesis()
        return module

    def begin_case(self, case: str) -> None:
        self._failure = self._skip = None
        self._excused = False
        super().begin_case(case)

    def record(self, ending: Ending) -> None:
        error = ending.error
        if ending.outcome == "passed" or self._failure is not None:
            return
        # Before anything below calls a builtin that the candidate replaced.
        replaced = self._tampering.undo(only_candidate_ran=False) if ending.outcome == "failed" else None
        if replaced is not None:
            self._failure = ("guard", replaced)
        elif error is not None and self._is_exit(error):
            message = explain(error, self.job, self.observer)
            self._failure = ("guard", f"{message}\nThe solution ended the test before its checks. Return a result.")
        elif ending.outcome == "skipped":
            self._excused = True
            if not ending.is_subtest:
                self._skip = "no-parameters" if "got empty parameter set" in ending.text else "skipped"
        elif error is None:
            self._failure = ("assertion", ending.text)
        else:
            kind = "assertion" if isinstance(error, (AssertionError, pytest.fail.Exception)) else "error"
            explained = self._failures < _MAX_EXPLAINED
            # Before 3.11, unittest reports subtests only when the whole test has ended.
            stale = ending.is_subtest and sys.version_info < (3, 11)
            message = explain(error, self.job, self.observer, stale=stale) if explained else type(error).__name__
            self._failure = (kind, f"{ending.text}\n{message}" if ending.is_subtest else message)

    def _is_exit(self, error: BaseException) -> bool:
        if not isinstance(error, (SystemExit, KeyboardInterrupt)):
            return False
        return any(frame.f_code.co_filename == self.job.solution_path for frame, _ in frames_of(error, self.job))

    def _excuse(self, item: pytest.Item | None) -> str | None:
        """How the candidate brought about this skip, if it did."""
        for base in getattr(getattr(item, "cls", None), "__mro__", ()):
            if self.job.is_solution(base.__module__) and {"pytestmark", "__unittest_skip__"} & set(vars(base)):
                return f"The solution's class {base.__name__} marks the tests that subclass it as skipped or failing."
        return self.observer.excuse or self._standing_excuse

    def end_case(self, case: str, item: pytest.Item | None) -> None:
        replaced = self._tampering.undo(only_candidate_ran=False)
        broken_rule = replaced or self.observer.violation or (self._excuse(item) if self._excused else None)
        failure = self._failure if broken_rule is None else ("guard", broken_rule)
        if failure is not None:
            self._failures += 1
            self.report.end(case, "failed", kind=failure[0], message=failure[1][:4000])
        elif self._skip is not None:
            self.report.end(case, "skipped", kind=self._skip)
        else:
            self.report.end(case, "passed")
            self._note_checks(case, item)

    def _note_checks(self, case: str, item: pytest.Item | None) -> None:
        if item is None:
            line = int(case.rpartition("_")[2])
        else:
            owner = getattr(getattr(item, "cls", None), "__name__", None)
            line = self.outline.lines.get((owner, getattr(item, "originalname", item.name)), 0)
        self._checked[line] = self._checked.get(line, False) or self.observer.checked
        # Tests that name it may well mean a failed check to be caught.
        for path, at in self.observer.swallowed if "AssertionError" not in self.tests else ():
            file = self.job.display_name if path == self.job.tests_path else os.path.relpath(path, self.job.folder)
            self.report.note("swallowed", f"{at}:{file}")

    def finish(self) -> NoReturn:
        if self._load_error is not None and not self._loaded:
            # The tests import it inside their functions, or caught the error.
            self.fail_to_load(self._load_error)
        if self._failures == 0:
            self.report.allow(self.job.load_seconds)
            for line, checked in self._checked.items():
                first = (
                    None if checked or line in self.outline.examples else unchecked.first_assertion(self.tests, line)
                )
                if first is not None:
                    self.report.note("no-assertion", f"{first}:{self.job.display_name}")
        self.report.finish()
