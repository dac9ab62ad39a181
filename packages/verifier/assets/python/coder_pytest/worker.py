"""The warm worker: a started pytest session that forks a confined child for each request.

It reads lines of JSON: `{"id", "do": "fork", "policy", "warm"}` makes a child, which waits; `{"id", "do": "run"}` says
that its folder now holds a job; `{"id", "do": "stop"}` kills it. Each child is answered for once, when its tree is
gone. It runs no code of the caller's or a candidate's, and never sees their source.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import sys
from typing import Any, NoReturn, Tuple

import jail
import pytest

from . import job, session
from .warm_up import warm_up

#: Reports are fetched this often, and not as they come, which would wake this process twice for each test.
_FETCH_MS = 20
_MAX_REPORT_BYTES = 64 << 20

_Started = Tuple[session.Driver, pytest.Session]


def _wait_then_run(signal: int, started: _Started, warm: bool) -> NoReturn:
    if warm and not select.select([signal], [], [], 0)[0]:
        warm_up(started[1])
    if not os.read(signal, 1):
        os._exit(0)
    os.close(signal)
    session.run_job(job.take(), started)


class _Task:
    def __init__(self, number: int, policy: jail.Policy, started: _Started, warm: bool) -> None:
        self.number = number
        self._report = bytearray()
        self._pipe, theirs = os.pipe()
        os.set_blocking(self._pipe, False)
        signal, self._signal = os.pipe()
        self.running = False
        try:
            self.child = jail.spawn(
                policy, lambda: _wait_then_run(signal, started, warm), [signal], theirs, theirs, idle=True
            )
        except jail.JailError:
            self._close()
            raise
        finally:
            os.close(theirs)
            os.close(signal)

    def _close(self) -> None:
        os.close(self._pipe)
        os.close(self._signal)

    def run(self) -> None:
        self.running = True
        self.child.wake()
        with contextlib.suppress(BrokenPipeError):
            os.write(self._signal, b".")

    def fetch(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while len(self._report) < _MAX_REPORT_BYTES and (chunk := os.read(self._pipe, 1 << 16)):
                self._report += chunk

    def conclude(self) -> dict[str, object]:
        try:
            ending = self.child.wait()
            self.fetch()
        except jail.JailError as error:
            return {"id": self.number, "error": str(error)}
        finally:
            self._close()
        return {"id": self.number, **ending._asdict(), "report": self._report.decode(errors="replace")}


class _Worker:
    def __init__(self, answers: int, started: _Started) -> None:
        self._answers = answers
        self._started = started
        self._tasks: dict[int, _Task] = {}
        self._events = select.poll()
        self._events.register(0, select.POLLIN)
        self._prepared = False

    def _answer(self, answer: dict[str, object]) -> None:
        data = memoryview((json.dumps(answer) + "\n").encode())
        while data:
            data = data[os.write(self._answers, data) :]

    def _handle(self, request: dict[str, Any]) -> None:
        if request["do"] != "fork":
            for task in self._tasks.values():
                if task.number == request["id"]:
                    (task.run if request["do"] == "run" else task.child.kill)()
            return
        try:
            if not self._prepared:
                jail.prepare(request["policy"])
                self._prepared = True
            task = _Task(request["id"], request["policy"], self._started, request["warm"])
        except jail.JailError as error:
            self._answer({"id": request["id"], "error": str(error)})
            return
        self._tasks[task.child.fileno()] = task
        self._events.register(task.child.fileno(), select.POLLIN)

    def serve(self) -> NoReturn:
        unread = b""
        while True:
            busy = any(task.running for task in self._tasks.values())
            ready = [fd for fd, _ in self._events.poll(_FETCH_MS if busy else None)]
            for fd in ready:
                if fd != 0:
                    self._events.unregister(fd)
                    self._answer(self._tasks.pop(fd).conclude())
            for task in self._tasks.values():
                task.fetch()
            if 0 in ready:
                chunk = os.read(0, 1 << 16)
                if not chunk:
                    os._exit(0)
                *lines, unread = (unread + chunk).split(b"\n")
                for line in lines:
                    self._handle(json.loads(line))


def serve() -> None:
    # pytest and its plugins print as they start.
    answers = os.dup(1)
    os.dup2(2, 1)
    # Collecting would leave holes all over the heap, and a child copies each page that it puts an object in.
    gc.disable()

    def begin(started: _Started) -> NoReturn:
        # What pytest imports and caches on its first test is then shared by every child.
        warm_up(started[1])
        sys.stdout.flush()
        # A collection in a child would touch, and so copy, every page of this heap.
        gc.freeze()
        gc.enable()
        worker = _Worker(answers, started)
        os.write(answers, b"ready\n")
        worker.serve()

    session.when_started(begin)
