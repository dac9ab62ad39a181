"""Reports the tests of any runner that is built on unittest, such as Django's, and leaves its output alone.

Every such runner calls one outermost suite with a result, to which a parallel run also replays its workers' events.
"""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
import unittest
from contextlib import contextmanager
from functools import partial, wraps
from itertools import accumulate
from typing import Any, Callable, Iterator

from coder_events import Events, bounded, our_work, project_frames, project_traceback, raised_in, skip_fault

# unittest leaves the frames of a module with this name out of its tracebacks.
__unittest = True

TRACEBACK = "Traceback (most recent call last):\n"
FIXTURE = re.compile(r"(setUp|tearDown)(?:Class|Module) \((.+)\)")
LOADER_FRAME = re.compile(r'^  File ".*(coder_unittest|unittest[\\/]loader)\.py", line .*\n(    .*\n)*', re.MULTILINE)


def file_of(name: str) -> str | None:
    """The file of the longest start of a dotted name that is a module, whether or not it loads."""
    while name:
        stems = [os.path.join(os.path.abspath(folder), *name.split(".")) for folder in sys.path]
        files = [stem + ending for stem in stems for ending in (".py", os.sep + "__init__.py")]
        file = getattr(sys.modules.get(name), "__file__", None) or next(filter(os.path.isfile, files), None)
        if file:
            return os.path.abspath(file)
        name = name.rpartition(".")[0]
    return None


def qualified(name: str) -> str:
    """Puts a script's own name in place of `__main__`, which all scripts share."""
    main = sys.modules["__main__"]
    script = os.path.splitext(os.path.basename(getattr(main, "__file__", "__main__")))[0]
    return (getattr(main.__spec__, "name", script) + name[len("__main__") :]) if name.startswith("__main__") else name


def stands_for_module(test: Any) -> bool:
    """The loader makes up a test for a module that fails or skips as it is imported."""
    return type(test).__module__ == "unittest.loader"


