"""One pass over the tests: load them, run each case, and report how it ended."""

from __future__ import annotations

import importlib
import linecache
import os
import sys
import unittest
import zlib
from abc import ABC, abstractmethod
from contextlib import contextmanager
from types import ModuleType
from typing import Iterator, NamedTuple, NoReturn

import pytest

from . import doctests, instrument, observer
from .job import Job
from .modules import Finder, read_source
from .outline import Outline
from .report import Report
from .script import Script
from .star import Star

_MAX_ID = 2000


class Ending(NamedTuple):
    """How one phase of a case ended: its set-up, its call, a subtest or its teardown."""

    #: passed, failed or skipped.
    outcome: str
    error: BaseException | None = None
    #: What pytest said, for when there is no exception.
    text: str = ""
    is_subtest: bool = False


class Run(ABC):
    """What a candidate's run and the preflight have in common."""

    #: Of the tests as they were rewritten, once they have loaded.
    outline: Outline

    def __init__(self, job: Job, report: Report) -> None:
        self.job = job
        self.report = report
        self.tests = read_source(job.tests_path)
        self.candidate = read_source(job.solution_path)
        self.observer = observer.current = observer.Observer(job, self.candidate)
        self.module = ModuleType(os.path.splitext(job.tests_name)[0])
        self.finished = set(job.finished)
        self._names: dict[str, object] = {instrument.OBSERVER: self.observer, instrument.HOST: self}
        self.finder = Finder(job, self.tests, self.load_solution, self._names)
        self.finder.install()
        self._script = Script()
        self.exit_script = self._script.exit

    @abstractmethod
    def load_solution(self, module: ModuleType) -> None: ...

    @abstractmethod
    def fail_to_load(self, error: BaseException | str) -> NoReturn: ...

    @abstractmethod
    def record(self, ending: Ending) -> None:
        """Takes one phase of the running case, while its frames and the observer's values are still fresh."""

    @abstractmethod
    def end_case(self, case: str, item: pytest.Item | None) -> None: ...

    @abstractmethod
    def finish(self) -> NoReturn: ...

    def begin_case(self, case: str) -> None:
        self.report.allow(self.job.test_seconds)
        self.observer.begin_test()
        self.report.send("start", id=case)

    def wants(self, case: str, item: pytest.Item) -> bool:
        return case not in self.finished

    def case_id(self, item: pytest.Item) -> str:
        name = item.nodeid.partition("::")[2]
        if len(name) > _MAX_ID:
            name = f"{name[:_MAX_ID]}...{zlib.crc32(name.encode(errors='replace')):x}]"
        return f"{self.job.display_name}::{name}"

    def plan(self, cases: list[str]) -> None:
        for start in range(0, len(cases), 50):
            self.report.send("plan", ids=cases[start : start + 50])

    def on_collected(self, cases: list[str]) -> None:
        self.plan(cases)
        self.report.note("collected")

    def load_tests(self) -> ModuleType:
        job = self.job
        self.module.__file__ = job.tests_path
        vars(self.module).update(self._names)
        sys.modules[self.module.__name__] = self.module
        self.report.allow(job.load_seconds)
        try:
            self.outline, lines = instrument.rewrite(self.tests, job.tests_path, self.finder.import_name, is_tests=True)
            code = compile(self.outline.tree, job.tests_path, "exec", dont_inherit=True)
            self.plan([self._bare_id(line) for line in [*lines, *self.outline.examples]])
            check = doctests.checker(self.outline, job.display_name) if self.outline.examples else None
            exec(code, vars(self.module))
            for line, text in self.outline.examples.items():
                if check is not None and self.may_run(line):
                    with self.bare_check(line):
                        check(text, line, vars(self.module))
        except BaseException as error:
            self.fail_to_load(error)
        return self.module

    def is_callers_test(self, value: object) -> bool:
        """False for what the tests only imported from the solution."""
        solution = sys.modules.get(self.job.solution_name)
        return solution is None or not any(value is own for own in vars(solution).values())

    # The rewritten modules call what follows.

    def star_names(self, star: Star, solution: ModuleType) -> dict[str, object]:
        return star.names(solution)

    def import_star(self) -> None:
        frame = sys._getframe(1)
        star = Star("".join(linecache.getlines(frame.f_code.co_filename)))
        solution = importlib.import_module(self.finder.import_name)
        frame.f_globals.update(self.star_names(star, solution))

    def _bare_id(self, line: int) -> str:
        return f"{self.job.display_name}::line_{line}"

    def may_run(self, line: int) -> bool:
        # Finished statements run again, since later ones may need what they did.
        return self._bare_id(line) not in self.job.fatal

    @contextmanager
    def run_script(self, line: int) -> Iterator[None]:
        name, self.module.__name__ = self.module.__name__, "__main__"
        sys.modules["__main__"], sys.argv = self.module, [self.job.tests_path]
        with self.bare_check(line), self._script.running():
            yield
        self.module.__name__ = name

    @contextmanager
    def bare_check(self, line: int) -> Iterator[None]:
        case = self._bare_id(line)
        earlier = self.observer.violation
        self.begin_case(case)
        try:
            yield
        except BaseException as error:
            self.record(Ending("skipped" if is_skip(error) else "failed", error))
        else:
            self.record(Ending("passed"))
        self.end_case(case, None)
        self.observer.violation = earlier
        self.report.allow(self.job.load_seconds)


def is_skip(error: object) -> bool:
    return isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest))
