"""The trusted process between the caller and the child. It outlives the child's tree, and reports how it ended."""

from __future__ import annotations

import contextlib
import gc
import os
import select
import signal
import socket
import struct
import sys
import time
from typing import Callable, NoReturn, Sequence

from . import broker, confinement, kernel, namespaces, processes
from .policy import Policy

_CHECK_SECONDS = 0.02
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _close_all_but(keep: Sequence[int]) -> None:
    for descriptor in map(int, os.listdir("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")):
        if descriptor > 2 and descriptor not in keep:
            # Unlike `close`, this forgives the listing's own descriptor for being closed already.
            os.closerange(descriptor, descriptor + 1)


def _redirect(stdout: int | None, stderr: int | None) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    sources = [os.dup(null if each is None else each) for each in (None, stdout, stderr)]
    for target, source in enumerate(sources):
        os.dup2(source, target)


def _remove(folder: str) -> None:
    """Follows no link, and is not stopped by the modes that the child left."""
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _remove(entry.path)
        else:
            os.unlink(entry.path)
    os.rmdir(folder)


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

    def __init__(self, policy: Policy, main: Callable[[], int | None], keep: Sequence[int], cap_heap: bool) -> None:
        self._policy = policy
        self._main = main
        self._keep = keep
        self._cap_heap = cap_heap
        self._identity = os.geteuid(), os.getegid()
        self._private: str | None = None

    def run(self, line: int, stdout: int | None, stderr: int | None) -> NoReturn:
        """The end of input on `line` means stop. The report goes back on it: a number or `error`, a space, a reason."""
        try:
            try:
                os.setsid()
                report = self._supervise(line, stdout, stderr)
            except Exception as error:
                report = f"error {error}"
            if self._private is not None:
                with contextlib.suppress(OSError, RecursionError):
                    _remove(self._private)
            os.write(line, os.fsencode(report))
        finally:
            os._exit(0)

    def _set_up(self) -> tuple[str, str]:
        """Returns the child's home and temporary folder."""
        if self._policy["level"] == "namespaces":
            namespaces.enter(self._policy, *self._identity)
            return namespaces.HOME, namespaces.TEMP
        if sys.platform == "linux":
            kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        if self._policy["level"] == "landlock":
            # Here too, as the broker acts for the child.
            kernel.drop_capabilities()
        private = os.path.join(self._policy["temp"], f"coder-home-{os.urandom(6).hex()}")
        os.mkdir(private, 0o700)
        self._private = private
        os.mkdir(f"{private}/home")
        os.mkdir(f"{private}/tmp")
        return f"{private}/home", f"{private}/tmp"

    def _supervise(self, line: int, stdout: int | None, stderr: int | None) -> str:
        # Collecting the caller's garbage would close descriptors whose numbers have been reused.
        collecting = gc.isenabled()
        gc.disable()
        home, temp = self._set_up()
        # Only now, so that /dev/null is the read-only one, whose mode root cannot change.
        _redirect(stdout, stderr)
        _close_all_but([line, *self._keep])
        from_child, to_supervisor = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            code = 1
            try:
                os.close(line)
                from_child.close()
                confinement.apply(self._policy, home, temp, self._cap_heap, to_supervisor)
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
            return self._watch(pid, line, from_child)
        finally:
            if sys.platform == "linux":
                processes.kill_all()
            else:
                processes.kill_group(pid)

    def _watch(self, pid: int, line: int, from_child: socket.socket) -> str:
        signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        # The first process of a namespace ignores its descendants' signals only while it has no handler.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL if os.getpid() == 1 else lambda *_: None)
        signal.signal(signal.SIGCHLD, lambda *_: None)

        events = select.poll()
        for descriptor in (line, signals):
            events.register(descriptor, select.POLLIN)
        writable: list[str] = []
        while True:
            message, attached, _, _ = from_child.recvmsg(4096, socket.CMSG_SPACE(4))
            if attached:
                events.register(struct.unpack("i", attached[0][2])[0], select.POLLIN)
                writable = [os.path.realpath(path) for path in (*self._policy["writable"], self._private) if path]
            elif message:
                return f"error {os.fsdecode(message)}"
            else:
                break

        tree = processes.Tree()
        next_check = time.monotonic() + _CHECK_SECONDS
        while True:
            ended: dict[int, int] = {}
            alive = processes.reap(ended)
            now = time.monotonic()
            if alive and (now >= next_check or pid in ended):
                spent = time.process_time()
                excess = tree.excess(self._policy["limits"])
                if excess is not None:
                    return f"{-signal.SIGKILL} {excess}"
                # A large tree is checked less often, so that watching it takes a tenth of a core at most.
                next_check = now + max(_CHECK_SECONDS, 10 * (time.process_time() - spent))
            if pid in ended:
                return _describe(ended[pid])
            for descriptor, event in events.poll(max(0.0, next_check - now) * 1000):
                if descriptor == line:
                    return f"{-signal.SIGKILL} "
                if descriptor == signals:
                    if any(number in _STOP_SIGNALS for number in os.read(signals, 4096)):
                        return f"{-signal.SIGKILL} "
                elif event & select.POLLIN:
                    broker.answer(descriptor, writable)
                else:
                    events.unregister(descriptor)


def _describe(status: int) -> str:
    if not os.WIFSIGNALED(status):
        return f"{os.WEXITSTATUS(status)} "
    number = os.WTERMSIG(status)
    return f"{-number} {'it wrote a file past the size limit' if number == signal.SIGXFSZ else ''}"
