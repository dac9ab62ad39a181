"""The Linux calls that Python's standard library lacks."""

from __future__ import annotations

import contextlib
import ctypes
import os
import socket
import struct

from .syscalls import NUMBERS

PR_SET_PDEATHSIG = 1
PR_CAPBSET_DROP = 24
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
CLONE_NEWUSER = 0x10000000
NOBODY = 65534
_PR_SET_SECUREBITS, _NO_SETUID_FIXUP = 28, 4
_PR_CAP_AMBIENT, _AMBIENT_RAISE = 47, 2
_CAP_DAC_OVERRIDE = 1
_CAPABILITY_VERSION = 0x20080522

# PyDLL keeps the interpreter's lock during a call, so a raw clone returns holding it on both sides.
_libc = ctypes.PyDLL(None, use_errno=True)


def _checked(what: str, function: str, arguments: tuple[int | bytes | None, ...]) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
    return result


def call(function: str, *arguments: int | bytes | None) -> int:
    """Calls a function of the C library that sets errno."""
    return _checked(function, function, arguments)


def syscall(name: str, *arguments: int | bytes | None) -> int:
    """Makes a system call for which the C library may have no function."""
    if name not in NUMBERS:
        raise OSError(f"{name}: this processor is not supported")
    return _checked(name, "syscall", (NUMBERS[name], *arguments))


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def at_least(major: int, minor: int) -> bool:
    """Whether the kernel is this version or a later one."""
    first, _, rest = os.uname().release.partition(".")
    second = rest[: len(rest) - len(rest.lstrip("0123456789"))]
    return (int(first), int(second or 0)) >= (major, minor)


def read(path: str) -> bytes:
    """A small file of /proc, at a fraction of the cost of `open`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 8192)
    finally:
        os.close(descriptor)


def write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)


def send_descriptor(line: socket.socket, descriptor: int) -> None:
    line.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", descriptor))])


def receive_descriptor(line: socket.socket) -> tuple[bytes, int | None]:
    """The next message, and the descriptor that came with it."""
    message, attached, _, _ = line.recvmsg(4096, socket.CMSG_SPACE(4))
    return message, struct.unpack("i", attached[0][2])[0] if attached else None


def become_nobody() -> bool:
    """Makes root an ordinary user who is not stopped by file modes, and so can still use root's files, if it can."""
    with contextlib.suppress(OSError):
        # This keeps capabilities through the change of user, and has `access` count them.
        prctl(_PR_SET_SECUREBITS, _NO_SETUID_FIXUP)
        header = struct.pack("Ii", _CAPABILITY_VERSION, 0)
        held = int(read("/proc/self/status").partition(b"CapEff:")[2].split()[0], 16) & 0xFFFFFFFF
        syscall("capset", header, struct.pack("3I12x", held, held, 1 << _CAP_DAC_OVERRIDE))
        call("prctl", _PR_CAP_AMBIENT, _AMBIENT_RAISE, _CAP_DAC_OVERRIDE, 0, 0)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    return os.getuid() == NOBODY


def drop_capabilities(ignore_modes: bool = False) -> None:
    """Gives up every capability, for good: running a program as root or a setuid one brings none back.

    With `ignore_modes`, it keeps the one that `become_nobody` left.
    """
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    # This stops after the last capability, or at once for a user who has none.
    capability = 0
    while _libc.prctl(PR_CAPBSET_DROP, ctypes.c_long(capability), None, None, None) == 0:
        capability += 1
    kept = 1 << _CAP_DAC_OVERRIDE if ignore_modes else 0
    syscall("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), struct.pack("3I12x", kept, kept, kept))
