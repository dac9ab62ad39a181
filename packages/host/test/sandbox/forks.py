"""Uses the jail as a fork server does. Takes the jail's parent folder and a policy, and prints what it saw as JSON."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time

sys.path.insert(0, sys.argv[1])

import jail
from attempt import attempt
from jail import landlock

policy: jail.Policy = json.loads(sys.argv[2])
canary = sys.argv[3]
if len(sys.argv) > 4:
    vars(landlock)["abi"] = lambda: int(sys.argv[4])

neighbour = subprocess.Popen(["sleep", "120"])
tempfile.gettempdir()
jail.prepare(policy)
reader, writer = os.pipe()
secret = os.open(canary, os.O_RDONLY)


def is_open(descriptor: int) -> bool:
    return os.path.exists(f"/proc/self/fd/{descriptor}")


def can_allocate() -> bool:
    try:
        return len(bytes(2 * policy["limits"]["memoryBytes"])) > 0
    except MemoryError:
        return False


def can_empty_by_opening() -> bool:
    try:
        os.close(os.open(canary, os.O_RDONLY | os.O_TRUNC))
    except OSError:
        return False
    return True


def candidate() -> int:
    own = subprocess.Popen(["sleep", "120"])
    leftover = os.path.join(tempfile.gettempdir(), "leftover")
    seen = {
        "inheritedDescriptor": is_open(secret),
        "leftover": os.path.exists(leftover),
        "writeTemp": attempt("write", leftover),
        "truncateTemp": attempt("truncate", leftover),
        "allocate": can_allocate(),
        "signalOwn": attempt("signal", str(own.pid)),
        "signalOutside": attempt("signal", str(neighbour.pid)),
        "truncateOutside": attempt("truncate", canary) or can_empty_by_opening(),
    }
    os.write(writer, json.dumps(seen).encode())
    return 7


def hoard() -> None:
    held = b"x" * (policy["limits"]["memoryBytes"] + (32 << 20))
    time.sleep(20)
    del held


try:
    runs = []
    for _ in range(2):
        ending = jail.spawn(policy, candidate, keep=[writer]).wait()
        runs.append({"code": ending.code, **json.loads(os.read(reader, 4096) if ending.code == 7 else "{}")})
    sleeper = jail.spawn(policy, lambda: time.sleep(120))
    sleeper.kill()
    hoarder = jail.spawn(policy, hoard, cap_heap=False, idle=True)
    hoarder.wake()
    print(json.dumps({"runs": runs, "killed": sleeper.wait().code, "woken": hoarder.wait().stopped}))
finally:
    neighbour.kill()
