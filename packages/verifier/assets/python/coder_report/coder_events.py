"""What the reports of pytest and unittest share: the events of `testing/events.ts`, and whose skips count."""

from __future__ import annotations

import itertools
import json
import os
import re
import sysconfig
import traceback
from contextlib import contextmanager, suppress
from time import time_ns
from typing import Iterator

KEPT_CHARACTERS = 20_000
TEST_CODE = re.compile(r"(^|[\\/_.])(tests?|testing|testutils?|conftest|fixtures?|pytest)([\\/_.]|$)")
INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")
STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
# Read now, because a run takes it out of the environment.
REPORTS = os.environ.get("CODER_REPORTS")

serial = itertools.count()


@contextmanager
def our_work() -> Iterator[None]:
    """Leaves word of an error in coder's own code, which would otherwise be blamed on the project. Also a decorator."""
    try:
        yield
    except Exception as error:
        if REPORTS is not None:
            with suppress(OSError), open(os.path.join(REPORTS, "crash"), "w", encoding="utf-8") as file:
                file.write(f"{type(error).__name__}: {error}")
        raise


class Events:
    """The report of one run."""

    def __init__(self, folder: str, runner: str) -> None:
        stem = os.path.join(folder, f"{time_ns() // 1_000_000}-{os.getpid()}-{next(serial):06}")
        with open(stem + ".run", "w", encoding="utf-8") as header:
            json.dump({"runner": runner, "cwd": os.getcwd()}, header)
        # Bound now, because tests replace the built-ins and the file system.
        self.descriptor = os.open(stem + ".report", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.write, self.dumps, self.getpid = os.write, json.dumps, os.getpid
        self.pid = os.getpid()

    def emit(self, event: str, **fields: object) -> None:
        if self.getpid() == self.pid:
            self.write(self.descriptor, (self.dumps({"type": event, **fields}) + "\n").encode())


def bounded(message: str) -> str:
    half = KEPT_CHARACTERS // 2
    return message if len(message) <= KEPT_CHARACTERS else message[:half] + message[-half:]


def is_project_code(file: str) -> bool:
    return os.path.isabs(file) and not INSTALLED.search(file) and not file.startswith(STANDARD_LIBRARY)


def raised_in(error: BaseException) -> str:
    """The innermost of the project's files that an exception passed through."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return next((file for file in reversed(files) if is_project_code(file)), "")


def project_frames(stack: list[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    frames = [frame for frame in stack if is_project_code(frame.filename)]
    return [frame for frame in frames if os.path.dirname(frame.filename) != os.path.dirname(__file__)]


def project_traceback(error: BaseException) -> str:
    """An exception with only the project's own frames."""
    own = project_frames(traceback.extract_tb(error.__traceback__))
    return "".join([*traceback.format_list(own), *traceback.format_exception_only(type(error), error)])


def skip_fault(file: str, root: str) -> str | None:
    """Explains why a skip that was raised in this file is a failure, unless the file is test code."""
    if not is_project_code(file) or TEST_CODE.search(os.path.relpath(file, root)):
        return None
    return f"The code under test skipped this test, in {os.path.relpath(file, root)}. Only tests may do that."
