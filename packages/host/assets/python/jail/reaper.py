"""Runs a trusted program unconfined, and kills all its descendants, even those that left its session, when it ends.

Descriptor 3 brings a line of JSON with `argv` and `env`, and takes back a line with `pid` or `error`. The end of its
input stops the program.
"""

from __future__ import annotations

import errno
import json
import os
import select
import signal
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from jail import kernel, processes

_LINE = 3


def _start(argv: list[str], env: dict[str, str]) -> int:
    failure, to_parent = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.setsid()
        os.write(to_parent, errno.errorcode[processes.execute(argv, env).errno or errno.EINVAL].encode())
        os._exit(127)
    os.close(to_parent)
    error = os.read(failure, 64).decode()
    os.write(_LINE, json.dumps({"error": error} if error else {"pid": pid}).encode() + b"\n")
    return pid


def _wait(pid: int) -> int | None:
    """The program's wait status, or None if we were told to stop."""
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    # The program alone holds the pipes, so that each side sees the other close them.
    os.closerange(0, 3)
    while True:
        ended: dict[int, int] = {}
        processes.reap(ended)
        if pid in ended:
            return ended[pid]
        if _LINE in select.select([_LINE, signals], [], [])[0] or set(os.read(signals, 4096)) != {signal.SIGCHLD}:
            return None


def main() -> None:
    os.set_inheritable(_LINE, False)
    with open(_LINE, "rb", closefd=False) as line:
        request = json.loads(line.readline())
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    status = None
    try:
        pid = _start(request["argv"], request["env"])
        status = _wait(pid)
    finally:
        processes.kill_all()
        if status is not None and os.WIFEXITED(status):
            os._exit(os.WEXITSTATUS(status))
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
