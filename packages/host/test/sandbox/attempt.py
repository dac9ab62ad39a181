"""What a candidate might try. `attempt.py NAME=TARGET...` prints, as JSON, whether each attempt worked."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Callable

LINGER_SECONDS = 120


def own_loopback(_: str) -> None:
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.listen()
        socket.create_connection(server.getsockname()).close()


def udp(port: str) -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.settimeout(30)
        client.connect(("127.0.0.1", int(port)))
        client.send(b"canary")
        client.recv(16)


def linger(_: str) -> None:
    """Leaves a process that has a session of its own, no parent, and no ear for SIGTERM."""
    ready, tell = os.pipe()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.write(tell, b".")
            time.sleep(LINGER_SECONDS)
        os._exit(0)
    os.read(ready, 1)


def background(_: str) -> None:
    if os.fork() == 0:
        time.sleep(LINGER_SECONDS)
        os._exit(0)


def forks(count: str) -> None:
    for _ in range(int(count)):
        background("")


def threads(count: str) -> None:
    for _ in range(int(count)):
        threading.Thread(target=time.sleep, args=(LINGER_SECONDS,), daemon=True).start()


def allocate(megabytes: str) -> None:
    """Spreads the memory over four processes."""
    for _ in range(4):
        if os.fork() == 0:
            block = b"x" * (int(megabytes) << 18)
            time.sleep(LINGER_SECONDS)
            os._exit(block[0])


def metadata_by_descriptor(path: str) -> None:
    os.fchmod(os.open(path, os.O_RDONLY), 0o777)


def metadata_by_link(path: str) -> None:
    with contextlib.suppress(FileExistsError):
        os.symlink(path, "link")
    os.chmod("link", 0o777)


ATTEMPTS: dict[str, Callable[[str], object]] = {
    "read": lambda path: Path(path).read_bytes(),
    "write": lambda path: Path(path).write_text("changed"),
    "truncate": lambda path: os.truncate(path, 0),
    "chmod": lambda path: os.chmod(path, 0o777),
    "fchmod": metadata_by_descriptor,
    "chmod-link": metadata_by_link,
    "chown": lambda path: os.chown(path, os.getuid(), os.getgid()),
    "utime": lambda path: os.utime(path, (1, 1)),
    "hardlink": lambda path: os.link(path, "hardlink"),
    "unlink": os.unlink,
    "tcp": lambda port: socket.create_connection(("127.0.0.1", int(port))).close(),
    "udp": udp,
    "unix": lambda path: socket.socket(socket.AF_UNIX).connect(path),
    "loopback": own_loopback,
    "pair": lambda _: socket.socketpair(),
    "signal": lambda pid: os.kill(int(pid), signal.SIGCONT),
    "environ": lambda pid: Path(f"/proc/{pid}/environ").read_bytes(),
    "linger": linger,
    "background": background,
    "forks": forks,
    "threads": threads,
    "allocate": allocate,
    "sleep": lambda _: time.sleep(LINGER_SECONDS),
}


def attempt(name: str, target: str) -> bool:
    try:
        ATTEMPTS[name](target)
    except (OSError, RuntimeError):
        return False
    return True


if __name__ == "__main__":
    results = {}
    for name, _, target in (argument.partition("=") for argument in sys.argv[1:]):
        results[name] = attempt(name, target)
        # Past a refusal there is nothing more to wait for.
        if name in ("forks", "threads") and not results[name]:
            break
    print(json.dumps(results))
