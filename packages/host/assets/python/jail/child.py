"""The caller's side of a confined child."""

from __future__ import annotations

import contextlib
import json
import os
import socket
from typing import Callable, NamedTuple, Sequence

from . import calls, namespaces, relay, seccomp, system
from .policy import Policy
from .supervisor import Supervisor


class JailError(Exception):
    """The child could not be confined, so `main` never ran."""


class Ending(NamedTuple):
    code: int
    """The exit code, or the negated signal."""
    stopped: str | None
    """Which limit ended it, as in "it used more than 512 MB of memory"."""


# Supervisors that have reported. Waiting for one would mean waiting for the kernel to take its namespaces down.
_exiting: list[int] = []


def _reap_supervisors() -> None:
    for pid in list(_exiting):
        with contextlib.suppress(ChildProcessError):
            if os.waitpid(pid, os.WNOHANG)[0] == 0:
                continue
        _exiting.remove(pid)


class Child:
    """A running child. Its tree is killed if this process dies."""

    def __init__(self, supervisor: int, line: socket.socket) -> None:
        self._supervisor = supervisor
        self._line = line
        self._report: str | None = None
        self.seen: object = None
        """After `wait`, what the tree reached for, if the policy has it observed."""

    def fileno(self) -> int:
        """For `select`: readable once `wait` will not block. `wait` closes it."""
        return self._line.fileno()

    def wake(self) -> None:
        """Starts the watch on an `idle` child's limits. Call it before giving the child anything untrusted."""
        with contextlib.suppress(OSError):
            self._line.send(b".")

    def kill(self) -> None:
        """Has the whole tree killed, without waiting. Harmless once it has ended."""
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)

    def wait(self) -> Ending:
        """Blocks until the child and all its descendants are gone. Raises JailError if it could not be confined."""
        if self._report is None:
            received = b""
            # The line is reset if the supervisor ended without reading a `wake`.
            with contextlib.suppress(ConnectionResetError):
                while received.count(0) < 2 and (chunk := self._line.recv(1 << 16)):
                    received += chunk
            report, _, seen = received.rstrip(b"\0").partition(b"\0")
            self._report = os.fsdecode(report) or "-9 its supervisor was killed"
            with contextlib.suppress(ValueError):
                self.seen = json.loads(seen) if seen else None
            self._line.close()
            _exiting.append(self._supervisor)
        code, _, reason = self._report.partition(" ")
        if code == "error":
            raise JailError(reason)
        return Ending(int(code), reason or None)


def _warm(policy: Policy) -> None:
    """Fills the caches in the caller, where they last."""
    if policy["level"] == "namespaces":
        system.paths()
        seccomp.for_namespaces(seccomp.Asks())
    elif policy["level"] == "landlock":
        system.paths()
        seccomp.for_landlock(policy["network"], seccomp.Asks(sockets=calls.can_take_sockets()))


def prepare(policy: Policy) -> None:
    """Does once what every `spawn` at the policy's level would repeat. Call it before any thread has been started.

    At `namespaces` the caller moves to namespaces of its own, where it sees the same files, bar /dev/pts.
    """
    try:
        _warm(policy)
        if policy["level"] == "namespaces":
            namespaces.prepare()
    except OSError as error:
        raise JailError(str(error)) from error


def spawn(
    policy: Policy,
    main: Callable[[], int | None],
    keep: Sequence[int] = (),
    stdout: int | None = None,
    stderr: int | None = None,
    cap_heap: bool = True,
    idle: bool = False,
) -> Child:
    """Forks a confined child that runs `main` in the policy's folder, and returns at once.

    The child has the descriptors in `keep` at their numbers, `stdout` and `stderr` as 1 and 2 (else /dev/null, like its
    input), and no other. Close your own copies. It leaves by `os._exit`, so `main` must flush what it buffers. Time and
    output limits are the caller's job.

    With `cap_heap`, an allocation past the memory limit fails at once, as a MemoryError. Turn it off for other
    runtimes, which map far more than they use. The tree's resident memory is limited either way.

    An `idle` child waits for its work in trusted code, and costs nothing meanwhile: it is not measured until `wake`.
    """
    _reap_supervisors()
    outpost = None
    if policy["level"] == "namespaces" and policy["ports"]:
        pid, outpost = relay.fork_outpost()
        _exiting.append(pid)
    supervisor = Supervisor(policy, main, keep, cap_heap, outpost, idle)
    ours, theirs = socket.socketpair()
    with theirs, outpost or contextlib.nullcontext():
        try:
            _warm(policy)
            pid = namespaces.fork(policy["network"]) if policy["level"] == "namespaces" else os.fork()
        except OSError as error:
            ours.close()
            raise JailError(str(error)) from error
        if pid == 0:
            supervisor.run(theirs.fileno(), stdout, stderr)
    return Child(pid, ours)
