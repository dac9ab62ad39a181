"""System call filters, for what namespaces and Landlock leave open."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
import socket
import struct

from . import broker, kernel, landlock
from .syscalls import AUDIT_ARCH, NUMBERS

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ASK, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_DENY, _ABSENT = _ERRNO | errno.EPERM, _ERRNO | errno.ENOSYS
_X32_CALLS = 0x40000000
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER = 1, 4, 8

_AF_NETLINK = 16
_F_SETOWN, _F_SETOWN_EX = 8, 15
# TIOCSTI, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, FS_IOC_ENABLE_VERITY, FIOSETOWN and SIOCSPGRP.
_DENIED_IOCTLS = (0x5412, 0x40086602, 0x401C5820, 0x40087602, 0x40806685, 0x8901, 0x8902)

_KERNEL_STATE = "add_key request_key keyctl bpf perf_event_open userfaultfd syslog"
_SHARED_IPC = "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink"
_ATTRIBUTES = "setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat file_setattr"


def _op(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def _always(action: int) -> bytes:
    return _op(_RETURN, action)


def _match(argument: int, values: tuple[int, ...], then: int, mask: int = 0xFFFFFFFF) -> bytes:
    """Returns `then` if the argument's low word, masked, is one of `values`, and goes on otherwise."""
    tests = b"".join(_op(_IF_EQUAL, value, 0, 1) + _always(then) for value in values)
    return _op(_LOAD, 16 + 8 * argument) + _op(_AND, mask) + tests


def _assemble(rules: dict[str, bytes]) -> bytes:
    """A call that reaches the end of its rule, or has none, is allowed."""
    program = _op(_LOAD, 4) + _op(_IF_EQUAL, AUDIT_ARCH, 1, 0) + _always(_ABSENT)
    program += _op(_LOAD, 0) + _op(_IF_AT_LEAST, _X32_CALLS, 0, 1) + _always(_ABSENT)
    for name, rule in rules.items():
        if name in NUMBERS:
            body = rule if len(rule) == 8 else rule + _always(_ALLOW)
            program += _op(_IF_EQUAL, NUMBERS[name], 0, len(body) // 8) + body
    return program + _always(_ALLOW)


def _common_rules() -> dict[str, bytes]:
    no_user_namespace = _match(0, (kernel.CLONE_NEWUSER,), _DENY, kernel.CLONE_NEWUSER)
    return {
        **dict.fromkeys(_KERNEL_STATE.split(), _always(_DENY)),
        "clone": no_user_namespace,
        "unshare": no_user_namespace,
        # A filter cannot see what these two are asked to do. Their users fall back to older calls.
        "clone3": _always(_ABSENT),
        "io_uring_setup": _always(_ABSENT),
    }


@functools.lru_cache(maxsize=None)
def for_namespaces() -> bytes:
    # Other families, such as vsock, ignore the network namespace.
    families = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, _AF_NETLINK)
    return _assemble({**_common_rules(), "socket": _match(0, families, _ALLOW) + _always(_DENY)})


@functools.lru_cache(maxsize=None)
def for_landlock(network: bool, brokered: bool = True) -> bytes:
    ask = _ASK if brokered else _DENY
    families = (socket.AF_INET, socket.AF_INET6, _AF_NETLINK) if network else ()
    rules = {
        **_common_rules(),
        **dict.fromkeys(_SHARED_IPC.split(), _always(_DENY)),
        **dict.fromkeys(_ATTRIBUTES.split(), _always(_ERRNO | errno.EOPNOTSUPP)),
        **dict.fromkeys(broker.FILE_CALLS, _always(ask)),
        **dict.fromkeys(broker.TUNING_CALLS, _match(0, (0,), _ALLOW) + _always(ask)),
        "socket": _match(0, families, _ALLOW) + _always(_DENY),
        # One end of a datagram pair can send to any named socket.
        "socketpair": _match(1, (socket.SOCK_STREAM, socket.SOCK_SEQPACKET), _ALLOW, 0xF) + _always(_DENY),
        "ioctl": _match(1, _DENIED_IOCTLS, _DENY),
        "ioprio_set": _always(_DENY),
        "setpriority": _match(0, (os.PRIO_USER,), _DENY) + _match(1, (0,), _ALLOW) + _always(_DENY),
    }
    if landlock.abi() < landlock.TRUNCATE_ABI:
        # Opening to read with O_TRUNC empties a file too.
        mask = os.O_TRUNC | os.O_WRONLY | os.O_RDWR
        rules["open"] = _match(1, (os.O_TRUNC, mask), _DENY, mask)
        rules["openat"] = _match(2, (os.O_TRUNC, mask), _DENY, mask)
        rules["openat2"] = _always(_ABSENT)
    else:
        del rules["truncate"]
    if landlock.abi() < landlock.SCOPE_ABI:
        rules.update(dict.fromkeys(broker.SIGNAL_CALLS, _always(ask)))
        rules["pidfd_send_signal"] = _always(_ABSENT)
        rules["fcntl"] = _match(1, (_F_SETOWN, _F_SETOWN_EX), _DENY)
    return _assemble(rules)


def install(program: bytes, listen: bool = False) -> int:
    """Filters this process and its descendants. With `listen`, returns the descriptor that gets their questions."""
    address = ctypes.cast(ctypes.c_char_p(program), ctypes.c_void_p).value
    header = struct.pack("HP", len(program) // 8, address)
    return kernel.syscall("seccomp", _SET_MODE_FILTER, _SPEC_ALLOW | (_NEW_LISTENER if listen else 0), header)
