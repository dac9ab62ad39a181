"""The last steps, taken in the child itself just before it runs untrusted code."""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import socket
import struct
import sys

from . import kernel, landlock, seccomp
from .policy import Policy


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(limit, (value, value))


def _apply_limits(policy: Policy, cap_heap: bool) -> None:
    limits = policy["limits"]
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, limits["fileBytes"])
    if sys.platform != "linux":
        return
    if cap_heap:
        _lower(resource.RLIMIT_DATA, limits["memoryBytes"])
    if policy["level"] == "namespaces" and kernel.at_least(5, 14):
        # The count is this user namespace's, and includes the supervisor.
        _lower(resource.RLIMIT_NPROC, limits["processes"] + 1)
    else:
        # The count is all of the user's, so this is only a backstop behind the supervisor's own.
        running = int(kernel.read("/proc/loadavg").split()[3].partition(b"/")[2])
        _lower(resource.RLIMIT_NPROC, running + 2 * limits["processes"])


def _filter_with_broker(network: bool, to_supervisor: socket.socket) -> None:
    try:
        listener = seccomp.install(seccomp.for_landlock(network), listen=True)
    except OSError:
        # A process can have one listener, and some containers have taken it.
        seccomp.install(seccomp.for_landlock(network, brokered=False))
    else:
        to_supervisor.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))])
        os.close(listener)


def apply(policy: Policy, home: str, temp: str, cap_heap: bool, to_supervisor: socket.socket) -> None:
    os.setsid()
    os.chdir(policy["cwd"])
    os.environ.update({"HOME": home, "TMPDIR": temp, **policy["env"]})
    if "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = None
    _apply_limits(policy, cap_heap)

    if policy["level"] == "namespaces":
        kernel.drop_capabilities()
        seccomp.install(seccomp.for_namespaces())
        if policy["network"]:
            with contextlib.suppress(OSError):
                landlock.close_abstract_sockets()
    elif policy["level"] == "landlock":
        landlock.restrict(policy, os.path.dirname(home))
        _filter_with_broker(policy["network"], to_supervisor)
    if sys.platform == "linux":
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
