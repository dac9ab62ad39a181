"""Runs one command in the jail, on Linux: `python -I -S launcher.py`.

A line of JSON on standard input holds `policy`, `argv`, `env` and `split`, and the end of that input stops the command.
Its output is relayed, and descriptor 3 gets `{"code", "stopped"}` or `{"error"}` as JSON.

With `--which` it only prints the interpreter's real path, which shows that the interpreter can load the jail.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import select
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

import jail
from jail import kernel, processes

_REPORT = 3


def _run(argv: list[str], env: dict[str, str]) -> int:
    error = processes.execute(argv, {"HOME": os.environ["HOME"], "TMPDIR": os.environ["TMPDIR"], **env})
    missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
    os.write(2, os.fsencode(f"{argv[0]}: {'not found' if missing else error.strerror}\n"))
    return 127 if missing else 126


def _copy(source: int, target: int) -> bool:
    """Whether there may be more."""
    try:
        chunk = memoryview(os.read(source, 1 << 16))
    except BlockingIOError:
        return False
    more = len(chunk) > 0
    while chunk:
        chunk = chunk[os.write(target, chunk) :]
    return more


def _relay(child: jail.Child, outputs: dict[int, int]) -> None:
    """The command gets real pipes, because Node's are sockets, on which opening /dev/stdout fails."""
    watched = [0, child.fileno(), *outputs]
    while True:
        for descriptor in select.select(watched, [], [])[0]:
            if descriptor == child.fileno():
                for source, target in outputs.items():
                    os.set_blocking(source, False)
                    while _copy(source, target):
                        pass
                return
            if descriptor == 0:
                child.kill()
                watched.remove(0)
            elif not _copy(descriptor, outputs[descriptor]):
                watched.remove(descriptor)


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    # At the `process` level a command can kill its supervisor, and its processes then become our children.
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    stdout = os.pipe()
    stderr = os.pipe() if request["split"] else stdout
    try:
        child = jail.spawn(
            request["policy"],
            lambda: _run(request["argv"], request["env"]),
            stdout=stdout[1],
            stderr=stderr[1],
            cap_heap=False,
        )
        for descriptor in {stdout[1], stderr[1]}:
            os.close(descriptor)
        _relay(child, {stderr[0]: 2, stdout[0]: 1})
        report: dict[str, object] = child.wait()._asdict()
    except jail.JailError as error:
        report = {"error": str(error)}
    os.write(_REPORT, json.dumps(report).encode())
    # An orphaned supervisor would stay a zombie in a container that has no init.
    with contextlib.suppress(ChildProcessError):
        os.wait()
    processes.kill_all()


if __name__ == "__main__":
    if sys.argv[1:] == ["--which"]:
        sys.stdout.write(os.path.realpath(sys.executable))
    else:
        main()
