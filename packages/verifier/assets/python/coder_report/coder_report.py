"""A pytest plugin that reports a repository's tests as they end, in the events of `testing/events.ts`.

pytest finds it through the entry point beside this file. A command that replaces PYTHONPATH therefore loses the report
but still runs, where naming the plugin in the environment would have broken it.
"""

from __future__ import annotations

import atexit
import json
import os
import unittest
from typing import Any, Generator, Iterable

import pytest
from coder_events import Events, bounded, our_work, project_traceback, raised_in, skip_fault

INTERRUPTED = 2
NO_TESTS = 5


def root_of(config: Any) -> str:
    """The attribute was renamed in pytest 6.1."""
    return str(getattr(config, "rootpath", None) or config.rootdir)


def shown_id(config: Any, node: str) -> str:
    """A node's id as pytest prints it: its path counts from the working folder, and not from pytest's root."""
    path, separator, names = node.partition("::")
    root, start = root_of(config), str(config.invocation_params.dir)
    return node if start == root else os.path.relpath(os.path.join(root, path), start) + separator + names


class Report:
    @our_work()
    def __init__(self, folder: str, early_config: Any) -> None:
        self.emit = Events(folder, "pytest").emit
        self.config = early_config
        self.root = root_of(early_config)
        self.outcomes: dict[str, tuple[str, str]] = {}
        self.running: set[str] = set()
        self.stops_at_load_errors = False
        self.would_have_stopped = False
        atexit.register(self.emit, "note", name="exit")

    def place(self, node: str) -> dict[str, str]:
        return {"id": shown_id(self.config, node) or ".", "file": self.root + os.sep + node.split("::")[0]}

    def test(self, node: str, status: str, message: str = "") -> None:
        self.running.discard(node)
        self.emit("end", **self.place(node), key=node, status=status, message=bounded(message))

    def expect(self, nodes: Iterable[str]) -> None:
        if not any(getattr(self.config.option, name, False) for name in ("collectonly", "setuponly", "setupplan")):
            for place in map(self.place, nodes):
                self.emit("plan", ids=[place["id"]], file=place["file"])

    @our_work()
    def pytest_configure(self, config: Any) -> None:
        self.config = config
        self.stops_at_load_errors = not config.option.continue_on_collection_errors
        config.option.continue_on_collection_errors = True
        self.emit("ready")

    @our_work()
    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.test(report.nodeid, "load-error", report.longreprtext)
        elif report.skipped:
            origin = report.longrepr[0] if isinstance(report.longrepr, tuple) else ""
            own = origin.endswith(report.nodeid)
            fault = None if own else skip_fault(origin, self.root)
            self.test(report.nodeid, "load-error" if fault else "skipped", fault or "")

    @our_work()
    def pytest_collection_finish(self, session: Any) -> None:
        self.expect(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    @our_work()
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.expect(ids)

    @our_work()
    def pytest_runtestloop(self, session: Any) -> None:
        self.would_have_stopped = self.stops_at_load_errors and session.testsfailed > 0

    @our_work()
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.outcomes.pop(nodeid, None)
        # A plugin that repeats a test starts it again without an outcome in between.
        if nodeid not in self.running:
            self.running.add(nodeid)
            self.emit("start", **self.place(nodeid))

    @our_work()
    def pytest_runtest_logreport(self, report: Any) -> None:
        node = report.nodeid
        fault = getattr(report, "coder_fault", None)
        if self.outcomes.get(node, ("", ""))[0] == "failed":
            return
        if report.failed or fault:
            self.outcomes[node] = ("failed", fault or report.longreprtext)
            self.test(node, *self.outcomes[node])
        elif report.skipped or (report.passed and report.when == "call"):
            self.outcomes[node] = (report.outcome, "")

    @our_work()
    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        status, _ = self.outcomes.pop(nodeid, ("failed", ""))
        if status != "failed":
            self.test(nodeid, status)

    @our_work()
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        self.emit("note", name="listed" if self.config.option.collectonly else "status", value=str(int(exitstatus)))
        # The other tests ran only for the report, so the exit code stays that of the plain command.
        if self.would_have_stopped:
            session.exitstatus = INTERRUPTED

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            self.emit("done")


class Selection:
    """Leaves out the tests that the file of `CODER_ONLY` does not list."""

    @our_work()
    def __init__(self, path: str) -> None:
        with open(path, encoding="utf-8") as file:
            wanted = [test for test in json.load(file) if "file" in test]
        self.files = {test["file"] for test in wanted}
        self.whole = {test["file"] for test in wanted if "id" not in test}
        self.ids = {test["id"] for test in wanted if "id" in test}

    def is_ignored(self, path: str) -> bool | None:
        """None leaves the choice to the project's own settings."""
        is_needed = os.path.isdir(path) or os.path.basename(path) == "__init__.py"
        return None if is_needed or path in self.files or self.is_whole(path) else True

    def is_whole(self, path: str) -> bool:
        folder = os.path.dirname(path)
        return path in self.whole or (folder != path and self.is_whole(folder))

    # Before pytest 7 this argument had another name, and every file is collected.
    if hasattr(pytest, "version_tuple"):

        def pytest_ignore_collect(self, collection_path: object) -> bool | None:
            return self.is_ignored(str(collection_path))

    @pytest.hookimpl(trylast=True)
    @our_work()
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        ids = [shown_id(config, item.nodeid) for item in items]
        # A parameter that holds a time has another id by now, so all the cases of its function run.
        functions = {gone.split("[")[0] for gone in self.ids.difference(ids)}
        items[:] = [
            item
            for item, name in zip(items, ids)
            if name in self.ids
            or name.split("[")[0] in functions
            or self.is_whole(os.path.join(root_of(config), item.nodeid.split("::")[0]))
        ]

    @our_work()
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        # A script may go on to another run, which holds the wanted tests.
        if exitstatus == NO_TESTS:
            session.exitstatus = 0


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    """Runs in pytest-xdist's workers too, which pass the mark on with the report."""
    # Taken first, since pytest replaces a SkipTest with an exception of its own.
    raised = call.excinfo
    report = (yield).get_result()
    error = getattr(raised or call.excinfo, "value", None)
    if not report.skipped or not isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)):
        return
    while isinstance(error.__context__, unittest.SkipTest):
        error = error.__context__
    origin = raised_in(error)
    if not origin.endswith(item.nodeid.split("::")[0]):
        report.coder_fault = skip_fault(origin, root_of(item.config))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    # Taken out of the environment, so that a run that a test starts is not mistaken for the project's own.
    folder = os.environ.pop("CODER_REPORTS", None)
    is_worker = "PYTEST_XDIST_WORKER" in os.environ
    only = os.environ.pop("CODER_ONLY", None) if is_worker else folder and os.environ.get("CODER_ONLY")
    if only:
        early_config.pluginmanager.register(Selection(only), "coder-selection")
    if folder is None:
        yield
        return
    report = Report(folder, early_config)
    early_config.pluginmanager.register(report, "coder-reporter")
    outcome = yield
    if outcome.excinfo is not None and not isinstance(outcome.excinfo[1], pytest.UsageError):
        error = outcome.excinfo[1]
        text = project_traceback(error.__cause__ or error.__context__ or error)
        conftest = str(getattr(error, "path", os.path.join(report.root, "conftest.py")))
        report.test(os.path.relpath(conftest, report.root), "load-error", text)
