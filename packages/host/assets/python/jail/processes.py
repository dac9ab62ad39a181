"""Starts, finds, measures and kills the descendants of this process. Without /proc it finds none."""

from __future__ import annotations

import contextlib
import errno
import os
import signal
import sys
import time
from typing import Sequence

from . import kernel
from .policy import Limits

_PAGE = os.sysconf("SC_PAGE_SIZE")
_MIB = 1 << 20
# For a process that no signal of ours can end, such as one behind sudo or stuck on a dead network disk.
_GIVE_UP_SECONDS = 30


class Process:
    """Raises OSError if the process has gone."""

    def __init__(self, pid: int) -> None:
        fields = kernel.read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        self.pid = pid
        self.busy = fields[0] in (b"R", b"D")
        self.parent = int(fields[1])
        self.group = int(fields[2])
        self.threads = int(fields[17])
        self.resident = int(fields[21]) * _PAGE

    def share(self) -> int:
        """Its memory, with each shared page divided among its users. Slower to find than `resident`."""
        try:
            rollup = kernel.read(f"/proc/{self.pid}/smaps_rollup")
        except PermissionError:
            return self.resident
        except OSError:
            return 0
        fields = rollup.partition(b"\nPss:")[2].split()
        return int(fields[0]) * 1024 if fields else 0


def is_descendant(pid: int) -> bool:
    with contextlib.suppress(OSError):
        while pid > 1:
            pid = Process(pid).parent
            if pid == os.getpid():
                return True
    return False


class Tree:
    """The descendants of this process, which must adopt their orphans."""

    def __init__(self) -> None:
        # A stranger never becomes a descendant, so each is read once for as long as it lives.
        self._strangers: set[int] = set()

    def scan(self) -> list[Process]:
        if sys.platform != "linux":
            return []
        pids = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self._strangers &= pids
        children: dict[int, list[Process]] = {}
        for pid in pids - self._strangers:
            with contextlib.suppress(OSError):
                process = Process(pid)
                children.setdefault(process.parent, []).append(process)
        found = children.pop(os.getpid(), [])
        for process in found:
            found += children.pop(process.pid, [])
        # One whose parent died during the scan is judged next time.
        outside = [0, *self._strangers]
        for parent in outside:
            outside += [process.pid for process in children.pop(parent, [])]
        self._strangers = set(outside) - {0}
        return found

    def excess(self, limits: Limits) -> str | None:
        """The limit that the tree is past, if any."""
        found = self.scan()
        if sum(process.threads for process in found) > limits["processes"]:
            return f"it used more than {limits['processes']} processes and threads"
        memory = limits["memoryBytes"]
        if sum(each.resident for each in found) > memory and sum(each.share() for each in found) > memory:
            return f"it used more than {memory / _MIB:g} MB of memory"
        return None


def close_all_but(keep: Sequence[int]) -> None:
    for descriptor in map(int, os.listdir("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")):
        if descriptor > 2 and descriptor not in keep:
            # Unlike `close`, this forgives the listing's own descriptor for being closed already.
            os.closerange(descriptor, descriptor + 1)


def execute(argv: list[str], env: dict[str, str]) -> OSError:
    """Becomes another program, and returns only if it cannot."""
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        # One closed folder on PATH would turn every "not found" into "permission denied".
        folders = [""] if "/" in argv[0] else os.get_exec_path(env)
        exists = any(os.path.exists(os.path.join(folder, argv[0])) for folder in folders)
        return error if exists else OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    except ValueError as error:
        return OSError(errno.EINVAL, str(error))


def reap(ended: dict[int, int]) -> bool:
    """Adds the wait status of each child that has ended, and says whether any child is left."""
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return False
        if pid == 0:
            return True
        ended.setdefault(pid, status)


def _kill(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGKILL)


def kill_all() -> None:
    """Returns when this process, which must lead its own session, has no child left. Linux only."""
    start = time.monotonic()
    while reap({}) and (waited := time.monotonic() - start) < _GIVE_UP_SECONDS:
        if os.getpid() == 1:
            _kill(-1)
        else:
            for process in Tree().scan():
                # Killing a group is atomic, so it also catches a process that keeps forking away.
                if process.group != os.getpgrp():
                    _kill(-process.group)
                _kill(process.pid)
        time.sleep(0.0005 + waited / 20)


def kill_group(leader: int) -> None:
    """The most that other systems allow."""
    _kill(-leader)
    if reap({}):
        _kill(leader)
        os.waitpid(leader, 0)
