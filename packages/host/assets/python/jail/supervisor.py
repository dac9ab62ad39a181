"""The trusted process between the caller and the child. It outlives the child's tree, and reports how it ended."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import resource
import select
import signal
import socket
import sys
import time
from typing import Callable, NoReturn, Sequence

from . import confinement, kernel, namespaces, processes, seccomp, view
from .broker import Broker
from .loop import Loop, Task, Wait
from .policy import Policy, has_relay, shares_loopback
from .relay import Relay
from .view import View

_CHECK_SECONDS = 0.02
_IDLE_SECONDS = 3600
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _redirect(stdout: int | None, stderr: int | None) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    sources = [os.dup(null if each is None else each) for each in (None, stdout, stderr)]
    for target, source in enumerate(sources):
        os.dup2(source, target)


def _exit_code(main: Callable[[], int | None]) -> int:
    try:
        return main() or 0
    except SystemExit as request:
        return request.code if isinstance(request.code, int) else int(request.code is not None)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1


class Supervisor:
    """Made in the caller, and run in the forked process."""

    def __init__(
        self,
        policy: Policy,
        main: Callable[[], int | None],
        keep: Sequence[int],
        cap_heap: bool,
        outpost: socket.socket | None,
        idle: bool,
    ) -> None:
        self._policy = policy
        self._main = main
        self._keep = keep
        self._cap_heap = cap_heap
        self._identity = os.geteuid(), os.getegid()
        self._private: str | None = None
        self._outpost = outpost
        self._broker: Broker | None = None
        self._stopping = False
        self._idle = idle
        self._next_check = 0.0

    def run(self, line: int, stdout: int | None, stderr: int | None) -> NoReturn:
        """A byte on `line` ends the child's idle time, and the end of input means stop.

        The report goes back on it: a number or `error`, a space, a reason. Then come a null byte, any notes of the
        witness's as JSON, and another null byte.
        """
        try:
            try:
                os.setsid()
                report = self._supervise(line, stdout, stderr)
            except Exception as error:
                report = f"error {error}"
            seen = ""
            if self._broker is not None:
                self._broker.segments.remove()
                if self._policy["observe"]:
                    seen = json.dumps(self._broker.witness.report())
            if self._private is not None:
                with contextlib.suppress(OSError, RecursionError):
                    view.remove(self._private)
            unsent = os.fsencode(f"{report}\0{seen}\0")
            while unsent:
                unsent = unsent[os.write(line, unsent) :]
        finally:
            os._exit(0)

    def _set_up(self) -> View:
        if self._policy["level"] == "namespaces":
            return namespaces.enter(self._policy, *self._identity)
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        # Some servers refuse to run as root.
        renamed = self._policy["serves"] is not None and os.getuid() == 0 and kernel.become_nobody()
        if self._policy["level"] == "landlock" or renamed:
            # Here too, as the broker acts for the child.
            kernel.drop_capabilities(ignore_modes=renamed)
        private = os.path.join(self._policy["temp"], f"coder-home-{os.urandom(6).hex()}")
        os.mkdir(private, 0o700)
        self._private = private
        return view.make_private(self._policy, private)

    def _supervise(self, line: int, stdout: int | None, stderr: int | None) -> str:
        # Collecting the caller's garbage would close descriptors whose numbers have been reused.
        collecting = gc.isenabled()
        gc.disable()
        policy = self._policy
        relay = Relay(policy, self._outpost) if has_relay(policy) else None
        files = self._set_up()
        view.link_lent(policy, files.home)
        # Only now, so that /dev/null is the read-only one, whose mode root cannot change.
        _redirect(stdout, stderr)
        processes.close_all_but([line, *self._keep, *(relay.descriptors() if relay else ())])
        if shares_loopback(policy) or (policy["level"] == "namespaces" and policy["observe"]):
            self._broker = Broker(policy, files)
        loopback = self._broker.loopback if self._broker else None
        observe = policy["observe"]
        asks = seccomp.Asks(
            sockets=loopback is not None,
            connections=observe is not None,
            writes=bool(files.read_only),
            looks=observe is not None and observe["files"],
        )
        loop = Loop()
        if relay is not None:
            relay.open(loop, loopback)
        from_child, to_supervisor = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            code = 1
            try:
                from_child.close()
                os.close(line)
                if relay or self._broker:
                    processes.close_all_but([to_supervisor.fileno(), *self._keep])
                confinement.apply(policy, files, asks, self._cap_heap, to_supervisor)
            except Exception as error:
                to_supervisor.sendall(os.fsencode(str(error)))
            else:
                to_supervisor.close()
                if collecting:
                    gc.enable()
                code = _exit_code(self._main)
            finally:
                os._exit(code)

        try:
            to_supervisor.close()
            for descriptor in {1, 2, *self._keep}:
                os.close(descriptor)
            if relay is not None:
                # Each relayed connection takes two descriptors.
                most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
                resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
            return self._watch(pid, line, from_child, loop)
        finally:
            if sys.platform == "linux":
                processes.kill_all()
            else:
                processes.kill_group(pid)

    def _hear_caller(self, line: int) -> Task[None]:
        with contextlib.suppress(OSError):
            yield Wait(line, select.POLLIN)
            while os.read(line, 1):
                self._idle = False
                self._next_check = time.monotonic() + _CHECK_SECONDS
                yield Wait(line, select.POLLIN)
        self._stopping = True

    def _hear_signals(self) -> Task[None]:
        signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        # The first process of a namespace ignores its descendants' signals only while it has no handler.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL if os.getpid() == 1 else lambda *_: None)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            yield Wait(signals, select.POLLIN)
            self._stopping |= any(number in _STOP_SIGNALS for number in os.read(signals, 4096))

    def _watch(self, pid: int, line: int, from_child: socket.socket, loop: Loop) -> str:
        loop.start(self._hear_signals())
        loop.start(self._hear_caller(line))
        while True:
            message, listener = kernel.receive_descriptor(from_child)
            if listener is not None and self._broker is not None:
                loop.start(self._broker.serve(listener, loop))
            elif message:
                return f"error {os.fsdecode(message)}"
            else:
                break

        tree = processes.Tree()
        self._next_check = time.monotonic() + (_IDLE_SECONDS if self._idle else _CHECK_SECONDS)
        status = None
        while not self._stopping:
            ended: dict[int, int] = {}
            alive = processes.reap(ended)
            status = ended.get(pid) if status is None else status
            now = time.monotonic()
            if alive and (now >= self._next_check or pid in ended):
                spent = time.process_time()
                excess = tree.excess(self._policy["limits"])
                if excess is not None:
                    return f"{-signal.SIGKILL} {excess}"
                # A large tree is checked less often, so that watching it takes a tenth of a core at most.
                pause = max(_IDLE_SECONDS if self._idle else _CHECK_SECONDS, 10 * (time.process_time() - spent))
                self._next_check = now + pause
            # A service may leave a daemon to do its work.
            if status is not None and not (status == 0 and alive and self._policy["serves"]):
                return _describe(status)
            loop.turn(self._next_check - now)
        return f"{-signal.SIGKILL} "


def _describe(status: int) -> str:
    if not os.WIFSIGNALED(status):
        return f"{os.WEXITSTATUS(status)} "
    number = os.WTERMSIG(status)
    return f"{-number} {'it wrote a file past the size limit' if number == signal.SIGXFSZ else ''}"
