"""Answers, in the supervisor, the calls that the filter hands over: each is carried out, judged or only noted."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import signal
import struct

from . import addresses, calls, metadata, paths, processes, shared_memory, sockets
from .calls import Call, refusal
from .loop import Loop, Task, Wait
from .loopback import Loopback
from .policy import Policy, beneath, shares_loopback
from .view import View
from .witness import Witness

# The first argument of each is a process.
SIGNAL_CALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
TUNING_CALLS = ("prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler")

_BAD_ARGUMENTS = (OSError, struct.error, OverflowError, ValueError)
_STALL_SECONDS = 0.25


def _check_process(name: str, pid: int) -> None:
    if name == "kill" and pid <= 0:
        # The tree has a session of its own, so no outside process shares a group with it.
        if pid != 0 and all(each.group != -pid for each in processes.Tree().scan()):
            raise refusal(errno.ESRCH)
    elif not processes.is_descendant(pid):
        raise refusal(errno.EPERM if os.path.exists(f"/proc/{pid}") else errno.ESRCH)


class Broker:
    def __init__(self, policy: Policy, view: View) -> None:
        self._view = view
        self.witness = Witness(policy, view)
        self.loopback = Loopback() if shares_loopback(policy) and calls.can_take_sockets() else None
        self.segments = shared_memory.Segments(policy["limits"]["memoryBytes"])
        self._sockets = sockets.Sockets(policy, self.loopback, view.writable, self.witness) if self.loopback else None
        self._shared_files = None
        if policy["level"] == "landlock" and not beneath(shared_memory.FOLDER, view.writable):
            self._shared_files = shared_memory.Files(os.path.dirname(view.home))

    def serve(self, listener: int, loop: Loop) -> Task[None]:
        calls.hasten(listener)
        if self._sockets is not None:
            # The caller shares the sockets that we use, and could make a call of ours block. This interrupts it.
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, _STALL_SECONDS, _STALL_SECONDS)
        while (yield Wait(listener, select.POLLIN)) & select.POLLIN:
            with contextlib.suppress(OSError):
                loop.start(self._answer(Call(listener)))

    def _answer(self, call: Call) -> Task[None]:
        try:
            if self._sockets is not None and call.name in sockets.CALLS:
                call.answer((yield from self._sockets.carry_out(call)))
            else:
                call.answer(self._result(call))
        except _BAD_ARGUMENTS as error:
            call.fail(error)

    def _result(self, call: Call) -> int | None:
        if call.name in metadata.CALLS:
            return metadata.change(call, self._view.writable, self.witness.denied)
        if call.name in shared_memory.SEGMENT_CALLS:
            return self.segments.carry_out(call)
        if call.name == "socket":
            return sockets.mute_datagrams(call)
        if call.name in SIGNAL_CALLS or call.name in TUNING_CALLS:
            _check_process(call.name, call.integer(0))
            return None
        # The kernel judges the rest, so one that we cannot read goes on too.
        path = None
        with contextlib.suppress(*_BAD_ARGUMENTS):
            if call.name == "listen":
                self.witness.listening(call)
            elif call.name in ("connect", "sendto"):
                self.witness.connecting(call, addresses.given(call, 1 if call.name == "connect" else 4))
            else:
                for path, intent in paths.named(call):
                    self.witness.touching(path, intent)
        return self._shared_files.carry_out(call, path) if self._shared_files and path else None
