"""The channel to coder, in the format of src/internal/testing/events.ts, and the watchdog for a test that hangs."""

from __future__ import annotations

import faulthandler
import json
import os
import traceback
from os import _exit, getpid, write
from time import monotonic
from typing import NoReturn

_encode = json.JSONEncoder().encode

#: Starting the watchdog's thread costs more than a small test, so tests that begin close together share one.
_SLACK = 0.02


class Report:
    """Takes standard output for itself. Whatever the tests or the candidate print is dropped."""

    def __init__(self) -> None:
        self._fd = os.dup(1)
        self._pid = getpid()
        self._expires = 0.0
        null = os.open(os.devnull, os.O_RDWR)
        for fd in (0, 1, 2):
            os.dup2(null, fd)
        faulthandler.enable(self._fd)
        # pytest may have left a line open.
        write(self._fd, b"\n")
        self.send("ready")

    def send(self, event: str, **fields: object) -> None:
        if getpid() != self._pid:
            # The candidate forked, and this copy came back into the tests.
            _exit(0)
        data = (_encode({"type": event, **fields}) + "\n").encode()
        while data:
            data = data[write(self._fd, data) :]

    def note(self, name: str, value: str = "") -> None:
        self.send("note", name=name, value=value)

    def end(self, case: str, status: str, **fields: str) -> None:
        self.send("end", id=case, key=case, status=status, **fields)

    def allow(self, seconds: float) -> None:
        """Ends the process with a traceback after this long. Neither C code nor `except` can prevent that."""
        now = monotonic()
        longest = seconds * (1 + _SLACK)
        if not seconds <= self._expires - now <= longest:
            self._expires = now + longest
            faulthandler.dump_traceback_later(longest, exit=True, file=self._fd)

    def abort(self, error: BaseException) -> NoReturn:
        """Ends as a crash does. The candidate may have broken anything in this process."""
        try:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.basename(place.filename)}:{place.lineno}"
            write(self._fd, f"Fatal Python error: {error!r:.300} in {where}\n".encode(errors="replace"))
        finally:
            _exit(1)

    def finish(self) -> NoReturn:
        """Leaves at once: the candidate's threads and exit handlers get no say."""
        self.send("done")
        _exit(0)
