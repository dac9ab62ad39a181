"""Drives pytest: starts its session, and hands a `Run` the items and their outcomes."""

from __future__ import annotations

import io
import os
import sys
import traceback
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any, Callable, Generator, NoReturn

import pytest

from .candidate import CandidateRun
from .job import Job
from .preflight import Preflight
from .report import Report
from .run import Ending, Run

_OPTIONS = [
    # `instrument` explains asserts, `Report` drops output and owns the fault handler, and nothing outlasts a run.
    "--assert=plain",
    "--capture=no",
    "--tb=native",
    "--no-header",
    *("-p", "no:faulthandler"),
    *("-p", "no:cacheprovider"),
]


def _start(root: str, config: str | None, plugins: list[object]) -> None:
    # Naming all three keeps out the configuration and conftest.py files of the folders above.
    places = ["-c", config or os.devnull, f"--rootdir={root}", f"--confcutdir={root}"]
    pytest.main([*_OPTIONS, *places, root], plugins=plugins)


class _Pause:
    def __init__(self, action: Callable[[pytest.Session], object]) -> None:
        self._action = action

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        if hasattr(config.option, "numprocesses"):
            # pytest-xdist would run the tests in processes where no guard is.
            config.option.numprocesses = 0
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        self._action(session)


class Driver:
    """A pytest plugin. It is registered once, before there is a run, because registering is slow."""

    run: Run
    #: False during the warm-up, when there is no run.
    _driving = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> pytest.Module:
        module: pytest.Module = pytest.Module.from_parent(parent, path=module_path)
        module.obj = self.run.module
        return module

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> list[pytest.Item] | None:
        in_module = self._driving and isinstance(collector, pytest.Module)
        return [] if in_module and not self.run.is_callers_test(obj) else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and self._driving:
            call = getattr(report, "call", None)
            error = call.excinfo.value if call is not None and call.excinfo is not None else None
            is_pytests = error is None or isinstance(error, (pytest.Collector.CollectError, pytest.fail.Exception))
            self.run.fail_to_load(str(report.longrepr)[-1500:] if is_pytests or error is None else error)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        # Formatting a traceback takes longer than a whole run, and `explain` does without it.
        item.repr_failure = lambda excinfo, style=None: excinfo.typename
        report = (yield).get_result()
        report.coder_error = [None if call.excinfo is None else call.excinfo.value]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        text = f"subtest {report.head_line.partition(' ')[2]}" if is_subtest else str(report.longrepr or "")
        error = vars(report).pop("coder_error", [None])[0]
        if report.outcome != "rerun" and self._driving:
            self.run.record(Ending(report.outcome, error, text, is_subtest))

    def pytest_warning_recorded(self, warning_message: Any) -> None:
        """pytest only warns of a check that fails in a thread."""
        if not self._driving or warning_message.category is not pytest.PytestUnhandledThreadExceptionWarning:
            return
        frames = str(warning_message.message).split('  File "')
        ours = [frame for frame in frames if frame.startswith(self.run.job.folder)]
        if ours and "\nAssertionError" in frames[-1] and not ours[-1].startswith(self.run.job.solution_path):
            source = "".join(ours[-1].splitlines()[1:2]).strip()
            error = frames[-1][frames[-1].index("\nAssertionError") :].split("\n\n")[0]
            self.run.record(Ending("failed", text=f"In a thread: {source}{error}"))

    def _collect(self, session: pytest.Session) -> list[pytest.Item]:
        job, config = self.run.job, session.config
        if job.own_session:
            session.perform_collect([job.tests_path])
            return session.items
        # A warm session began in another folder. With no conftest.py, there is no need to walk down to the file.
        config._rootpath = session.path = Path(job.folder)
        module = pytest.Module.from_parent(session, path=Path(job.tests_path))
        module.obj = self.run.module
        session.items = list(session.genitems(module))
        config.hook.pytest_collection_modifyitems(session=session, config=config, items=session.items)
        session.testscollected = len(session.items)
        return session.items

    def drive(self, session: pytest.Session) -> NoReturn:
        run = self.run
        self._driving = True
        # A warm child starts deeper in the stack than a cold one, and both must allow the same recursion.
        sys.setrecursionlimit(sys.getrecursionlimit() + sum(1 for _ in traceback.walk_stack(sys._getframe())))
        run.finder.stay_first()
        run.load_tests()
        run.report.allow(run.job.load_seconds * 4)
        try:
            collected = [(run.case_id(item), item) for item in self._collect(session)]
        except BaseException as error:
            run.fail_to_load(error)
        run.on_collected([case for case, _ in collected])
        cases = [(case, item) for case, item in collected if run.wants(case, item)]
        for (case, item), following in zip(cases, [*(item for _, item in cases[1:]), None]):
            if not run.wants(case, item):
                _tear_down(item, following)
                continue
            run.begin_case(case)
            try:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            except BaseException as error:
                # pytest lets KeyboardInterrupt and pytest.exit() end the session. Here they end one test.
                run.record(Ending("failed", error))
                _tear_down(item, None)
            run.end_case(case, item)
        run.finish()


def _tear_down(item: Any, following: pytest.Item | None) -> None:
    """Calls the hook of pytest's runner alone, since other plugins expect that the item was set up."""
    tear_down = item.config.pluginmanager.get_plugin("runner").pytest_runtest_teardown
    with suppress(BaseException):
        tear_down(item=item, nextitem=following)


def run_job(job: Job, started: tuple[Driver, pytest.Session] | None = None) -> NoReturn:
    """Carries out a job and ends the process. `started` is the session of a warm worker."""
    report = Report()
    try:
        _run_job(job, report, started)
    except BaseException as error:
        report.abort(error)


def _run_job(job: Job, report: Report, started: tuple[Driver, pytest.Session] | None) -> NoReturn:
    run = Preflight(job, report) if job.preflight else CandidateRun(job, report)
    if started is not None and not job.own_session:
        started[0].run = run
        started[0].drive(started[1])

    driver = Driver()
    driver.run = run
    errors = io.StringIO()
    report.allow(job.load_seconds * 4)
    try:
        with redirect_stderr(errors):
            _start(job.folder, job.config_name, [driver, _Pause(lambda session: _drive_quietly(driver, session))])
    except BaseException as error:
        run.fail_to_load(error)
    run.fail_to_load(run.finder.error or errors.getvalue()[-1500:])


def _drive_quietly(driver: Driver, session: pytest.Session) -> NoReturn:
    sys.stderr = sys.__stderr__
    try:
        driver.drive(session)
    except BaseException as error:
        driver.run.report.abort(error)


def when_started(action: Callable[[tuple[Driver, pytest.Session]], object]) -> None:
    """Starts a session with no tests, and calls `action` at the point where pytest would collect them."""
    driver = Driver()
    _start(os.path.dirname(__file__), None, [driver, _Pause(lambda session: action((driver, session)))])
