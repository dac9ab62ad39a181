"""Runs commands in the jail, one after another, on Linux: `python -I -S launcher.py`.

Each line of JSON on standard input holds `policy`, `argv`, `env` and `split`, and the end of that input stops the
command. Its output is relayed to descriptors 4 and 5. Then descriptor 3 gets a line of JSON: `{"code", "stopped",
"bytes", "seen"}`, where `bytes` is the size of that output, or `{"error"}`.

With `--which` it only prints the interpreter's real path, which shows that the interpreter can load the jail.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import select
import sys
from typing import Any

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

import jail
from jail import kernel, processes, system

_REPORT, _STDOUT, _STDERR = 3, 4, 5


def _run(argv: list[str], env: dict[str, str]) -> int:
    error = processes.execute(argv, {"HOME": os.environ["HOME"], "TMPDIR": os.environ["TMPDIR"], **env})
    missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
    os.write(2, os.fsencode(f"{argv[0]}: {'not found' if missing else error.strerror}\n"))
    return 127 if missing else 126


def _copy(source: int, target: int) -> int:
    """How many bytes there were."""
    try:
        chunk = memoryview(os.read(source, 1 << 16))
    except BlockingIOError:
        return 0
    size = len(chunk)
    while chunk:
        chunk = chunk[os.write(target, chunk) :]
    return size


def _relay(child: jail.Child, outputs: dict[int, int]) -> int:
    """The command gets real pipes, because Node's are sockets, on which opening /dev/stdout fails."""
    watched = [0, child.fileno(), *outputs]
    total = 0
    for source in outputs:
        os.set_blocking(source, False)
    while True:
        for descriptor in select.select(watched, [], [])[0]:
            if descriptor == child.fileno():
                for source, target in outputs.items():
                    while size := _copy(source, target):
                        total += size
                return total
            if descriptor == 0:
                child.kill()
                watched.remove(0)
            else:
                total += _copy(descriptor, outputs[descriptor])


def _carry_out(request: dict[str, Any]) -> dict[str, object]:
    # Something may have been installed since the last command.
    system.paths.cache_clear()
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
        size = _relay(child, {stderr[0]: _STDERR, stdout[0]: _STDOUT})
        return {**child.wait()._asdict(), "bytes": size, **({"seen": child.seen} if child.seen else {})}
    except jail.JailError as error:
        return {"error": str(error)}
    finally:
        for descriptor in {*stdout, *stderr}:
            os.close(descriptor)


def main() -> None:
    # At the `process` level a command can kill its supervisor, and its processes then become our children.
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    for line in sys.stdin.buffer:
        os.write(_REPORT, json.dumps(_carry_out(json.loads(line))).encode() + b"\n")
    # An orphaned supervisor would stay a zombie in a container that has no init.
    with contextlib.suppress(ChildProcessError):
        os.wait()
    processes.kill_all()
    # Taking the interpreter down in order would cost as much as the jail.
    os._exit(0)


if __name__ == "__main__":
    if sys.argv[1:] == ["--which"]:
        sys.stdout.write(os.path.realpath(sys.executable))
    else:
        main()
