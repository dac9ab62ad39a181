"""Runs the supervisor's tasks in one thread. Importing asyncio would cost more than many jails."""

from __future__ import annotations

import contextlib
import select
import time
from typing import Generator, NamedTuple, TypeVar

_Result = TypeVar("_Result")
_PAUSE_SECONDS = 0.01


class Wait(NamedTuple):
    descriptor: int
    events: int


PAUSE = Wait(-1, 0)
"""A short wait for nothing."""

Task = Generator[Wait, int, _Result]
"""Yields what it waits for, and is sent the events that came. An OSError ends it quietly."""


class Loop:
    def __init__(self) -> None:
        self._waiting: dict[Task[None], Wait] = {}
        self._resume_at = 0.0

    def start(self, task: Task[None]) -> None:
        with contextlib.suppress(StopIteration, OSError):
            self._waiting[task] = next(task)

    def turn(self, seconds: float) -> None:
        """Waits no longer than `seconds`, and takes each task that can go on to its next wait."""
        wanted: dict[int, int] = {}
        for descriptor, events in self._waiting.values():
            wanted[descriptor] = wanted.get(descriptor, 0) | events
        if wanted.pop(PAUSE.descriptor, None) is not None:
            seconds = min(seconds, self._resume_at - time.monotonic())
        poll = select.poll()
        for descriptor, events in wanted.items():
            poll.register(descriptor, events)
        ready = dict(poll.poll(max(0.0, seconds) * 1000))
        if (now := time.monotonic()) >= self._resume_at:
            self._resume_at = now + _PAUSE_SECONDS
            ready[PAUSE.descriptor] = select.POLLERR
        for task, (descriptor, events) in list(self._waiting.items()):
            if came := ready.get(descriptor, 0) & (events | select.POLLERR | select.POLLHUP | select.POLLNVAL):
                try:
                    self._waiting[task] = task.send(came)
                except (StopIteration, OSError):
                    del self._waiting[task]
