"""The last steps, taken in the child itself just before it runs untrusted code."""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import socket
import sys

from . import kernel, landlock, seccomp
from .policy import Policy, has_relay, shares_loopback
from .view import View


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


def _filter(policy: Policy, asks: seccomp.Asks, to_supervisor: socket.socket) -> None:
    at_landlock = policy["level"] == "landlock"
    listener = None
    # A process can have one listener, and some containers have taken it.
    with contextlib.suppress(OSError):
        # Before Linux 5.5, a listener cannot let a call go on.
        if at_landlock or (any(asks) and kernel.at_least(5, 5)):
            program = seccomp.for_landlock(policy["network"], asks) if at_landlock else seccomp.for_namespaces(asks)
            listener = seccomp.install(program, listen=True)
    if shares_loopback(policy) and has_relay(policy) and (listener is None or not asks.sockets):
        raise OSError(
            "services and ports need a loopback of their own, and this machine forbids the calls that make one. "
            "In Docker, add `--cap-add SYS_PTRACE`. Otherwise use `network: true` with a server of your own."
        )
    if listener is not None:
        kernel.send_descriptor(to_supervisor, listener)
        os.close(listener)
    elif at_landlock:
        seccomp.install(seccomp.for_landlock(policy["network"], None))
    else:
        seccomp.install(seccomp.for_namespaces(seccomp.Asks()))


def apply(policy: Policy, view: View, asks: seccomp.Asks, cap_heap: bool, to_supervisor: socket.socket) -> None:
    os.setsid()
    os.chdir(policy["cwd"])
    os.environ.update({"HOME": view.home, "TMPDIR": view.temp, **policy["env"]})
    if "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = None
    _apply_limits(policy, cap_heap)

    if policy["level"] == "namespaces":
        kernel.drop_capabilities()
        _filter(policy, asks, to_supervisor)
        if policy["network"]:
            with contextlib.suppress(OSError):
                landlock.close_abstract_sockets()
    elif policy["level"] == "landlock":
        landlock.restrict(policy, os.path.dirname(view.home))
        _filter(policy, asks, to_supervisor)
    if sys.platform == "linux":
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