def leaves(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for test in suite:
            yield from leaves(test)
    elif hasattr(suite, "id"):
        yield suite


def method_of(test: Any) -> str:
    """What follows the class in a test's id. It has dots if the test stands for a module."""
    return str(test.id()).rpartition(f"{type(test).__qualname__}.")[2]


def place(test: Any) -> dict[str, Any]:
    if stands_for_module(test):
        name = vars(test).get("coder_name", method_of(test))
        return {"id": name, "file": file_of(name)}
    module = sys.modules.get(type(test).__module__)
    file = test._dt_test.filename if hasattr(test, "_dt_test") else getattr(module, "__file__", None)
    return {"id": qualified(test.id()), "file": file and os.path.abspath(file)}


@our_work()
def prune(suite: Any, wanted: list[dict[str, str]]) -> None:
    """Leaves out the tests that are not wanted, in place, since a parallel suite holds its parts by other names too."""

    ids = {each["id"] for each in wanted if "id" in each}
    files = {each.get("file") for each in wanted if "id" not in each}

    def is_wanted(test: Any) -> bool:
        where = place(test)
        names = accumulate(where["id"].split("."), "{}.{}".format)
        return stands_for_module(test) or where["file"] in files or not ids.isdisjoint(names)

    def visit(part: Any) -> None:
        part._tests[:] = [test for test in part._tests if not isinstance(test, unittest.TestCase) or is_wanted(test)]
        for inner in part:
            if isinstance(inner, unittest.BaseTestSuite):
                visit(inner)

    visit(suite)


def describe(test: Any, error: Any) -> str:
    """A failure in unittest's own words."""
    result = unittest.TestResult()
    result.addError(test, error)
    return LOADER_FRAME.sub("", result.errors[0][1])


def describe_subtest(test: Any, error: Any) -> str:
    """Its traceback starts at `with subTest`. If that is in a helper, only the stack has the test's own line."""
    stack = traceback.extract_stack()
    method = method_of(test)
    start = next((at for at, frame in enumerate(stack) if frame.name == method), len(stack))
    callers = "".join(traceback.format_list(project_frames(stack[start:])[:-1]))
    causes, heading, rest = describe(test, error).rpartition(TRACEBACK)
    return causes + heading + callers + rest


class Observer:
    """Hears what a result hears. A test has one outcome, however many subtests it has."""

    @our_work()
    def __init__(self, events: Events, suite: Any) -> None:
        self.emit = events.emit
        self.root = os.getcwd()
        # Worked out now, because tests replace the file system.
        self.places = {test.id(): place(test) for test in leaves(suite)}
        self.files = {each["file"] for each in self.places.values()}
        self.waiting = {each["id"]: each for each in self.places.values()}
        self.current: dict[str, Any] | None = None
        self.status = "skipped"
        self.problems: list[str] = []
        for each in self.waiting.values():
            self.emit("plan", ids=[each["id"]], **self.file(each))

    @staticmethod
    def file(where: dict[str, Any]) -> dict[str, str]:
        return {"file": where["file"]} if where["file"] else {}

    def place(self, test: Any) -> dict[str, Any]:
        return self.places.get(test.id()) or place(test)

    def end(self, where: dict[str, Any], status: str, message: str) -> None:
        self.waiting.pop(where["id"], None)
        self.emit("end", id=where["id"], **self.file(where), status=status, message=bounded(message))

    def outcome(self, test: Any, status: str, message: str = "") -> None:
        fixture = FIXTURE.fullmatch(test.id())
        if fixture:
            scope = qualified(fixture[2])
            kept_back = [each for name, each in self.waiting.items() if name.startswith(scope + ".")]
            for where in (fixture[1] == "setUp" and kept_back) or [{"id": scope, "file": file_of(fixture[2])}]:
                self.end(where, status, message and f"In {fixture[0]}:\n{message}")
        elif self.current is None:
            self.end(self.place(test), status, message)
        elif status == "failed":
            self.status = "load-error" if stands_for_module(test) else status
            self.problems.append(message)
        elif not self.problems and self.status != "passed":
            self.status = status

    def startTest(self, test: Any) -> None:
        self.current, self.status, self.problems = self.place(test), "", []
        self.emit("start", id=self.current["id"], **self.file(self.current))

    def stopTest(self, test: Any) -> None:
        if self.current is not None:
            self.end(self.current, self.status or "failed", "\n".join(self.problems))
        self.current = None

    def addSuccess(self, test: Any) -> None:
        self.outcome(test, "passed")

    def addError(self, test: Any, err: Any) -> None:
        self.outcome(test, "failed", describe(test, err))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is None:
            self.outcome(test, "passed")
        else:
            self.outcome(test, "failed", f"Subtest{subtest.id()[len(test.id()) :]}\n{describe_subtest(test, err)}")

    def addSkip(self, test: Any, reason: str) -> None:
        error = sys.exc_info()[1]
        origin = raised_in(error) if isinstance(error, unittest.SkipTest) else ""
        is_own = not origin or origin in self.files
        fault = None if is_own else skip_fault(origin, self.root)
        self.outcome(test, "failed" if fault else "skipped", fault or "")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.status = "skipped"

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.outcome(test, "failed", "It is marked as an expected failure, and it passed.")

    @contextmanager
    def listening(self, result: Any) -> Iterator[None]:
        depth = 0

        def relay(original: Callable[..., Any], own: Callable[..., None], *arguments: Any, **options: Any) -> Any:
            nonlocal depth
            depth += 1
            try:
                answer = original(*arguments, **options)
            finally:
                depth -= 1
            # A result may pass one event on to another of its methods.
            if depth == 0:
                with our_work():
                    own(*arguments, *options.values())
            return answer

        names = [name for name in vars(Observer) if name.startswith(("add", "start", "stop")) and hasattr(result, name)]
        originals = {name: getattr(result, name) for name in names}
        for name, original in originals.items():
            setattr(result, name, partial(relay, original, getattr(self, name)))
        try:
            yield
        finally:
            for name, original in originals.items():
                setattr(result, name, original)


@contextmanager
def reporting() -> Iterator[Events | None]:
    """A report, unless one is being written. So a run that a test starts is not mistaken for the project's own."""
    folder = os.environ.pop("CODER_REPORTS", None)
    if folder is None:
        yield None
        return
    events = Events(folder, "unittest")
    try:
        yield events
    finally:
        os.environ["CODER_REPORTS"] = folder
        os.close(events.descriptor)


def observed_run(call: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(call)
    def run(suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        with reporting() as events:
            if events is None:
                return call(suite, result, *arguments, **options)
            events.emit("ready")
            if "CODER_ONLY" in os.environ:
                with open(os.environ["CODER_ONLY"], encoding="utf-8") as file:
                    prune(suite, json.load(file))
            with Observer(events, suite).listening(result):
                answer = call(suite, result, *arguments, **options)
            # A run may stop early after a failure, and for no other reason.
            if not (result.shouldStop and result.wasSuccessful()):
                events.emit("done")
            return answer

    return run


def observed_load(load: Callable[..., Any]) -> Callable[..., Any]:
    """Code can end the process as it is imported, and a module that is asked for by name can stop the runner."""

    @wraps(load)
    def run(loader: Any, *arguments: Any, **options: Any) -> Any:
        name = arguments[0] if arguments and load.__name__ == "loadTestsFromName" else None
        with reporting() as events:
            try:
                suite = load(loader, *arguments, **options)
            except BaseException as error:
                file = name and file_of(name)
                if events and file:
                    events.emit("end", id=name, file=file, status="load-error", message=project_traceback(error))
                raise
            if events:
                events.emit("done")
        # The loader keeps only the last part of a name that it could not import.
        for test in filter(stands_for_module, leaves(suite) if name else ()):
            test.coder_name = name
        return suite

    return run


def install() -> None:
    for owner, name, observed in (
        (unittest.BaseTestSuite, "__call__", observed_run),
        (unittest.TestLoader, "loadTestsFromName", observed_load),
        (unittest.TestLoader, "discover", observed_load),
    ):
        setattr(owner, name, observed(getattr(owner, name)))
